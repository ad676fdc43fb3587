//! The random machines that the build script makes, and their handler.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use asl_durable::engine::{BoxFuture, Ending, ErasedWorkflow};
use asl_runtime::{Handler, TaskContext, TaskError, Value};

macro_rules! random_machine {
    ($module:ident, $definition:literal) => {{
        let workflow = $module::Workflow::with_handler(super::Scrambler);
        super::RandomMachine {
            workflow: super::ErasedWorkflow::new(&workflow),
            definition: $definition,
            run_embedded: Box::new(move |input| Box::pin(workflow.run(input))),
        }
    }};
}

mod generated {
    include!(concat!(env!("OUT_DIR"), "/random_machines.rs"));
}

/// One machine, with its handler.
pub struct RandomMachine {
    /// For an engine to serve.
    pub workflow: ErasedWorkflow,
    /// Its JSON text.
    pub definition: &'static str,
    /// Runs it on the embedded engine.
    pub run_embedded: Box<dyn Fn(Value) -> BoxFuture<'static, Ending>>,
}

/// All of them.
pub fn all() -> Vec<RandomMachine> {
    generated::all()
}

/// All their workflows, for a worker to serve.
pub fn workflows() -> impl Iterator<Item = ErasedWorkflow> {
    all().into_iter().map(|machine| machine.workflow)
}

/// Answers with a hash of the state and its input, so that an output depends on all that came before.
struct Scrambler;

impl Handler for Scrambler {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let mut hasher = DefaultHasher::new();
        (cx.state(), input.to_string()).hash(&mut hasher);
        let mut rng = fastrand::Rng::with_seed(hasher.finish());
        tokio::time::sleep(Duration::from_millis(rng.u64(..200))).await;
        let first_to_succeed = [1, 1, 1, 1, 1, 2, 2, 3][rng.usize(..8)];
        match cx.resource() {
            "list" => Ok((0..rng.u32(..4))
                .map(|_| Value::from(rng.u32(..)))
                .collect()),
            _ if cx.attempt() < first_to_succeed => Err(TaskError::new("Flaky", "try again")),
            _ => Ok(rng.u32(..).into()),
        }
    }
}
