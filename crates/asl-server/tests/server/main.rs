//! A real server on loopback, called over HTTP.

mod activities;
mod calls;
mod executions;
mod guards;
mod http;
mod kill;
mod login;
mod machines;
mod polls;
mod signatures;
mod site;
mod viewer;
mod wire;
mod workflows;
