//! The decider's decisions as Temporal's commands.

use std::time::Duration;

use asl_durable::engine::{Completion, Ending, Failure, Id, Record, TaskRequest, ended};
use asl_runtime::{Status, Value};
use temporalio_common::protos::coresdk::child_workflow::{
    ChildWorkflowCancellationType, ParentClosePolicy,
};
use temporalio_common::protos::coresdk::common::NamespacedWorkflowExecution;
use temporalio_common::protos::coresdk::workflow_commands::{
    CancelChildWorkflowExecution, CancelWorkflowExecution, CompleteWorkflowExecution,
    ContinueAsNewWorkflowExecution, FailWorkflowExecution, ModifyWorkflowProperties,
    RequestCancelExternalWorkflowExecution, ScheduleActivity, SignalExternalWorkflowExecution,
    StartChildWorkflowExecution, StartTimer, signal_external_workflow_execution,
};
use temporalio_common::protos::temporal::api::common::v1::{Memo, RetryPolicy};
use temporalio_common::protos::temporal::api::enums::v1::WorkflowIdReusePolicy;

pub use temporalio_common::protos::coresdk::workflow_commands::workflow_command::Variant as Command;

use crate::settings::Settings;
use crate::wire::{self, MAX_ID_BYTES};

/// Temporal requires a timeout for an activity, but the worker enforces a Task's own.
const FOREVER: Duration = Duration::from_hours(50 * 365 * 24);

/// The longest pause before a task that a worker lost or refused is offered again.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

const CANCEL_REASON: &str = "The parent no longer waits for it.";

pub fn activity(
    seq: u32,
    id: &Id,
    request: &TaskRequest,
    settings: &Settings,
) -> Result<Command, Failure> {
    Ok(Command::ScheduleActivity(ScheduleActivity {
        seq,
        activity_id: id.to_string(),
        activity_type: request.handler.clone(),
        task_queue: settings.task_queue.clone(),
        arguments: vec![wire::checked_payload("The task's input", request)?],
        start_to_close_timeout: FOREVER.try_into().ok(),
        heartbeat_timeout: settings.worker.timeout().try_into().ok(),
        // A handler's errors are marked as final, so this repeats only what a worker never
        // answered. That adds nothing to the history, however long it goes on.
        retry_policy: Some(RetryPolicy {
            maximum_interval: LONGEST_PAUSE.try_into().ok(),
            ..RetryPolicy::default()
        }),
        ..ScheduleActivity::default()
    }))
}

/// Temporal refuses a timer of no length.
pub fn timer(seq: u32, millis: u64) -> Command {
    Command::StartTimer(StartTimer {
        seq,
        start_to_fire_timeout: Duration::from_millis(millis.max(1)).try_into().ok(),
    })
}

pub fn marker(state: &str) -> Command {
    let fields = [(wire::STATE.to_owned(), wire::payload(&Value::from(state)))].into();
    Command::ModifyWorkflowProperties(ModifyWorkflowProperties {
        upserted_memo: Some(Memo { fields }),
    })
}

pub fn child(
    seq: u32,
    record: Record,
    awaited: bool,
    settings: &Settings,
) -> Result<Command, Failure> {
    // The decider checks names too, but not for executions that the first release started.
    if record.id.len() > MAX_ID_BYTES {
        return Err(Failure::named(
            "StepFunctions.InvalidNameException",
            format_args!("The name is too long: a workflow id has at most {MAX_ID_BYTES} bytes."),
        ));
    }
    let when_parent_closes = if awaited {
        ParentClosePolicy::RequestCancel
    } else {
        ParentClosePolicy::Abandon
    };
    Ok(Command::StartChildWorkflowExecution(
        StartChildWorkflowExecution {
            seq,
            namespace: settings.namespace.clone(),
            workflow_id: record.id.clone(),
            workflow_type: record.pin.machine.name.clone(),
            task_queue: settings.task_queue.clone(),
            input: wire::arguments(record)?,
            parent_close_policy: when_parent_closes.into(),
            workflow_id_reuse_policy: WorkflowIdReusePolicy::RejectDuplicate.into(),
            cancellation_type: ChildWorkflowCancellationType::WaitCancellationCompleted.into(),
            ..StartChildWorkflowExecution::default()
        },
    ))
}

/// For a child that has not started. If the request overtakes the start, the child runs on.
pub fn cancel_starting_child(seq: u32) -> Command {
    Command::CancelChildWorkflowExecution(CancelChildWorkflowExecution {
        child_workflow_seq: seq,
        reason: CANCEL_REASON.to_owned(),
    })
}

/// The core would address a child's first run, which may have continued as new. This addresses the
/// latest. Both leave the same kind of event, so a history with either replays.
pub fn cancel_running_child(seq: u32, workflow_id: String, settings: &Settings) -> Command {
    Command::RequestCancelExternalWorkflowExecution(RequestCancelExternalWorkflowExecution {
        seq,
        workflow_execution: Some(NamespacedWorkflowExecution {
            namespace: settings.namespace.clone(),
            workflow_id,
            run_id: String::new(),
        }),
        reason: CANCEL_REASON.to_owned(),
    })
}

/// For the latest run of another execution.
pub fn signal(
    seq: u32,
    workflow_id: &str,
    completion: &Completion,
    settings: &Settings,
) -> Command {
    let target = NamespacedWorkflowExecution {
        namespace: settings.namespace.clone(),
        workflow_id: workflow_id.to_owned(),
        run_id: String::new(),
    };
    Command::SignalExternalWorkflowExecution(SignalExternalWorkflowExecution {
        seq,
        target: Some(signal_external_workflow_execution::Target::WorkflowExecution(target)),
        signal_name: wire::SIGNAL.to_owned(),
        args: vec![wire::payload(completion)],
        ..SignalExternalWorkflowExecution::default()
    })
}

pub fn close(ending: Ending) -> Command {
    let command = match ending {
        Ok(output) => wire::checked_payload("The execution's output", &output).map(|result| {
            Command::CompleteWorkflowExecution(CompleteWorkflowExecution {
                result: Some(result),
            })
        }),
        Err(error) => wire::checked_payload("The execution's error", &error).map(|details| {
            if error.status() == Status::Aborted {
                Command::CancelWorkflowExecution(CancelWorkflowExecution {
                    details: Some(wire::list([details])),
                })
            } else {
                Command::FailWorkflowExecution(FailWorkflowExecution {
                    failure: Some(wire::failure(error.name(), &error.to_string(), details)),
                })
            }
        }),
    };
    command.unwrap_or_else(fail)
}

pub fn continue_as_new(record: Record) -> Command {
    wire::arguments(record).map_or_else(fail, |arguments| {
        Command::ContinueAsNewWorkflowExecution(ContinueAsNewWorkflowExecution {
            arguments,
            ..ContinueAsNewWorkflowExecution::default()
        })
    })
}

pub fn fail(failure: Failure) -> Command {
    close(Err(ended(Status::Failed, failure)))
}

/// Roughly how many bytes it adds to the reply to a workflow task.
pub fn bytes(command: &Command) -> usize {
    const ENVELOPE: usize = 1024;
    let payloads = match command {
        Command::ScheduleActivity(activity) => &activity.arguments[..],
        Command::StartChildWorkflowExecution(child) => &child.input,
        Command::SignalExternalWorkflowExecution(signal) => &signal.args,
        _ => &[],
    };
    ENVELOPE
        + payloads
            .iter()
            .map(|payload| payload.data.len())
            .sum::<usize>()
}
