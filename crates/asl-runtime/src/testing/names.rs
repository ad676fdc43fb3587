//! Finding what a test names, or saying what it could have named.

use crate::definition::{Definition, State, Task};

/// A Task state, with the machine that has it.
#[derive(Clone, Copy)]
pub(super) struct TaskRef {
    pub definition: &'static Definition,
    pub state: &'static State,
    pub task: &'static Task,
}

impl TaskRef {
    pub fn is(self, state: &State) -> bool {
        std::ptr::eq(self.state, state)
    }

    fn qualified_name(self) -> String {
        format!("{}/{}", self.definition.name, self.state.name)
    }
}

/// A Task of `machine` or, failing that, of one that it can start.
#[track_caller]
pub(super) fn task(machine: &'static Definition, name: &str) -> TaskRef {
    let family = machine.family();
    let tasks = family.iter().flat_map(|&definition| {
        let states = definition.states.iter();
        states.filter_map(move |state| {
            Some(TaskRef {
                definition,
                state,
                task: state.task()?,
            })
        })
    });
    let is_named = |task: &TaskRef| task.state.name == name || task.qualified_name() == name;
    let found: Vec<_> = tasks.clone().filter(is_named).collect();
    match found[..] {
        [only] => only,
        [first, ..] if first.definition.is(machine) => first,
        [] => {
            let label = |task: TaskRef| {
                if task.definition.is(machine) {
                    task.state.name.to_owned()
                } else {
                    task.qualified_name()
                }
            };
            panic!(
                "{}",
                unknown(&owner(machine), "Task", name, tasks.map(label))
            )
        }
        _ => panic!(
            "several child workflows have a Task `{name}`; name one of {}",
            list(found.into_iter().map(TaskRef::qualified_name))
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
