//! The built-in service integrations, against servers of these tests' own on loopback.

mod calls;
mod crash;
mod gateway;
mod http;
mod invocation;
mod job_service;
mod jobs;
mod modules;
mod optimized;
mod protocols;
mod secrets;
mod server;
mod tokens;
