//! Takes definitions out of the files that deploy them: SAM and CloudFormation templates,
//! `serverless.yml`, and the reply of `describe-state-machine`.
//!
//! The template is evaluated as far as it can be without deploying it, and what only a deployment
//! knows becomes a placeholder. The result is the text of a plain definition, which remembers where
//! each byte was written, so the later phases need not know about templates.

mod data;
mod definition;
mod evaluate;
mod files;
mod functions;
mod machines;
mod names;
mod serverless;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::diagnostic::{Diagnostic, suggest};
use crate::options::Options;
use crate::source::Source;
use evaluate::Template;
use files::File;
use machines::Entry;

/// What a file gave.
pub struct Loaded<T> {
    pub definitions: T,
    /// The other files that it depends on, whether or not they could be read.
    pub files: Vec<PathBuf>,
    pub kind: FileKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// One that holds a single definition, or may be meant to.
    Definition,
    /// One that can hold several machines, each under its logical id.
    Stack,
    /// One that is well-formed, and yet has nothing of a definition or of a template.
    Unrelated,
}

impl FileKind {
    fn of(file: &File) -> Self {
        let root = &file.root;
        let is_template = machines::is_template(root);
        if is_template && (machines::is_stack(root) || machines::is_serverless(root)) {
            Self::Stack
        } else if is_template || machines::has_states(root) || !file.mistakes.is_empty() {
            Self::Definition
        } else {
            Self::Unrelated
        }
    }
}

/// Why a file gave no definition.
pub enum Refusal {
    /// The template, or a file that it includes, has errors.
    Invalid(Source, Vec<Diagnostic>),
    /// [`Options::machine`] does not pick one of the template's machines.
    NoChoice(String),
}

/// Each definition in `file`, or the one that [`Options::machine`] names. Paths in a template
/// start from `folder`. A file that is no template is its own definition.
pub fn load_all(
    file: Source,
    folder: &Path,
    options: &Options,
) -> Loaded<Vec<Result<Source, Refusal>>> {
    load_chosen(file, folder, options, options.machine.is_some())
}

/// As [`load_all`], for where there must be one definition.
pub fn load(file: Source, folder: &Path, options: &Options) -> Loaded<Result<Source, Refusal>> {
    let Loaded {
        mut definitions,
        files,
        kind,
    } = load_chosen(file, folder, options, true);
    Loaded {
        definitions: definitions.remove(0),
        files,
        kind,
    }
}

/// Gives at least one result.
fn load_chosen(
    source: Source,
    folder: &Path,
    options: &Options,
    wants_one: bool,
) -> Loaded<Vec<Result<Source, Refusal>>> {
    // What cannot be parsed may be a definition that needs its substitutions first, so it is left
    // to the checker.
    let parsed = File::parse(source.clone()).ok();
    let kind = parsed.as_ref().map_or(FileKind::Definition, FileKind::of);
    let Some(file) = parsed.filter(|file| machines::is_template(&file.root)) else {
        return Loaded {
            definitions: vec![Ok(source)],
            files: Vec::new(),
            kind,
        };
    };
    let mut template = Template::new(Rc::new(file), folder, options);
    let entries = template.machines().and_then(|entries| {
        if wants_one {
            let chosen = choose(entries, source.name(), options.machine.as_deref());
            Ok(vec![chosen.map_err(Refusal::NoChoice)?])
        } else {
            Ok(entries)
        }
    });
    let definitions = match entries {
        Ok(entries) => entries.iter().map(|it| template.definition(it)).collect(),
        Err(refusal) => vec![Err(refusal)],
    };
    Loaded {
        definitions,
        files: template.included.into_keys().collect(),
        kind,
    }
}

fn choose(mut entries: Vec<Entry>, file: &str, wanted: Option<&str>) -> Result<Entry, String> {
    let names = || entries.iter().map(|it| it.name.as_str());
    let list = names().collect::<Vec<_>>().join("`, `");
    let Some(wanted) = wanted else {
        if entries.len() == 1 {
            return Ok(entries.remove(0));
        }
        return Err(format!(
            "`{file}` holds several state machines: `{list}`; pick one with `machine = \"NAME\"`, or `--machine NAME`"
        ));
    };
    let mut aliased =
        (0..entries.len()).filter(|&it| entries[it].aliases.iter().any(|it| it == wanted));
    let only_alias = aliased.next().filter(|_| aliased.next().is_none());
    if let Some(index) = names().position(|it| it == wanted).or(only_alias) {
        return Ok(entries.swap_remove(index));
    }
    let hint = suggest(wanted, names()).map(|it| format!("; did you mean `{it}`?"));
    Err(format!(
        "`{file}` has no state machine named `{wanted}`, only `{list}`{}",
        hint.unwrap_or_default()
    ))
}
