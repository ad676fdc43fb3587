//! The names in `Retry` and `Catch`, against the errors that handlers declare.

use super::Types;
use super::assumptions::Assumptions;
use super::questions::{Question, Subject};
use crate::ir::{ExprKind, Kind, Machine, StateId};

/// What can fail in a state.
#[derive(Default)]
struct Sources<'m> {
    /// The methods that declare their errors.
    methods: Vec<usize>,
    /// The names that Fail states give.
    names: Vec<&'m str>,
    /// Whether anything else can give an error a name of its own.
    has_others: bool,
}

pub fn questions<'m>(machine: &'m Machine, types: &Types) -> Vec<Question<'m>> {
    let mut questions = Vec::new();
    for (index, state) in machine.states.iter().enumerate() {
        if types.errors.is_empty() || (state.retry.is_empty() && state.catch.is_empty()) {
            continue;
        }
        let mut sources = Sources::default();
        for id in machine.states_within(StateId(index)) {
            sources.add(machine, types, id);
        }
        sources.methods.sort_unstable();
        sources.methods.dedup();
        for (span, name) in state.listed_errors() {
            if sources.methods.is_empty()
                || name.starts_with("States.")
                || sources.names.contains(&name)
            {
                continue;
            }
            // A name such as `Lambda.Unknown` or `Rust.Panic` comes from what runs the handler.
            let are_all = !sources.has_others && !name.contains('.');
            let methods = sources.methods.clone();
            questions.push(Question {
                state: StateId(index),
                span,
                text: name,
                assumptions: Assumptions::default(),
                subject: Subject::ErrorName { methods, are_all },
            });
        }
    }
    questions
}

impl<'m> Sources<'m> {
    fn add(&mut self, machine: &'m Machine, types: &Types, id: StateId) {
        match &machine[id].kind {
            Kind::Task(task) => {
                let method = types
                    .methods
                    .get(&id)
                    .filter(|it| types.errors.contains(it));
                self.methods.extend(method);
                // A callback can fail with any name.
                self.has_others |= method.is_none() || task.has_token;
            }
            Kind::Fail {
                error: Some(error), ..
            } => match &error.kind {
                ExprKind::String(name) => self.names.push(name),
                _ => self.has_others = true,
            },
            _ => {}
        }
    }
}
