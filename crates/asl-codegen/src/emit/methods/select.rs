//! Groups a machine's Tasks, by the selectors of declarations and by what they call.

use std::collections::HashMap;

use proc_macro2::Ident;
use syn::{Error, LitStr};

use super::Tasks;
use crate::diagnostic::suggest;
use crate::emit::names;
use crate::interface::{Declaration, Selector};
use crate::ir::{State, StateId, Task};

/// The declaration that selects each Task. Selecting by state wins over selecting by resource.
pub(super) fn select(
    states: &[&State],
    tasks: &Tasks<'_>,
    declarations: &[Declaration],
    errors: &mut Vec<Error>,
) -> HashMap<StateId, usize> {
    let (mut by_state, mut by_resource) = (HashMap::new(), HashMap::new());
    for (index, declaration) in declarations.iter().enumerate() {
        for selector in &declaration.selectors {
            let (literal, what, claims): (&LitStr, _, _) = match selector {
                Selector::State(name) => (name, "is named", &mut by_state),
                Selector::Resource(resource) => (resource, "has the resource", &mut by_resource),
            };
            let keys = |&(state, task): &(StateId, &Task)| match selector {
                Selector::State(_) => vec![states[state.0].name.clone()],
                Selector::Resource(_) => {
                    vec![task.resource.written.clone(), task.resource.text.clone()]
                }
            };
            let wanted = literal.value();
            let selected: Vec<_> = tasks
                .iter()
                .filter(|task| keys(task).contains(&wanted))
                .collect();
            if selected.is_empty() {
                let known: Vec<_> = tasks.iter().flat_map(keys).collect();
                errors.push(Error::new(
                    literal.span(),
                    format!("no Task {what} `{wanted}`{}", hint(&wanted, &known)),
                ));
            }
            if selected
                .into_iter()
                .any(|&(state, _)| claims.insert(state, index).is_some())
            {
                errors.push(Error::new(
                    literal.span(),
                    format!("`{wanted}` is selected twice"),
                ));
            }
        }
    }
    by_resource.extend(by_state);
    by_resource
}

/// The Tasks of each distinct callee, with its method's name. The states from `first_earlier` on
/// are of earlier versions, and never change the name that a callee of the current one has.
pub(super) fn by_callee<'a>(tasks: &Tasks<'a>, first_earlier: usize) -> Vec<(Ident, Tasks<'a>)> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Tasks<'a>> = Vec::new();
    for &(state, task) in tasks {
        let position = *positions
            .entry((&task.callee, task.sends_token()))
            .or_insert(groups.len());
        groups.resize_with(positions.len(), Vec::new);
        groups[position].push((state, task));
    }
    let words = |task: &Task| {
        format!(
            "{}{}",
            task.callee.words(),
            if task.sends_token() {
                "_with_token"
            } else {
                ""
            }
        )
    };
    let mut words: Vec<_> = groups.iter().map(|group| words(group[0].1)).collect();
    let current = groups.partition_point(|group| group[0].0.0 < first_earlier);
    let mut names = names::functions(&words[..current], "task", &[]);
    // A name that is an identifier already wins a clash, and the first such one does.
    words.splice(..current, names.iter().map(Ident::to_string));
    names.extend(names::functions(&words, "task", &[]).split_off(current));
    names.into_iter().zip(groups).collect()
}

pub(super) fn hint(name: &str, known: &[String]) -> String {
    match suggest(name, known.iter().map(String::as_str)) {
        Some(suggestion) => format!("; did you mean `{suggestion}`?"),
        None if (1..=8).contains(&known.len()) => format!("; there is `{}`", known.join("`, `")),
        None => String::new(),
    }
}
