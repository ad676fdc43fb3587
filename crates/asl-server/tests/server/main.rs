//! A real server on loopback, called over HTTP.

mod guards;
mod http;
mod login;
mod signatures;
mod site;
