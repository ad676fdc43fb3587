//! Reading definitions.

use std::io;
use std::path::Path;

use asl_codegen::__private::{Format, Machine, Options, Source, check};

use crate::{Failure, output};

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> Result<Source, Failure> {
    let source = if is_stdin(path) {
        stdin()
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

/// With no extension to go by, what does not open like JSON is YAML.
fn stdin() -> io::Result<Source> {
    let source = Source::from_reader(io::stdin().lock(), "<stdin>")?;
    Ok(if source.text().trim_start().starts_with('{') {
        source
    } else {
        Source::new(source.name(), source.text(), Format::Yaml)
    })
}
