//! Iterations that a host runs in an execution of their own, and the values that carry them.

use super::RunName;
use super::feed::Input;
use super::tolerance::Tolerance;
use crate::Value;
use crate::driver::{Chunking, Groups};
use crate::eval::Frame;
use crate::failure::Failure;

/// Gathers inputs into groups.
pub(super) struct Grouping {
    size: usize,
    max_bytes: usize,
    /// How many groups may run at once, and how many iterations in each.
    pub open: usize,
    concurrency: usize,
    /// That of the whole Map.
    pub total_concurrency: usize,
    inputs: Vec<Input>,
    bytes: usize,
}

impl Grouping {
    /// Shares out the Map's `concurrency`.
    pub fn new(chunking: Chunking, groups: Groups, concurrency: usize) -> Self {
        let open = concurrency.div_ceil(groups.size).min(groups.open);
        Self {
            size: groups.size,
            max_bytes: chunking.bytes,
            open,
            concurrency: concurrency / open,
            total_concurrency: concurrency,
            inputs: Vec::new(),
            bytes: 0,
        }
    }

    /// Whether the group is now full.
    pub fn add(&mut self, input: Input) -> bool {
        self.bytes += input.0.json_len();
        self.inputs.push(input);
        self.inputs.len() >= self.size || self.bytes >= self.max_bytes
    }

    /// Whether a Map of this many items is small enough to do without groups.
    pub fn is_needless_for(&self, items: usize) -> bool {
        items <= self.size
    }

    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    /// The request for the gathered inputs, the first of which has the index `first`.
    pub fn take(
        &mut self,
        frame: &Frame,
        run: &RunName,
        first: usize,
        tolerance: &Tolerance,
    ) -> (Value, Vec<Input>) {
        self.bytes = 0;
        let inputs = std::mem::take(&mut self.inputs);
        // A group stops early only where its own failures are sure to fail the Map.
        let tolerated = if tolerance.count == 0 && tolerance.is_set() {
            inputs.len()
        } else {
            tolerance.count
        };
        let request = Value::from_iter([
            ("State", frame.state.name.into()),
            ("Position", frame.position.to_string().into()),
            ("Machine", run.machine.as_str().into()),
            ("Run", run.uuid.as_str().into()),
            ("First", first.into()),
            ("MaxConcurrency", self.concurrency.into()),
            ("Tolerated", tolerated.into()),
            (
                "Inputs",
                inputs.iter().map(|(input, _)| input.clone()).collect(),
            ),
        ]);
        (request, inputs)
    }
}

/// An entry of a group's reply. An iteration that never ended has `null`.
pub(super) fn encode(result: Result<Value, Failure>) -> Value {
    match result {
        Ok(output) => vec![output].into(),
        Err(failure) => Value::from_iter([
            ("Error", failure.name().into()),
            ("Cause", failure.cause().into()),
        ]),
    }
}

pub(super) fn decode(entry: &Value) -> Option<Result<Value, Failure>> {
    if let Some([output]) = entry.as_array() {
        return Some(Ok(output.clone()));
    }
    let text = |key: &str| entry[key].as_str().map(str::to_owned);
    entry
        .as_object()
        .map(|_| Err(Failure::new(text("Error"), text("Cause"))))
}
