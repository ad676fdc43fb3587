//! Counts and durations for the `metrics` facade. Without that feature, none is taken.

use std::time::Duration;

use asl_runtime::__private::Failure;
use tokio::time::Instant;

use crate::ExecutionStatus;
use crate::engine::{BoxFuture, TaskRequest, TaskResult};

pub(super) const ARE_TAKEN: bool = cfg!(feature = "metrics");

/// Something to report. The first field of most is the workflow.
#[cfg_attr(
    not(feature = "metrics"),
    expect(dead_code, reason = "only a report reads them")
)]
pub(super) enum Measurement {
    Started(&'static str),
    Redriven(&'static str),
    /// With the time since its start.
    Ended(String, ExecutionStatus, Duration),
    /// How many executions are running, in the whole file.
    Running(&'static str, u32),
    TimerLateness(&'static str, Duration),
    Commit(Duration),
    /// With the handler and the outcome.
    Attempt(String, String, &'static str, Duration),
}

/// Reports an attempt when it is dropped, so that one which is cut short counts too.
pub(super) struct TimedAttempt {
    workflow: String,
    handler: String,
    began: Instant,
    outcome: &'static str,
}

impl TimedAttempt {
    pub fn of(request: &TaskRequest) -> Option<impl FnOnce(Performing) -> Performing + use<>> {
        let names = ARE_TAKEN.then(|| (request.pin.machine.name.clone(), request.handler.clone()));
        let (workflow, handler) = names?;
        Some(|work: Performing| -> Performing {
            Box::pin(async {
                let mut attempt = Self {
                    workflow,
                    handler,
                    began: Instant::now(),
                    outcome: "aborted",
                };
                let result = work.await;
                attempt.outcome = outcome(&result);
                result
            })
        })
    }
}

type Performing = BoxFuture<'static, TaskResult>;

impl Drop for TimedAttempt {
    fn drop(&mut self) {
        let [workflow, handler] = [&mut self.workflow, &mut self.handler].map(std::mem::take);
        Measurement::Attempt(workflow, handler, self.outcome, self.began.elapsed()).report();
    }
}

fn outcome(result: &TaskResult) -> &'static str {
    match result {
        TaskResult::Succeeded(_) => "succeeded",
        TaskResult::Submitted => "submitted",
        TaskResult::Failed(failure)
            if [Failure::timeout(), Failure::missed_heartbeat()].contains(failure) =>
        {
            "timed out"
        }
        _ => "failed",
    }
}

impl Measurement {
    #[cfg(not(feature = "metrics"))]
    pub fn report(self) {
        drop(self);
    }

    #[cfg(feature = "metrics")]
    pub fn report(self) {
        use metrics::{counter, gauge, histogram};

        match self {
            Self::Started(workflow) => {
                counter!("asl_executions_started_total", "workflow" => workflow).increment(1);
            }
            Self::Redriven(workflow) => {
                counter!("asl_executions_redriven_total", "workflow" => workflow).increment(1);
            }
            Self::Ended(workflow, status, duration) => {
                let labels = [("workflow", workflow), ("status", status.to_string())];
                counter!("asl_executions_ended_total", &labels).increment(1);
                histogram!("asl_execution_duration_seconds", &labels).record(duration);
            }
            Self::Running(workflow, executions) => {
                gauge!("asl_executions_running", "workflow" => workflow).set(executions);
            }
            Self::TimerLateness(workflow, lateness) => {
                histogram!("asl_timer_lateness_seconds", "workflow" => workflow).record(lateness);
            }
            Self::Commit(duration) => histogram!("asl_commit_duration_seconds").record(duration),
            Self::Attempt(workflow, handler, outcome, duration) => {
                let labels = [
                    ("workflow", workflow),
                    ("handler", handler),
                    ("outcome", outcome.to_owned()),
                ];
                counter!("asl_attempts_total", &labels).increment(1);
                histogram!("asl_attempt_duration_seconds", &labels).record(duration);
            }
        }
    }
}
