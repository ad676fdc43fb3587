//! Reads a module's definitions, current and earlier, from their files.

use std::path::{Path, PathBuf};

use super::{error, files};
use crate::check::check_module;
use crate::declare::{Definition, Earlier};
use crate::deployment::{Refusal, load};
use crate::diagnostic::Diagnostic;
use crate::interface::Interface;
use crate::ir::Machine;
use crate::options::Options;
use crate::source::Source;

/// The machine of each line, or else rendered errors. `depend` is told of each file that is read.
pub fn read_earlier(
    lines: &[Earlier],
    interface: &Interface,
    depend: fn(&Path),
) -> Result<Vec<Machine>, String> {
    let read = |line: &Earlier| {
        let path = path_of(line).ok_or_else(|| {
            error::line("outside the macro, `earlier` takes the path of a file, not a definition")
        })?;
        let source = read_definition(&path, &line.options, depend)?;
        let checked = check_module(&source, &line.options, interface);
        let is_valid = !checked.has_errors();
        (checked.machine.filter(|_| is_valid)).ok_or_else(|| render(&checked.diagnostics, &source))
    };
    lines.iter().map(read).collect()
}

pub(super) fn path_of(line: &Earlier) -> Option<PathBuf> {
    match &line.definition {
        Definition::String(path) => Some(path.value().into()),
        Definition::Tokens(_) => None,
    }
}

/// The one definition in a file, which may be a deployment template.
pub(super) fn read_definition(
    path: &Path,
    options: &Options,
    depend: fn(&Path),
) -> Result<Source, String> {
    depend(path);
    let file = Source::read(path, files::display_name(path))
        .map_err(|error| error::io("read", path, &error))?;
    let loaded = load(file, path.parent().unwrap_or(path), options);
    for included in &loaded.files {
        depend(included);
    }
    loaded.definitions.map_err(|refusal| match refusal {
        Refusal::Invalid(file, diagnostics) => render(&diagnostics, &file),
        Refusal::NoChoice(message) => error::line(message),
    })
}

fn render(diagnostics: &[Diagnostic], source: &Source) -> String {
    let rendered = diagnostics.iter().map(|it| it.render(source, false));
    rendered.collect::<Vec<_>>().join("\n\n")
}
