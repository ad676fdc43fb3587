//! The error of a build script.

use std::fmt::{self, Debug, Display};
use std::io;
use std::path::Path;

/// Everything that kept some definitions from compiling.
///
/// `Debug` shows the diagnostics as `Display` does, so that `?` in `main` and `unwrap` read well.
pub struct Error {
    rendered: String,
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.rendered)
    }
}

impl Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "could not compile the workflows\n\n{self}")
    }
}

impl std::error::Error for Error {}

impl Error {
    pub(super) fn new(rendered: String) -> Self {
        Self { rendered }
    }
}

/// A problem that has no snippet, in the form of those that do.
pub(super) fn line(message: impl Display) -> String {
    format!("error: {message}")
}

pub(super) fn io(action: &str, path: &Path, error: &io::Error) -> String {
    line(format!("cannot {action} `{}`: {error}", path.display()))
}
