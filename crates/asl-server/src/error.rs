//! Why a server cannot start.

use std::net::SocketAddr;
use std::{fmt, io};

/// Why a server cannot start.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// Other machines could reach this address, and the server has no credentials.
    NoCredentials(SocketAddr),
    /// The operating system refused to listen at this address, as it does when the port is taken.
    Io(SocketAddr, io::Error),
    /// A workflow has a Task that an Express one cannot have.
    #[non_exhaustive]
    NotExpress {
        /// The workflow's name.
        workflow: &'static str,
        /// The name of the first such Task.
        state: &'static str,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCredentials(address) => write!(
                formatter,
                "will not listen on {address} without credentials, since other machines could \
                 reach it: give an access key for the API, or a login for the viewer"
            ),
            Self::Io(address, error) => write!(formatter, "cannot listen on {address}: {error}"),
            Self::NotExpress { workflow, state } => write!(
                formatter,
                "the workflow `{workflow}` cannot be Express, since its state {state:?} is an \
                 activity, or waits for a token or a job"
            ),
        }
    }
}

impl std::error::Error for Error {}
