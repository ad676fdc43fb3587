//! `asl serve` and `asl ui`.

use std::rc::Rc;

use asl_standalone::{Job, Request, Role};

use crate::args::{Serve, Ui};
use crate::catalog::{Catalog, Workflow};
use crate::failure::Failure;
use crate::program::{Family, Program};
use crate::{access, cache, earlier, output};

pub fn serve(arguments: &Serve) -> Result<(), Failure> {
    let access = access::read(&arguments.listen)?;
    let mut catalog = Catalog::of_all(&arguments.folder, arguments.settings.options()?)?;
    let current = catalog.workflows().to_vec();
    check_names(&current, &arguments.express)?;
    let earlier = earlier::in_use(&arguments.store, &catalog)?;

    let mut program = Program::new(&mut catalog, &arguments.services, None);
    let mut roles = Vec::new();
    // Of the definitions with one name, a store starts executions of the last.
    for (workflow, earlier_child) in earlier {
        let family = Family {
            has_workers: true,
            earlier_child,
        };
        program.add(&workflow, family)?;
        roles.push(Role::Earlier);
    }
    for workflow in &current {
        let is_express = arguments.express.contains(&workflow.name);
        let family = Family {
            has_workers: !is_express,
            earlier_child: None,
        };
        program.add(workflow, family)?;
        roles.push(if is_express {
            Role::Express
        } else {
            Role::Standard
        });
    }
    if let Some(states) = program.unserved() {
        output::warning(&format!(
            "nothing serves these states, so an execution that reaches one fails:\n{states}"
        ));
    }
    // Those who work on the command itself build it, and so its servers, without optimization.
    let (package, setup) = program.finish(vec!["serve"], !cfg!(debug_assertions));

    let job = Job::Serve(asl_standalone::Serve {
        store: arguments.store.clone(),
        roles,
        access,
    });
    let what = format!("the workflows in `{}`", arguments.folder.display());
    cache::execute(&package, &what, &Request { setup, job })
}

pub fn ui(arguments: &Ui) -> Result<(), Failure> {
    asl_standalone::ui(&arguments.store, access::read(&arguments.listen)?)
        .map_err(|error| Failure::Misuse(error.to_string()))
}

fn check_names(workflows: &[Rc<Workflow>], express: &[String]) -> Result<(), Failure> {
    let names: Vec<_> = workflows.iter().map(|it| &*it.name).collect();
    if let Some(unknown) = express.iter().find(|it| !names.contains(&it.as_str())) {
        return Err(Failure::Misuse(format!(
            "`--express {unknown}` names no workflow; there is `{}`",
            names.join("`, `")
        )));
    }
    // An execution's id is its workflow's name, a dot and its own name, which may have dots too.
    for name in &names {
        let mut starts = name.match_indices('.').map(|(at, _)| &name[..at]);
        if let Some(start) = starts.find(|start| names.contains(start)) {
            return Err(Failure::Misuse(format!(
                "the executions of `{start}` and `{name}` could have the same ids; rename one of them"
            )));
        }
    }
    Ok(())
}
