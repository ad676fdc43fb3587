//! The workflows that `asl run` and `asl serve` know by name.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use asl_codegen::__private::{
    FileKind, Machine, Options, Refusal, Source, definition_files, load, load_all, stem,
};

use crate::failure::Failure;
use crate::{input, output};

/// A valid definition.
pub struct Workflow {
    /// As in its ARN.
    pub name: String,
    pub file: PathBuf,
    pub source: Source,
    pub machine: Machine,
}

pub struct Catalog {
    options: Options,
    workflows: Vec<Rc<Workflow>>,
    /// The files that are read only if a Task starts a machine of their name.
    unread: Vec<PathBuf>,
    /// The last definition in the store of each workflow that no longer has a file.
    pub deleted: Vec<Rc<Workflow>>,
}

impl Catalog {
    /// The one workflow that `file` gives, and a catalog in which to find those beside it.
    pub fn around(file: &Path, options: Options) -> Result<(Rc<Workflow>, Self), Failure> {
        let source = input::definition(file, &options)?;
        let name = match source.machine().filter(|_| options.machine.is_some()) {
            Some(machine) => machine.to_owned(),
            None if input::is_stdin(file) => "workflow".to_owned(),
            None => stem(file),
        };
        // A folder that cannot be listed has no children to offer, which is then reported.
        let folder = Path::new(".").join(input::folder(file));
        let unread = definition_files(&folder).unwrap_or_default();
        let mut catalog = Self {
            options,
            workflows: Vec::new(),
            unread: if input::is_stdin(file) {
                Vec::new()
            } else {
                unread
            },
            deleted: Vec::new(),
        };
        Ok((catalog.add(name, file, source)?, catalog))
    }

    /// Every definition at `path`. It reports the mistakes of all of them.
    pub fn of_all(path: &Path, options: Options) -> Result<Self, Failure> {
        let mut catalog = Self {
            options,
            workflows: Vec::new(),
            unread: Vec::new(),
            deleted: Vec::new(),
        };
        let (mut files, mut included) = (Vec::new(), HashSet::new());
        for file in input::files_at(path)? {
            let loaded = load_all(input::read(&file)?, input::folder(&file), &catalog.options);
            if file != path && loaded.kind == FileKind::Unrelated {
                output::note(&format!(
                    "`{}` is no definition, and is left out.",
                    file.display()
                ));
                continue;
            }
            let own = fs::canonicalize(&file).unwrap_or_default();
            let others = loaded.files.iter().flat_map(fs::canonicalize);
            included.extend(others.filter(|it| *it != own));
            files.push((file, loaded));
        }
        // Such a file is served as the template's machine, with its substitutions.
        files.retain(|(file, _)| !fs::canonicalize(file).is_ok_and(|it| included.contains(&it)));
        if files.is_empty() {
            return Err(input::no_definitions(path));
        }
        let mut verdict = Ok(());
        for (file, loaded) in files {
            for source in loaded.definitions {
                let added = source.map_err(input::refused).and_then(|source| {
                    let machine = source.machine().filter(|_| loaded.kind == FileKind::Stack);
                    let name = machine.map_or_else(|| stem(&file), str::to_owned);
                    catalog.add(name, &file, source)
                });
                match added {
                    Ok(_) => {}
                    Err(Failure::Invalid) => verdict = Err(Failure::Invalid),
                    Err(failure) => return Err(failure),
                }
            }
        }
        verdict.map(|()| catalog)
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Those that have been read.
    pub fn workflows(&self) -> &[Rc<Workflow>] {
        &self.workflows
    }

    pub fn named(&self, name: &str) -> Option<&Rc<Workflow>> {
        self.workflows.iter().find(|it| it.name == name)
    }

    /// The workflow that a Task of `parent` means by `name`: a machine of the same template, or else
    /// one in the same folder, or else one that was.
    pub fn child(&mut self, parent: &str, name: &str) -> Result<Option<Rc<Workflow>>, Failure> {
        let template = self
            .named(parent)
            .filter(|it| it.source.machine().is_some());
        if let Some(file) = template
            .map(|it| it.file.clone())
            .filter(|it| !input::is_stdin(it))
        {
            let options = Options {
                machine: Some(name.to_owned()),
                ..self.options.clone()
            };
            match load(input::read(&file)?, input::folder(&file), &options).definitions {
                Err(Refusal::NoChoice(_)) => {}
                Err(refusal) => return Err(input::refused(refusal)),
                Ok(source) => return self.machine_of_template(&file, source).map(Some),
            }
        }
        if let Some(known) = self.named(name) {
            return Ok(Some(known.clone()));
        }
        let Some(file) = self.unread.iter().find(|file| stem(file) == name).cloned() else {
            return Ok(self.deleted.iter().find(|it| it.name == name).cloned());
        };
        let options = Options {
            machine: None,
            ..self.options.clone()
        };
        let source = input::definition(&file, &options)?;
        self.add(name.to_owned(), &file, source).map(Some)
    }

    fn machine_of_template(
        &mut self,
        file: &Path,
        source: Source,
    ) -> Result<Rc<Workflow>, Failure> {
        let is_same =
            |it: &&Rc<Workflow>| it.file == file && it.source.machine() == source.machine();
        match self.workflows.iter().find(is_same) {
            Some(known) => Ok(known.clone()),
            None => self.add(
                source.machine().unwrap_or_default().to_owned(),
                file,
                source,
            ),
        }
    }

    fn add(&mut self, name: String, file: &Path, source: Source) -> Result<Rc<Workflow>, Failure> {
        let machine = input::checked(&source, &self.options)?;
        // ARNs are split at colons, and a store's records at slashes.
        if name.contains(|it: char| it == ':' || it == '/' || it.is_control()) {
            return Err(Failure::Misuse(format!(
                "`{name}` cannot be a workflow's name, as it has a colon, a slash or a control character"
            )));
        }
        if let Some(other) = self.named(&name) {
            return Err(Failure::Misuse(format!(
                "`{}` and `{}` both give a workflow named `{name}`",
                other.file.display(),
                file.display()
            )));
        }
        let workflow = Rc::new(Workflow {
            name,
            file: file.to_owned(),
            source,
            machine,
        });
        self.workflows.push(workflow.clone());
        Ok(workflow)
    }
}
