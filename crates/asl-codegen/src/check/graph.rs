//! Transitions, and what they reach.

use std::collections::{HashMap, HashSet};

use super::Checker;
use super::fields::Field;
use crate::diagnostic::{Code, suggest};
use crate::dialect::Dialect;
use crate::ir::{Kind, Machine, ScopeId, Span, StateId};

/// What is known of one scope's transitions.
pub(super) struct Graph {
    pub names: HashMap<String, StateId>,
    /// Of its `States` key.
    pub span: Span,
    /// Whether an error has hidden a transition. States would then seem unreachable, so none is reported.
    pub is_incomplete: bool,
}

pub(super) struct UnknownTarget {
    scope: ScopeId,
    name: String,
    span: Span,
}

impl Checker<'_, '_> {
    /// The state that `StartAt`, `Next` or `Default` names. `field` is absent only by mistake.
    pub(super) fn transition(&mut self, field: Option<Field>) -> Option<StateId> {
        let target = field.and_then(|field| {
            let text = self.string(field)?;
            let target = self.graphs[self.scope.0].names.get(&text.value).copied();
            if target.is_none() {
                let (scope, name, span) = (self.scope, text.value.clone(), text.span);
                self.unknown_targets
                    .push(UnknownTarget { scope, name, span });
            }
            target
        });
        if target.is_none() {
            self.mark_graph_incomplete();
        }
        target
    }

    pub(super) fn mark_graph_incomplete(&mut self) {
        self.graphs[self.scope.0].is_incomplete = true;
    }

    /// Judges the transitions, once all states are known.
    pub(super) fn resolve_transitions(&mut self) {
        for target in std::mem::take(&mut self.unknown_targets) {
            self.unknown_state(&target);
        }
        let machine = &self.machine;
        for (scope, graph) in machine.scopes.iter().zip(&self.graphs) {
            if graph.is_incomplete {
                continue;
            }
            let ends = |&id: &StateId| {
                machine[id].exit.next.is_none() && !matches!(machine[id].kind, Kind::Choice(_))
            };
            if !scope.states.iter().any(ends) {
                let message = "none of these states ends the run";
                self.report
                    .add_with(Code::NoTerminalState, graph.span, message, |it| {
                        it.help("add a Succeed or a Fail, or give a state `\"End\": true`")
                    });
            }
            let mut reached = HashSet::new();
            mark_reachable(machine, scope.start, &mut reached);
            // One report serves for a whole chain of states, so it goes to the head if there is one.
            let entered: HashSet<_> = scope
                .states
                .iter()
                .flat_map(|&id| machine[id].successors())
                .collect();
            let heads = scope.states.iter().filter(|id| !entered.contains(id));
            for &id in heads.chain(&scope.states) {
                let unreached = mark_reachable(machine, id, &mut reached);
                if unreached > 0 {
                    let message = format!("the state `{}` is unreachable", machine[id].name);
                    // AWS refuses only a state that nothing names.
                    let dialect = if entered.contains(&id) {
                        Dialect::Spec
                    } else {
                        machine.dialect
                    };
                    let level = self.report.level_in(dialect, Code::UnreachableState);
                    self.report.add_at(
                        level,
                        Code::UnreachableState,
                        machine[id].span,
                        message,
                        |it| match unreached - 1 {
                            0 => it,
                            more => it.label(format!("with {more} more that only it leads to")),
                        },
                    );
                }
            }
        }
    }

    fn unknown_state(&mut self, UnknownTarget { scope, name, span }: &UnknownTarget) {
        let machine = &self.machine;
        let Some(&elsewhere) = self.state_names.get(name) else {
            let message = format!("no state named `{name}`");
            return self
                .report
                .add_with(Code::UnknownState, *span, message, |it| {
                    let names = machine[*scope].states.iter().map(|&id| &*machine[id].name);
                    it.did_you_mean(suggest(name, names))
                });
        };
        let message = format!("the state `{name}` is in another scope");
        self.report
            .add_with(Code::UnknownState, *span, message, |it| {
                it.secondary(machine[elsewhere].span, "defined here")
                    .help("a transition cannot enter or leave a Parallel branch or a Map body")
            });
    }
}

/// Adds all that `start` leads to, itself included, and says how many of those are new.
fn mark_reachable(machine: &Machine, start: StateId, reached: &mut HashSet<StateId>) -> usize {
    let before = reached.len();
    let mut pending = vec![start];
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(machine[id].successors());
        }
    }
    reached.len() - before
}
