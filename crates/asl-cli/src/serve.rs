//! `asl serve` and `asl ui`.

use std::rc::Rc;

use asl_standalone::{Job, Request, Role};

use crate::args::{Serve, Ui};
use crate::catalog::{Catalog, Workflow};
use crate::earlier::{self, InUse};
use crate::failure::Failure;
use crate::program::{Family, Program};
use crate::{access, cache, output};

pub fn serve(arguments: &Serve) -> Result<(), Failure> {
    let access = access::read(&arguments.listen)?;
    let mut catalog = Catalog::of_all(&arguments.folder, arguments.settings.options()?)?;
    let current = catalog.workflows().to_vec();
    let InUse { earlier, deleted } =
        earlier::in_use(&arguments.store, &catalog, &arguments.express)?;
    check_names(&current, &deleted, &arguments.express)?;
    catalog.deleted.clone_from(&deleted);

    let mut program = Program::new(&mut catalog, &arguments.services, None);
    let mut roles = Vec::new();
    // Of the definitions with one name, a store starts executions of the last.
    for (workflow, earlier_children) in earlier {
        let family = Family {
            has_workers: true,
            earlier_children,
        };
        program.add(&workflow, family)?;
        roles.push(Role::Stored);
    }
    for workflow in &current {
        let is_express = arguments.express.contains(&workflow.name);
        let family = Family {
            has_workers: !is_express,
            earlier_children: Vec::new(),
        };
        let parent = &workflow.name;
        for child in program.add(workflow, family)? {
            if deleted.iter().any(|it| it.name == child) {
                output::warning(&format!(
                    "`{child}` has no file, so `{parent}` starts its last definition in the store"
                ));
            } else if is_express && !arguments.express.contains(&child) {
                output::warning(&format!(
                    "`{child}` runs as an Express workflow when `{parent}` starts it, so it is not stored"
                ));
            }
        }
        roles.push(if is_express {
            Role::Express
        } else {
            Role::Stored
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

fn check_names(
    workflows: &[Rc<Workflow>],
    deleted: &[Rc<Workflow>],
    express: &[String],
) -> Result<(), Failure> {
    let names: Vec<_> = workflows.iter().map(|it| &*it.name).collect();
    if let Some(unknown) = express.iter().find(|it| !names.contains(&it.as_str())) {
        return Err(Failure::Misuse(format!(
            "`--express {unknown}` names no workflow; there is `{}`",
            names.join("`, `")
        )));
    }
    // An execution's id is its workflow's name, a dot and its own name, which may have dots too.
    let all: Vec<_> = workflows
        .iter()
        .chain(deleted)
        .map(|it| &*it.name)
        .collect();
    for name in &all {
        let mut starts = name.match_indices('.').map(|(at, _)| &name[..at]);
        if let Some(start) = starts.find(|start| all.contains(start)) {
            let advice = match [start, name].into_iter().find(|it| !names.contains(it)) {
                Some(stored) => format!("`{stored}` is in the store, so rename the other"),
                None => "rename one of them".to_owned(),
            };
            return Err(Failure::Misuse(format!(
                "the executions of `{start}` and `{name}` could have the same ids; {advice}"
            )));
        }
    }
    Ok(())
}
