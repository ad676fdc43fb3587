//! The interface between the driver and an engine: all calls, timers and events go through a host.

use std::time::Duration;

use ecow::EcoString;

use super::Checkpoint;
use crate::Value;
use crate::definition::{Definition, Environment, Pattern, State, Task};
use crate::failure::Failure;
use crate::history::{Event, MapProgress};
use crate::position::Position;

/// Performs an execution's effects. Dropping an effect's future cancels it.
///
/// A position has at most one timer, one call, and one request of each kind and serial number. So
/// with those it names an effect, however branches interleave. A future may be polled with
/// different wakers, and must wake the last.
pub trait Host: Environment {
    /// Whether its runs may have been stored by an earlier release.
    const REPLAYS: bool = false;

    type Timer: Future<Output = ()> + Unpin;
    type Pending: Future<Output = Result<Value, Failure>> + Unpin;

    /// A Wait, the pause before a retry or, at the default position, the machine's timeout.
    fn sleep(&mut self, position: &Position, duration: Duration) -> Self::Timer;

    /// Whether the machine's timeout has passed, though its timer may not have fired.
    #[inline]
    fn is_overdue(&self, _timer: &Self::Timer) -> bool {
        false
    }

    /// An attempt of a Task, with its timeouts and its wait for a callback.
    fn call(&mut self, call: Call) -> Self::Pending;

    /// Whether a call does not start until a worker takes it.
    #[inline]
    fn is_offered(&self, _call: &Self::Pending) -> bool {
        false
    }

    /// Says once that a worker has taken such a call, with the worker's name or `null`.
    #[inline]
    fn take_worker(&mut self, _call: &Self::Pending) -> Option<Value> {
        None
    }

    /// A read, a write or a group of iterations, for a Map.
    fn request(&mut self, position: &Position, serial: u64, request: Request) -> Self::Pending;

    /// Passes a cancel on to the execution that the effect at `position` has started and waits for.
    /// `false` if there is none.
    fn cancel_child(
        &mut self,
        position: &Position,
        effect: &Self::Pending,
        error: &Failure,
    ) -> bool;

    /// Whether the execution has been cancelled, in this run or in an earlier one.
    fn is_cancelled(&self) -> bool;

    /// An unguessable token for the call about to be made at `position`.
    fn token(&mut self, position: &Position) -> EcoString;

    /// Called only in an observed execution.
    fn event(&mut self, event: Event);

    /// Called only in an observed execution.
    fn map_progress(&mut self, progress: &MapProgress);

    fn chunking(&self) -> Chunking;

    /// Where a host that can redrive keeps how far each branch and iteration came.
    #[inline]
    fn checkpoints(&mut self) -> Option<&mut dyn Checkpoints> {
        None
    }
}

/// Checkpoints, each of the branch or iteration that a position lies in.
pub trait Checkpoints {
    fn get(&self, position: &Position) -> Option<Checkpoint>;

    fn set(&mut self, position: &Position, checkpoint: Option<Checkpoint>);

    /// Notes that a distributed Map starts at `position`. Gives its run's UUID and how often that
    /// run has been redriven: `new_uuid` and 0, unless it resumes an earlier one.
    fn start_map_run(&mut self, position: &Position, new_uuid: String) -> (String, u32);
}

pub struct Call {
    pub definition: &'static Definition,
    pub state: &'static State,
    pub task: &'static Task,
    pub position: Position,
    /// The effective input.
    pub input: Value,
    pub timeout_seconds: Option<u32>,
    pub heartbeat_seconds: Option<u32>,
    pub credentials: Option<Value>,
    pub token: Option<EcoString>,
}

impl Call {
    /// Whether it is a `.sync` job with a token, whose result a callback can override.
    pub fn prefers_answer(&self) -> bool {
        self.token.is_some() && self.task.pattern != Pattern::Token
    }

    /// Whether `HeartbeatSeconds` counts only from when the handler has returned, as it does on AWS
    /// for a function that is given a token.
    pub fn defers_heartbeat_clock(&self) -> bool {
        // `Service::LambdaInvoke` would miss a function whose name is computed.
        (self.task.resource).ends_with(":lambda:invoke.waitForTaskToken")
    }
}

/// Requests and their replies are plain values, so that a host can record them.
pub enum Request {
    /// For `objects::Readers::read`. It fails with its cause, under any name.
    Read(Value),
    /// For `objects::write`. It fails with its cause, under any name.
    Write(Value),
    /// For [`Driver::group`](super::Driver::group), in an execution of its own.
    Group(Value),
}

/// The sizes into which a Map divides its reads, writes and iterations.
#[derive(Clone, Copy)]
pub struct Chunking {
    /// The most items in one read.
    pub items: usize,
    /// About the most bytes in one read, write or group.
    pub bytes: usize,
    /// If set, a distributed Map with more items than fit one group is handed out in groups.
    pub groups: Option<Groups>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Groups {
    /// The most iterations in a group.
    pub size: usize,
    /// The most groups of one Map that run at once.
    pub open: usize,
}

/// Whether an event lies in a distributed Map's body,
/// and so outside the execution's history.
pub fn is_in_map_run(event: &Event) -> bool {
    event.id == 0
}
