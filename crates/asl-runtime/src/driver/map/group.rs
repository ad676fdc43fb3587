//! Iterations that a host runs in an execution of their own, and the values that carry them.

use std::task::{Context, Poll};

use super::items::{Input, ItemSource};
use super::tolerance::Tolerance;
use super::{MapRun, RunName};
use crate::Value;
use crate::definition::{Frame, Kind};
use crate::driver::branches::{Branch, Branches, EndedBranch};
use crate::driver::shared::Shared;
use crate::driver::thread::{Phase, Thread};
use crate::driver::{Chunking, Groups, Host, Request};
use crate::failure::Failure;

/// Gathers inputs into groups.
pub(super) struct Grouping {
    size: usize,
    max_bytes: usize,
    /// How many groups may run at once.
    pub open: usize,
    /// The whole Map's concurrency, which is divided among the open groups.
    concurrency: usize,
    inputs: Vec<Input>,
    bytes: usize,
}

impl<H: Host> MapRun<H> {
    /// Runs the iterations that another execution handed out as a [`Request::Group`].
    pub fn group(shared: &Shared<H>, frame: &mut Frame, request: &Value) -> Option<Box<Self>> {
        let Kind::Map(_, map) = frame.state.kind else {
            return None;
        };
        let number = |key: &str| usize::try_from(request[key].as_u64()?).ok();
        let text = |key: &str| request[key].as_str().map(str::to_owned);
        frame.position = text("Position")?.parse().ok()?;
        let mut this = Self::new(
            Branches::new(shared, frame),
            map,
            ItemSource::of(request["Inputs"].clone()),
            number("MaxConcurrency")?.max(1),
        );
        this.name = Some(RunName {
            machine: text("Machine")?,
            uuid: text("Run")?,
            location: shared.host.location().clone(),
        });
        this.tolerance.count = number("Tolerated")?;
        this.next_index = number("First")?;
        this.group_start = Some(this.next_index);
        Some(this)
    }

    /// Turns grouping off if the first read shows that all the items fit one group.
    pub(super) fn reconsider_grouping(&mut self) {
        let total = self.source.total().unwrap_or(usize::MAX);
        let is_needless = |it: &mut Grouping| it.inputs.is_empty() && total <= it.size;
        if let Some(grouping) = self.grouping.take_if(is_needless) {
            self.concurrency = grouping.concurrency;
        }
    }

    /// Adds an input to the next group, and hands that out if it is full or the last.
    pub(super) fn gather(
        &mut self,
        shared: &mut Shared<H>,
        frame: &Frame,
        input: Option<Input>,
        cx: &Context<'_>,
    ) -> Poll<Option<EndedBranch>> {
        match self.delegate(shared, frame, input) {
            Some(thread) => self.branches.start(shared, Branch { thread, items: 0 }, cx),
            None => Poll::Ready(None),
        }
    }

    fn delegate(
        &mut self,
        shared: &mut Shared<H>,
        frame: &Frame,
        input: Option<Input>,
    ) -> Option<Thread<H>> {
        let grouping = self.grouping.as_mut()?;
        if !input.is_none_or(|input| grouping.add(input)) || grouping.inputs.is_empty() {
            return None;
        }
        let first = self.next_index;
        let (request, inputs) = grouping.take(frame, self.name.as_ref()?, first, &self.tolerance);
        self.next_index += inputs.len();
        self.started
            .as_mut()?
            .insert(first, (inputs, shared.host.now()));
        let mut thread = Thread::new(
            self.branches.frame(shared, frame, first, self.map.body),
            Value::NULL,
        );
        thread.phase = Phase::Delegated(shared.host.request(
            &frame.position,
            first as u64,
            Request::Group(request),
        ));
        Some(thread)
    }
}

impl Grouping {
    /// Shares out the Map's `concurrency`.
    pub fn new(chunking: Chunking, groups: Groups, concurrency: usize) -> Self {
        let open = concurrency.div_ceil(groups.size).min(groups.open);
        Self {
            size: groups.size,
            max_bytes: chunking.bytes,
            open,
            concurrency,
            inputs: Vec::new(),
            bytes: 0,
        }
    }

    /// Whether the group is now full.
    fn add(&mut self, input: Input) -> bool {
        self.bytes += input.0.json_len();
        self.inputs.push(input);
        self.inputs.len() >= self.size || self.bytes >= self.max_bytes
    }

    /// The request for the gathered inputs, the first of which has the index `first`.
    fn take(
        &mut self,
        frame: &Frame,
        run_name: &RunName,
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
            ("Machine", run_name.machine.as_str().into()),
            ("Run", run_name.uuid.as_str().into()),
            ("First", first.into()),
            ("MaxConcurrency", (self.concurrency / self.open).into()),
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
