//! What every durable engine drives: a decider without I/O, and the worker's side of a task.
//! Not a stable API.
//!
//! An engine keeps, for each *run* of an execution, a [`Record`] and the [`Completion`]s that
//! followed it, each with its time. It needs no rule of ASL:
//!
//! 1. Put the served workflows in a [`Registry`], and [`Registry::attach`] a [`TokenSink`] that
//!    turns answers into [`Completion::Answer`]s. [`execution_of`] tells it a token's execution.
//! 2. To start, store [`Launch::into_record`](crate::Launch::into_record) under its `id`.
//! 3. To decide, call [`Decider::start`], then [`Decider::feed`] with each completion in the order
//!    of the history. Each call gives a [`DecisionBatch`]. The same history always gives the same batches, so
//!    carry out the [`Decision`]s of the new ones only, and [`Decider::notify`] of those only.
//! 4. On a worker, give a [`TaskRequest`] to [`Registry::perform`], and record its [`TaskResult`].
//!    Dropping that future ends the task here, and a [`Cancellation`] says that it is for good.
//!
//! The decider runs the clocks of tokens and children, and the worker those of a handler. So an
//! engine's own timeouts serve only to notice a dead worker, which it reports as
//! [`TaskResult::Lost`] unless it runs the task again itself.
//!
//! Everything that travels is [`Stored`] as JSON text. Times are milliseconds since the Unix epoch.

mod activity;
mod backoff;
mod batch;
mod checkpoints;
mod decider;
mod effects;
mod host;
mod message;
mod record;
mod registry;
pub mod remote;
mod repair;
mod secret;
mod stored;
mod task;

pub use asl_runtime::__private::Failure;
pub use asl_runtime::__private::engine::{
    Answer, BoxFuture, Cancellation, ErasedWorkflow, Groups, Snapshot, TokenSink, ended, to_output,
};

pub use activity::{Offer, is_offer};
pub use backoff::{Backoff, retry};
pub use batch::DecisionBatch;
pub use decider::Decider;
pub use effects::OpenToken;
pub use message::{Completion, Decision, Ending, Id, TaskResult};
pub use record::{
    Begin, Cancel, FORMAT, Pin, Policy, Record, Repair, Revision, Size, Version, execution_id,
};
pub use registry::{Registry, Served};
pub use secret::{execution_of, is_token, random_seed, token};
pub use stored::Stored;
pub use task::{Attempt, TaskRequest, Work};
