//! Finds the ways round a loop of Pass and Choice states.

use crate::ir::{Exit, Kind, Machine, State, StateId};

const MAX_STATES: usize = 16;

/// The most exits followed from one head, since the ways round can be exponentially many.
const MAX_EXITS: usize = 256;

/// A state, and the way out of it.
#[derive(Clone, Copy)]
pub struct Visit<'m> {
    pub state: &'m State,
    /// How many of a Choice's rules fail to match first.
    pub rules_passed: usize,
    pub exit: &'m Exit,
}

/// The cycles from `head` back to it. Each belongs to the first of its Choices in the machine.
pub fn through(machine: &Machine, head: StateId) -> Vec<Vec<Visit<'_>>> {
    let mut cycles = Vec::new();
    let mut open = std::collections::VecDeque::from([(head, Vec::new())]);
    let mut budget = 0..MAX_EXITS;
    while let Some((id, trail)) = open.pop_front() {
        for (visit, _) in visits(&machine[id]).zip(&mut budget) {
            let Some(next) = visit.exit.next else {
                continue;
            };
            let trail: Vec<Visit<'_>> = [&trail[..], &[visit]].concat();
            let state = &machine[next];
            let belongs = match state.kind {
                Kind::Pass(_) => true,
                Kind::Choice(_) => next > head,
                _ => false,
            };
            let is_new = !trail.iter().any(|visit| std::ptr::eq(visit.state, state));
            if next == head {
                cycles.push(trail);
            } else if belongs && is_new && trail.len() < MAX_STATES {
                open.push_back((next, trail));
            }
        }
    }
    cycles
}

fn visits(state: &State) -> impl Iterator<Item = Visit<'_>> {
    let rules = match &state.kind {
        Kind::Choice(choice) => &choice.rules[..],
        _ => &[],
    };
    let exits = rules.iter().map(|rule| &rule.exit).chain([&state.exit]);
    exits.enumerate().map(move |(rules_passed, exit)| Visit {
        state,
        rules_passed,
        exit,
    })
}
