//! Express workflows, which run embedded and leave nothing in the store.

use std::time::{Duration, SystemTime};

use asl_durable::engine::{Ending, ErasedWorkflow, Failure, ended};
use asl_runtime::__private::{Pattern, Service, State};
use asl_runtime::{Status, Value};

use crate::error::Error;
use crate::random;

/// The most that run at once, of all workflows together.
pub(crate) const MAX_RUNNING: u32 = 10_000;

/// AWS's limit on an Express execution.
const LONGEST: Duration = Duration::from_mins(5);

pub(crate) struct Express {
    workflow: ErasedWorkflow,
    pub arn: String,
    pub created: SystemTime,
}

pub(crate) struct Finished {
    pub result: Ending,
    pub started: SystemTime,
    pub stopped: SystemTime,
}

impl Express {
    pub fn new(workflow: ErasedWorkflow) -> Result<Self, Error> {
        let waits = |state: &&State| {
            let task = state.task();
            task.is_some_and(|it| {
                it.service == Service::Activity || it.pattern != Pattern::Response
            })
        };
        let definition = workflow.definition();
        if let Some(state) = definition.states.iter().find(waits) {
            return Err(Error::NotExpress {
                workflow: definition.name,
                state: state.name,
            });
        }
        Ok(Self {
            arn: workflow.location().machine_id(definition.name),
            workflow,
            created: SystemTime::now(),
        })
    }

    pub fn name(&self) -> &'static str {
        self.workflow.definition().name
    }

    pub fn text(&self) -> Option<&'static str> {
        self.workflow.text(self.workflow.definition())
    }

    /// Gives a new execution's ARN, and the future that runs it.
    pub fn run(
        &self,
        name: &str,
        input: Value,
    ) -> (String, impl Future<Output = Finished> + use<>) {
        let started = SystemTime::now();
        let (arn, run) = self.workflow.run_express(name, &random::uuid(), input);
        let run = tokio::time::timeout(LONGEST, run);
        let finished = async move {
            let timed_out = |_| Err(ended(Status::TimedOut, Failure::timeout()));
            Finished {
                result: run.await.unwrap_or_else(timed_out),
                started,
                stopped: SystemTime::now(),
            }
        };
        (arn, finished)
    }
}
