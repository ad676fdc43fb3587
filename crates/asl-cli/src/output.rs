//! Writing, without the panic of `println!` when a pipe is closed.

use std::io::{self, Write};

use asl_codegen::__private::{Diagnostic, Source};
use asl_standalone::terminal;
use serde::Serialize;

use crate::failure::Failure;

/// A reader that has left, as `head` does, is no failure, and does not change the exit status.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    terminal::print(bytes).map(drop).map_err(misuse)
}

/// Prints one line of JSON, and says whether its reader is still there.
pub fn json(value: &impl Serialize) -> Result<bool, Failure> {
    let text = serde_json::to_string(value).map_err(misuse)?;
    terminal::print(terminal::line(&text) + "\n").map_err(misuse)
}

/// Writes a message to standard error, as plain text.
pub fn note(message: &str) {
    terminal::note(message);
}

pub fn warning(message: &str) {
    note(&format!("warning: {message}"));
}

pub fn error(message: &str) {
    note(&format!("error: {message}"));
}

/// Writes to standard error, keeping the colours only for a terminal.
pub fn diagnostics(diagnostics: &[Diagnostic], source: &Source) {
    for diagnostic in diagnostics {
        // There is nowhere left to report a failure to.
        let _ = writeln!(anstream::stderr(), "{}\n", diagnostic.render(source, true));
    }
}

fn misuse(error: impl Into<io::Error>) -> Failure {
    Failure::Misuse(error.into().to_string())
}
