//! Where a running execution is and what it waits for, worked out without its definition.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use asl_runtime::__private::engine::EventParts;

use super::clock::system_time;
use super::description::{ActiveState, AttemptError, Description, PendingToken};
use super::tables::{Head, Key, StoredEvent, Tables, Wait};
use crate::Error;

/// The numbers of a position without its attempts. Outer states sort before those within them.
type Path = Vec<u64>;

/// Fills in `active`, `tokens` and `next_wake`.
pub(super) fn describe(
    tables: &Tables,
    head: &Head,
    description: &mut Description,
) -> Result<(), Error> {
    let mut active = active_states(tables, head.key)?;
    let mut wakes: Vec<_> = head.wake.filter(|&time| time >= 0).into_iter().collect();
    for Wait { id, due, task } in tables.waits(head.key)? {
        if let Some((state, position)) = task {
            description.tokens.push(PendingToken {
                token: id,
                state,
                position,
            });
            continue;
        }
        wakes.extend(due);
        // A timer's id is its kind, its position and perhaps a serial number.
        let position = id.split('-').nth(1).filter(|_| !id.starts_with("pause"));
        if let Some(state) = position.and_then(|position| active.get_mut(&path(position))) {
            state.wake = state.wake.into_iter().chain(due.map(system_time)).min();
        }
    }
    (description.tokens).sort_by_cached_key(|token| path(&token.position));
    description.active = active.into_values().collect();
    description.next_wake = wakes.into_iter().min().map(system_time);
    Ok(())
}

/// Follows the events since the current top-level state was entered.
pub(super) fn active_states(
    tables: &Tables,
    key: Key,
) -> Result<BTreeMap<Path, ActiveState>, Error> {
    let mut events = Vec::new();
    tables.visit_events(key, &(0..u64::MAX), true, false, |event| {
        let is_first = match (&event.position, event.parts()) {
            (Some(position), Some(parts)) => {
                !position.contains('.') && parts.type_name.ends_with("StateEntered")
            }
            _ => true,
        };
        events.push(event);
        if is_first {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    let mut active = BTreeMap::new();
    for event in events.iter().rev() {
        follow(&mut active, event);
    }
    Ok(active)
}

fn follow(active: &mut BTreeMap<Path, ActiveState>, event: &StoredEvent) {
    let (Some(position), Some(name), Some(parts)) = (&event.position, &event.state, event.parts())
    else {
        return;
    };
    let (path, kind) = (path(position), parts.type_name.as_str());
    if kind.ends_with("StateExited") || kind.ends_with("StateAborted") {
        return remove_within(active, &path);
    }
    let mut state = active.remove(&path).unwrap_or_else(|| ActiveState {
        state: name.clone(),
        position: String::new(),
        entered: system_time(parts.millis),
        attempt: 1,
        last_error: None,
        wake: None,
    });
    position.clone_into(&mut state.position);
    let retries = position
        .rsplit('.')
        .next()
        .and_then(|it| it.split_once('r'));
    state.attempt = retries
        .and_then(|(_, it)| it.parse().ok())
        .map_or(1, |it: u32| it.saturating_add(1));
    let index = detail(parts, "index").and_then(asl_runtime::Value::as_u64);
    if let Some(index) = index.filter(|_| kind != "MapIterationStarted") {
        remove_within(active, &[&path[..], &[index]].concat());
    } else if kind.ends_with("StateStarted") {
        // What is left within it is from an attempt that failed.
        remove_within(active, &path);
    }
    let text = |key| Some(detail(parts, key)?.as_str()?.to_owned());
    let (error, cause) = (text("error"), text("cause"));
    if error.is_some() || cause.is_some() {
        state.last_error = Some(AttemptError { error, cause });
    }
    active.insert(path, state);
}

fn detail<'a>(parts: &'a EventParts<String>, key: &str) -> Option<&'a asl_runtime::Value> {
    let found = parts.details.iter().find(|(name, _)| name == key);
    found.map(|(_, value)| value)
}

fn remove_within(active: &mut BTreeMap<Path, ActiveState>, path: &[u64]) {
    let within = path.to_vec()..[path, &[u64::MAX]].concat();
    active.extract_if(within, |_, _| true).for_each(drop);
}

fn path(position: &str) -> Path {
    let numbers = position
        .split('.')
        .filter_map(|part| part.split('r').next());
    numbers.filter_map(|number| number.parse().ok()).collect()
}
