//! The choice of engine, and the little that is compiled for each case.

use asl_durable::engine::ErasedWorkflow;
use asl_runtime::{ExecutionBuilder, Machine, Objects, Untyped, Value, Workflow};

use crate::Result;
use crate::case::{Case, Run};
use crate::replay::Replay;
use crate::report::Report;
use crate::{embedded, sqlite};

pub enum Engine {
    Embedded,
    Sqlite { reload: bool },
}

/// Gives a case's workflow with these handlers and objects.
pub type Bind = fn(Replay, Objects) -> Box<dyn Bound>;

/// A case's workflow, whatever its machine.
pub trait Bound {
    fn run_embedded(&self, start: embedded::Start) -> asl_runtime::Run<'static, Value>;

    fn detach(&self) -> ErasedWorkflow;
}

impl Engine {
    pub fn from_options(options: &[String]) -> Result<Self> {
        match options.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] | ["--engine", "embedded"] => Ok(Self::Embedded),
            ["--engine", "sqlite"] => Ok(Self::Sqlite { reload: false }),
            ["--engine", "sqlite", "--reload"] => Ok(Self::Sqlite { reload: true }),
            _ => Err(format!("unknown options: {}", options.join(" ")).into()),
        }
    }

    pub fn run(&self, bind: Bind, case: &Case, run: &Run) -> Result<Report> {
        match self {
            Self::Embedded => embedded::run(bind, case, run),
            Self::Sqlite { reload } => sqlite::run(bind, case, run, *reload),
        }
    }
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
    fn run_embedded(&self, start: embedded::Start) -> asl_runtime::Run<'static, Value> {
        let mut execution: ExecutionBuilder<M, _> = self
            .execution()
            .observer(start.watch)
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
