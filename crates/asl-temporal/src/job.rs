//! What Temporal tells a run, as the decider's completions.

use asl_durable::engine::remote::is_signal;
use asl_durable::engine::{Completion, Failure, Id, TaskResult};
use temporalio_common::protos::coresdk::activity_result::activity_resolution::Status as Activity;
use temporalio_common::protos::coresdk::child_workflow::StartChildWorkflowExecutionFailedCause;
use temporalio_common::protos::coresdk::child_workflow::child_workflow_result::Status as Child;
use temporalio_common::protos::coresdk::workflow_activation::ResolveChildWorkflowExecutionStart;
use temporalio_common::protos::coresdk::workflow_activation::resolve_child_workflow_execution_start::Status as ChildStart;

pub use temporalio_common::protos::coresdk::workflow_activation::workflow_activation_job::Variant as Job;

use crate::wire;

/// `id_of` names what was started under a sequence number.
pub fn completion(job: Job, id_of: impl Fn(u32) -> Option<Id>) -> Option<Completion> {
    Some(match job {
        Job::FireTimer(timer) => Completion::Timer(id_of(timer.seq)?),
        Job::ResolveActivity(task) => {
            Completion::Task(id_of(task.seq)?, task_result(task.result?.status?))
        }
        Job::ResolveChildWorkflowExecutionStart(start) => {
            child_start(id_of(start.seq)?, start.status?)?
        }
        Job::ResolveChildWorkflowExecution(child) => {
            let ending = match child.result?.status? {
                Child::Completed(done) => wire::ending(wire::read(done.result.as_ref())),
                Child::Failed(failed) => Err(wire::execution_error(&failed.failure?)),
                Child::Cancelled(stopped) => Err(wire::execution_error(&stopped.failure?)),
            };
            Completion::ChildEnded(id_of(child.seq)?, ending)
        }
        Job::CancelWorkflow(cancel) => Completion::Stop(wire::nameless_failure(&cancel.reason)),
        Job::SignalWorkflow(signal) if signal.signal_name == wire::SIGNAL => {
            wire::read(signal.input.first()).ok().filter(is_signal)?
        }
        _ => return None,
    })
}

pub fn has_started(child: &ResolveChildWorkflowExecutionStart) -> bool {
    matches!(child.status, Some(ChildStart::Succeeded(_)))
}

fn task_result(status: Activity) -> TaskResult {
    // An operator can also end an activity, with `temporal activity`.
    let foreign = |cause| TaskResult::Failed(Failure::named("States.TaskFailed", cause));
    match status {
        Activity::Completed(done) => {
            wire::read(done.result.as_ref()).unwrap_or_else(|error| foreign(error.to_string()))
        }
        Activity::Failed(failed) => {
            let failure = failed.failure.unwrap_or_default();
            wire::details(&failure)
                .unwrap_or_else(|| foreign(wire::root_cause(&failure).message.clone()))
        }
        Activity::Cancelled(_) | Activity::Backoff(_) => TaskResult::Lost,
    }
}

fn child_start(id: Id, status: ChildStart) -> Option<Completion> {
    match status {
        ChildStart::Succeeded(_) => Some(Completion::ChildStarted(id)),
        ChildStart::Failed(failed) => Some(match failed.cause() {
            StartChildWorkflowExecutionFailedCause::WorkflowAlreadyExists => {
                Completion::ChildTaken(id)
            }
            cause => {
                Completion::Refused(id, Failure::named("States.TaskFailed", cause.as_str_name()))
            }
        }),
        ChildStart::Cancelled(_) => None,
    }
}
