//! The little that is compiled for each case.

use std::time::SystemTime;

use asl_durable::engine::ErasedWorkflow;
use asl_runtime::{ExecutionBuilder, Machine, Objects, Untyped, Value, Workflow};

use crate::replay::Replay;

pub struct Start {
    pub input: Value,
    pub context: Vec<(String, Value)>,
    pub time: SystemTime,
    pub observer: Box<dyn Fn(&asl_runtime::Event) + Send + Sync>,
}

/// Gives a case's workflow with these handlers and objects.
pub type Bind = fn(Replay, Objects) -> Box<dyn Bound>;

/// A case's workflow, whatever its machine.
pub trait Bound {
    fn run_embedded(&self, start: Start) -> asl_runtime::Run<'static, Value>;

    fn detach(&self) -> ErasedWorkflow;
}

#[allow(dead_code, reason = "there may be no cases")]
pub fn bind<M: Machine<Input = Value, Output = Value, Data = ()>>(
    replay: Replay,
    objects: Objects,
) -> Box<dyn Bound> {
    Box::new(
        Workflow::<M, _>::builder(Untyped(replay))
            .objects(objects)
            .build()
            .expect("placeholders are off"),
    )
}

impl<M: Machine<Input = Value, Output = Value, Data = ()>> Bound for Workflow<M, Untyped<Replay>> {
    fn run_embedded(&self, start: Start) -> asl_runtime::Run<'static, Value> {
        let mut execution: ExecutionBuilder<M, _> = self
            .execution()
            .observer(start.observer)
            .start_time(start.time);
        for (key, value) in start.context {
            execution = execution.context(&key, value);
        }
        execution.run(start.input)
    }

    fn detach(&self) -> ErasedWorkflow {
        ErasedWorkflow::new(self)
    }
}
