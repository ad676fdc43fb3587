//! Reading definitions, and the other files and values that arguments name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use asl_codegen::__private::{
    Checked, Machine, Options, Refusal, Source, check, definition_files, load,
};
use asl_runtime::Value;

use crate::failure::Failure;
use crate::output;

/// The most that is read of a file that is no definition. No dialect allows a larger payload.
const MAX_MEBIBYTES: usize = 256;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The one definition that `path` gives.
pub fn definition(path: &Path, options: &Options) -> Result<Source, Failure> {
    let loaded = load(read(path)?, folder(path), options);
    loaded.definitions.map_err(refused)
}

/// Shows what is wrong with a template.
pub fn refused(refusal: Refusal) -> Failure {
    match refusal {
        Refusal::Invalid(source, diagnostics) => {
            output::diagnostics(&diagnostics, &source);
            Failure::Invalid
        }
        Refusal::NoChoice(message) => Failure::Misuse(message),
    }
}

/// `path` itself or, for a folder, the definitions directly in it.
pub fn files_at(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if is_stdin(path) {
        return Ok(vec![path.to_owned()]);
    }
    let files = definition_files(path).map_err(|error| unreadable(path, &error))?;
    if files.is_empty() {
        return Err(no_definitions(path));
    }
    Ok(files)
}

pub fn no_definitions(folder: &Path) -> Failure {
    Failure::Misuse(format!("no definitions directly in `{}`", folder.display()))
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
    valid(check(source, options), source)
}

/// The same for a definition that has been checked.
pub fn valid(checked: Checked, source: &Source) -> Result<Machine, Failure> {
    output::diagnostics(&checked.diagnostics, source);
    let is_valid = !checked.has_errors();
    checked.machine.filter(|_| is_valid).ok_or(Failure::Invalid)
}

/// The value of `flag`: JSON text, or a file after `@` or, as the AWS CLI has it, after `file://`.
pub fn json(flag: &str, argument: &str) -> Result<Value, Failure> {
    let path = (argument.strip_prefix('@')).or_else(|| argument.strip_prefix("file://"));
    let (parsed, what) = match path {
        Some(path) => (text(Path::new(path))?.parse(), format!("`{path}`")),
        None => (argument.parse(), format!("the value of `{flag}`")),
    };
    parsed.map_err(|error| Failure::Misuse(format!("{what} is not JSON: {error}")))
}

/// Decodes UTF-8, or what a byte-order mark names.
pub fn text(path: &Path) -> Result<String, Failure> {
    let read = || {
        let reader: Box<dyn Read> = if is_stdin(path) {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let (mut bytes, limit) = (Vec::new(), MAX_MEBIBYTES << 20);
        if reader.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
            let message = format!("it is larger than the limit of {MAX_MEBIBYTES} MiB");
            return Err(io::Error::other(message));
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            (_, encoding, true) => Err(io::Error::other(format!(
                "it is not valid {}",
                encoding.name()
            ))),
        }
    };
    read().map_err(|error| unreadable(path, &error))
}
