//! Loops with no way out.

use crate::diagnostic::{Code, Report};
use crate::ir::{Machine, StateId};

pub fn report(machine: &Machine, report: &mut Report<'_>) {
    let ids = || (0..machine.states.len()).map(StateId);
    let mut predecessors = vec![Vec::new(); machine.states.len()];
    for id in ids() {
        for next in machine[id].successors() {
            predecessors[next.0].push(id);
        }
    }
    // A state is settled once it is known to lead to an end, or to a loop that has been reported.
    let mut settled = vec![false; machine.states.len()];
    let settle = |settled: &mut [bool], mut pending: Vec<StateId>| {
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut settled[id.0], true) {
                pending.extend(&predecessors[id.0]);
            }
        }
    };
    // A Choice without a Default can end the run too, by failing.
    let ends = ids().filter(|&id| machine[id].exit.next.is_none());
    settle(&mut settled, ends.collect());

    let mut walked = vec![false; machine.states.len()];
    for mut id in ids() {
        if settled[id.0] {
            continue;
        }
        while !std::mem::replace(&mut walked[id.0], true) {
            id = machine[id].exit.next.unwrap_or(id);
        }
        if !settled[id.0] {
            let message = format!("the loop through `{}` has no way out", machine[id].name);
            report.add_with(Code::EndlessLoop, machine[id].span, message, |it| {
                it.label("no transition leads from here to an end")
            });
            settle(&mut settled, vec![id]);
        }
    }
}
