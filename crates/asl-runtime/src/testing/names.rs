//! Finding what a test names, or saying what it could have named.

use crate::definition::{Definition, State};

/// A state of some machine.
#[derive(Clone, Copy)]
pub(super) struct Place(pub &'static State);

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

/// A Task of `machine` or, failing that, of one that it can start.
#[track_caller]
pub(super) fn task(machine: &'static Definition, name: &str) -> Place {
    let family = machine.family();
    let tasks = || {
        family.iter().flat_map(|&member| {
            let tasks = member.states.iter().filter(|state| state.task().is_some());
            tasks.map(move |state| (member, state))
        })
    };
    let qualified =
        |(member, state): (&Definition, &State)| format!("{}/{}", member.name, state.name);
    let found: Vec<_> = tasks()
        .filter(|&task| task.1.name == name || qualified(task) == name)
        .collect();
    match found[..] {
        [(_, state)] => Place(state),
        [(member, state), ..] if member.is(machine) => Place(state),
        [] => {
            let label = |task: (&Definition, &State)| {
                if task.0.is(machine) {
                    task.1.name.to_owned()
                } else {
                    qualified(task)
                }
            };
            panic!(
                "{}",
                unknown(&owner(machine), "Task", name, tasks().map(label))
            )
        }
        _ => panic!(
            "several child workflows have a Task `{name}`; name one of {}",
            list(found.into_iter().map(qualified))
        ),
    }
}

#[track_caller]
pub(super) fn state(machine: &Definition, name: &str) -> &'static str {
    let states = machine.states.iter().map(|state| state.name);
    one_of(machine, "state", name, states)
}

#[track_caller]
pub(super) fn variable(machine: &Definition, name: &str) -> &'static str {
    let name = name.strip_prefix('$').unwrap_or(name);
    one_of(machine, "variable", name, machine.variables.iter().copied())
}

/// Says that `owner` has no `what` of this name, and which it has.
pub(super) fn unknown(
    owner: &str,
    what: &str,
    name: &str,
    known: impl Iterator<Item = impl AsRef<str>>,
) -> String {
    const SHOWN: usize = 20;
    let mut known: Vec<_> = known.collect();
    if known.is_empty() {
        return format!("{owner} has no {what} `{name}`, nor any other");
    }
    known.sort_by_cached_key(|known| strsim::osa_distance(known.as_ref(), name));
    let more = match known.len().saturating_sub(SHOWN) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let nearest = list(known.iter().take(SHOWN));
    format!("{owner} has no {what} `{name}`; it has {nearest}{more}")
}

pub(super) fn list(names: impl Iterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{}`", name.as_ref())).collect();
    names.join(", ")
}

#[track_caller]
fn one_of(
    machine: &Definition,
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'static str> + Clone,
) -> &'static str {
    let Some(found) = known.clone().find(|&known| known == name) else {
        panic!("{}", unknown(&owner(machine), what, name, known));
    };
    found
}

fn owner(machine: &Definition) -> String {
    format!("the workflow `{}`", machine.name)
}
