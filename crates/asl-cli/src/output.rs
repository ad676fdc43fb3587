//! Writing, without the panic of `println!` when a pipe is closed.

use std::io::{self, Write};

use asl_codegen::__private::{Diagnostic, Source};

use crate::failure::Failure;

/// A reader that has left, as `head` does, is no failure, and does not change the exit status.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Misuse(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, keeping its colours only for a terminal.
pub fn note(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn error(message: &str) {
    note(&format!("error: {message}"));
}

pub fn diagnostics(diagnostics: &[Diagnostic], source: &Source) {
    for diagnostic in diagnostics {
        note(&(diagnostic.render(source, true) + "\n"));
    }
}
