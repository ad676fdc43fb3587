//! Reading definitions.

use std::io;
use std::path::Path;

use asl_codegen::__private::{Machine, Options, Refusal, Source, check, load};

use crate::failure::Failure;
use crate::output;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The one definition that `path` gives.
pub fn definition(path: &Path, options: &Options) -> Result<Source, Failure> {
    let loaded = load(read(path)?, folder(path), options);
    loaded.definitions.map_err(|refusal| match refusal {
        Refusal::Invalid(source, diagnostics) => {
            output::diagnostics(&diagnostics, &source);
            Failure::Invalid
        }
        Refusal::NoChoice(message) => Failure::Misuse(message),
    })
}

/// Where the paths in the template at `path` start.
pub fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn read(path: &Path) -> Result<Source, Failure> {
    let source = if is_stdin(path) {
        Source::from_reader(io::stdin().lock(), "<stdin>")
    } else {
        Source::read(path, path.to_string_lossy())
    };
    source.map_err(|error| {
        if error.kind() == io::ErrorKind::FileTooLarge {
            output::error(&format!("`{}`: {error}", path.display()));
            Failure::Invalid
        } else {
            unreadable(path, &error)
        }
    })
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::Misuse(format!("cannot read `{}`: {error}", path.display()))
}

/// Shows the diagnostics, and gives the machine if none is an error.
pub fn checked(source: &Source, options: &Options) -> Result<Machine, Failure> {
    let checked = check(source, options);
    output::diagnostics(&checked.diagnostics, source);
    let is_valid = !checked.has_errors();
    checked.machine.filter(|_| is_valid).ok_or(Failure::Invalid)
}
