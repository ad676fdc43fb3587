//! How far a thread has come, so that it can carry on in another run.

use super::thread::Thread;
use super::{Host, Snapshot};
use crate::Value;
use crate::definition::Definition;
use crate::failure::{DATA_LIMIT, Failure};

/// How far a branch or iteration had come when it stopped.
#[derive(Clone, Debug, PartialEq)]
pub enum Checkpoint {
    /// It gave this output.
    Finished(Value),
    /// It failed, or was aborted, in this state.
    At(Snapshot),
}

impl<H: Host> Thread<H> {
    /// A snapshot that restarts the current state. `entered` says whether the position has
    /// already been advanced for it.
    pub(super) fn snapshot(&self, definition: &Definition, entered: bool) -> Snapshot {
        let variables = definition.variables.iter().zip(&self.frame.variables);
        Snapshot {
            state: self.frame.state.name.to_owned(),
            input: self.data.clone(),
            variables: variables
                .filter_map(|(name, value)| Some((name, value.clone()?)))
                .collect(),
            step: self.frame.position.step - u64::from(entered),
            events: 0,
        }
    }

    /// `None` if the definition has no such state.
    pub(super) fn restore(
        &mut self,
        definition: &'static Definition,
        snapshot: Snapshot,
    ) -> Option<()> {
        self.frame.state = &definition.states[definition.find(&snapshot.state)? as usize];
        self.frame.variables = definition
            .variables
            .iter()
            .map(|name| snapshot.variables.get(name).cloned())
            .collect();
        self.frame.position.step = snapshot.step;
        self.data = snapshot.input;
        Some(())
    }

    /// `None` if the thread must start over: an output that was too large has replaced the input.
    pub(super) fn checkpoint(
        &self,
        definition: &Definition,
        failure: Option<&Failure>,
    ) -> Option<Checkpoint> {
        match failure {
            None => Some(Checkpoint::Finished(self.data.clone())),
            Some(failure) if failure.name() == Some(DATA_LIMIT) => None,
            Some(_) => Some(Checkpoint::At(self.snapshot(definition, true))),
        }
    }
}
