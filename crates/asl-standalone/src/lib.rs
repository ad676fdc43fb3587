//! The body of the programs that `asl run` and `asl serve` compile. It has no stable API.
//!
//! Such a program is the generated modules and one call of [`main`]. It reads a [`Request`] from its
//! standard input, so what only changes between runs, such as the input, needs no new build.

#[cfg(feature = "aws")]
mod aws;
mod compiled;
mod error;
mod handler;
mod request;
mod run;
#[cfg(feature = "serve")]
mod serve;
mod signal;
pub mod terminal;

use std::io::{self, Read};
use std::process::ExitCode;

pub use compiled::Compiled;
pub use error::Error;
pub use request::{Access, Job, MockCase, Mocks, Request, Role, Run, Serve, Setup};
#[cfg(feature = "serve")]
pub use serve::ui;

/// Does what the request on standard input asks, with these workflows. It exits with 1 if an execution
/// that it ran did not succeed, and with 2 if it could not run or serve at all.
pub fn main(workflows: &[Compiled]) -> ExitCode {
    read_request()
        .and_then(|Request { setup, job }| match job {
            Job::Run(job) => run::run(workflows, &setup, job),
            #[cfg(feature = "serve")]
            Job::Serve(job) => serve::serve(workflows, &setup, job).map(|()| ExitCode::SUCCESS),
            #[cfg(not(feature = "serve"))]
            Job::Serve(_) => Err("this program was built without a server".into()),
        })
        .unwrap_or_else(|error| {
            terminal::note(&format!("error: {error}"));
            ExitCode::from(2)
        })
}

fn read_request() -> Result<Request, Error> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes)?)
}
