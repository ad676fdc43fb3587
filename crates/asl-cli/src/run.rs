//! `asl run`.

use std::fs::File;

use asl_standalone::{Job, Request};

use crate::args::Run;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::mocks::TestCase;
use crate::program::{Family, Program};
use crate::{cache, input, output};

pub fn run(arguments: &Run) -> Result<(), Failure> {
    let (workflow, mut catalog) = Catalog::around(&arguments.file, arguments.settings.options()?)?;
    let input = input::json("--input", &arguments.input)?;
    let mocks = (arguments.mocks.as_deref())
        .map(|path| TestCase::read(path, arguments.case.as_deref(), &workflow.name))
        .transpose()?;

    let mut program = Program::new(&mut catalog, &arguments.services, mocks.as_ref());
    program.add(&workflow, Family::default())?;
    if let Some(states) = program.unserved() {
        let problem = format!("nothing serves these states:\n{states}");
        if !arguments.allow_unserved {
            return Err(Failure::Misuse(format!(
                "{problem}\nhelp: answer Tasks with `--mocks FILE`, call AWS with `--aws` or `--aws=all,lambda`, \
                 or start anyway with `--allow-unserved`"
            )));
        }
        output::warning(&problem);
    }
    if let Some(path) = &arguments.history {
        // Afterwards the events would be lost.
        File::options()
            .append(true)
            .create(true)
            .open(path)
            .map_err(|error| {
                Failure::Misuse(format!("cannot write `{}`: {error}", path.display()))
            })?;
    }
    // One execution rarely repays the minutes that the first optimized build takes.
    let (package, setup) = program.finish(Vec::new(), false);

    let workflows = catalog.workflows().iter().map(|it| &*it.name);
    let job = Job::Run(asl_standalone::Run {
        input: input.to_string(),
        name: arguments.name.clone(),
        mocks: mocks.map(|it| it.into_mocks(workflows)),
        skips_waits: arguments.skip_waits,
        history: arguments.history.clone(),
    });
    let what = format!("`{}`", workflow.name);
    cache::execute(&package, &what, &Request { setup, job })
}
