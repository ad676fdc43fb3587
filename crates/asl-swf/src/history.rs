//! SWF's history, as the few kinds of event that matter to a run.

use std::collections::{HashMap, HashSet};

use asl_durable::Error;
use asl_durable::engine::remote::{is_signal, timed_out};
use asl_durable::engine::{Completion, Failure, Id, Record, TaskResult, ended};
use asl_runtime::{ExecutionError, Status, Value};
use aws_sdk_swf::types::{
    HistoryEvent, WorkflowExecution, WorkflowExecutionStartedEventAttributes,
};

use crate::payload::Payloads;
use crate::wire;

pub struct History {
    pub record: Record,
    pub start: WorkflowExecutionStartedEventAttributes,
    /// The last is `DecisionTaskStarted`, for the decision task in hand.
    pub events: Vec<Event>,
    /// The id of SWF's last event.
    pub length: i64,
}

/// Ids are as SWF knows them: see [`wire::name`].
pub enum Event {
    /// A decision task began at this time. Those that timed out are left out.
    DecisionTaskStarted(i64),
    /// SWF took that task's reply.
    DecisionTaskCompleted,
    /// SWF has a task, timer or child.
    Opened(Id, ItemKind),
    /// The child with this workflow id is running.
    ChildStarted(Id, String),
    /// Something to feed to the decider.
    Completed(Completion),
    /// SWF would not take a decision at this time, but may later.
    Deferred(DeferredDecision, i64),
    /// The run cannot go on.
    Fatal(Failure),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Activity,
    Timer,
    Child,
    /// A Lambda function or a signal, which cannot be cancelled.
    Uncancellable,
}

pub enum DeferredDecision {
    Start(Id),
    CancelChild(String),
    Close,
}

struct Reader<'a> {
    payloads: &'a Payloads,
    /// By the id of the event that opened each.
    opened: HashMap<i64, Id>,
    is_detached: bool,
}

/// The last of `events` gives the present time.
pub async fn read(events: &[HistoryEvent], payloads: &Payloads) -> Result<History, Error> {
    let start = events
        .first()
        .and_then(HistoryEvent::workflow_execution_started_event_attributes);
    let (Some(start), Some(last)) = (start, events.last()) else {
        return Err(Error::Format("the history has no start".into()));
    };
    let answered = events
        .iter()
        .filter_map(HistoryEvent::decision_task_completed_event_attributes);
    let answered: HashSet<i64> = answered.map(|done| done.started_event_id).collect();
    let is_detached = start.tag_list().iter().any(|tag| tag == wire::DETACHED_TAG);
    let mut reader = Reader {
        payloads,
        opened: HashMap::new(),
        is_detached,
    };
    let mut read = Vec::new();
    for event in events {
        if answered.contains(&event.event_id) {
            read.push(Event::DecisionTaskStarted(time(event)));
        } else if event.decision_task_completed_event_attributes().is_some() {
            read.push(Event::DecisionTaskCompleted);
        } else if let Some((id, kind)) = opening(event) {
            reader.opened.insert(event.event_id, id.into());
            read.push(Event::Opened(id.into(), kind));
        } else if let Some(child) = event.child_workflow_execution_started_event_attributes() {
            let execution = child
                .workflow_execution()
                .map(WorkflowExecution::workflow_id);
            let id = reader.id(child.initiated_event_id);
            read.push(Event::ChildStarted(
                id,
                execution.unwrap_or_default().to_owned(),
            ));
        } else if let Some(refusal) = refusal(event) {
            read.push(refusal);
        } else if let Some(completion) = reader.completion(event).await? {
            read.push(Event::Completed(completion));
        }
    }
    read.push(Event::DecisionTaskStarted(time(last)));
    Ok(History {
        record: payloads.read(start.input()).await?,
        start: start.clone(),
        events: read,
        length: last.event_id,
    })
}

/// The error in the `details` of an execution that failed or was cancelled.
pub async fn error(
    payloads: &Payloads,
    status: Status,
    details: Option<&str>,
) -> Result<ExecutionError, Error> {
    let foreign = || ended(status, Failure::new(None, details.map(Into::into)));
    Ok(payloads.read_own(details).await?.unwrap_or_else(foreign))
}

impl Reader<'_> {
    fn id(&self, opening: i64) -> Id {
        self.opened.get(&opening).cloned().unwrap_or_default()
    }

    async fn completion(&self, event: &HistoryEvent) -> Result<Option<Completion>, Error> {
        if let Some(timer) = event.timer_fired_event_attributes() {
            return Ok(Some(Completion::Timer(timer.timer_id().into())));
        }
        if let Some(marker) = event.marker_recorded_event_attributes()
            && marker.marker_name == wire::REFUSAL_MARKER
        {
            return self.payloads.read(marker.details()).await.map(Some);
        }
        if let Some(signal) = event.workflow_execution_signaled_event_attributes()
            && signal.signal_name == wire::SIGNAL
        {
            return Ok(self
                .payloads
                .read_own(signal.input())
                .await?
                .filter(is_signal));
        }
        if let Some(request) = event.workflow_execution_cancel_requested_event_attributes() {
            // The only cause is a parent's child policy, which SWF applies to all children alike.
            let is_spared = self.is_detached && request.cause.is_some();
            return Ok((!is_spared).then(|| Completion::Stop(Failure::new(None, None))));
        }
        if let Some((opening, outcome)) = self.activity(event).await?.or_else(|| integration(event))
        {
            return Ok(Some(Completion::Task(self.id(opening), outcome)));
        }
        self.child(event).await
    }

    async fn activity(&self, event: &HistoryEvent) -> Result<Option<(i64, TaskResult)>, Error> {
        let (opening, payload) =
            if let Some(done) = event.activity_task_completed_event_attributes() {
                (done.scheduled_event_id, done.result())
            } else if let Some(failed) = event.activity_task_failed_event_attributes() {
                (failed.scheduled_event_id, failed.details())
            } else {
                let silent = event
                    .activity_task_timed_out_event_attributes()
                    .map(|task| task.scheduled_event_id);
                let given_up = event
                    .activity_task_canceled_event_attributes()
                    .map(|task| task.scheduled_event_id);
                return Ok(silent
                    .or(given_up)
                    .map(|opening| (opening, TaskResult::Lost)));
            };
        let foreign = || failed(None, "A worker of another kind answered the task.");
        Ok(Some((
            opening,
            self.payloads
                .read_own(payload)
                .await?
                .unwrap_or_else(foreign),
        )))
    }

    async fn child(&self, event: &HistoryEvent) -> Result<Option<Completion>, Error> {
        let payloads = self.payloads;
        let (opening, ending) = if let Some(child) =
            event.child_workflow_execution_completed_event_attributes()
        {
            (
                child.initiated_event_id,
                Ok(payloads.read(child.result()).await?),
            )
        } else if let Some(child) = event.child_workflow_execution_failed_event_attributes() {
            (
                child.initiated_event_id,
                Err(error(payloads, Status::Failed, child.details()).await?),
            )
        } else if let Some(child) = event.child_workflow_execution_canceled_event_attributes() {
            (
                child.initiated_event_id,
                Err(error(payloads, Status::Aborted, child.details()).await?),
            )
        } else if let Some(child) = event.child_workflow_execution_terminated_event_attributes() {
            let reason = Failure::new(None, Some("The execution was terminated.".into()));
            (
                child.initiated_event_id,
                Err(ended(Status::Aborted, reason)),
            )
        } else if let Some(child) = event.child_workflow_execution_timed_out_event_attributes() {
            (child.initiated_event_id, Err(timed_out()))
        } else {
            return Ok(None);
        };
        Ok(Some(Completion::ChildEnded(self.id(opening), ending)))
    }
}

fn opening(event: &HistoryEvent) -> Option<(&str, ItemKind)> {
    Some(
        if let Some(task) = event.activity_task_scheduled_event_attributes() {
            (task.activity_id(), ItemKind::Activity)
        } else if let Some(timer) = event.timer_started_event_attributes() {
            (timer.timer_id(), ItemKind::Timer)
        } else if let Some(child) =
            event.start_child_workflow_execution_initiated_event_attributes()
        {
            (child.control()?, ItemKind::Child)
        } else if let Some(function) = event.lambda_function_scheduled_event_attributes() {
            (function.id(), ItemKind::Uncancellable)
        } else {
            let signal = event.signal_external_workflow_execution_initiated_event_attributes()?;
            (signal.control()?, ItemKind::Uncancellable)
        },
    )
}

/// The end of a task that SWF performed itself.
fn integration(event: &HistoryEvent) -> Option<(i64, TaskResult)> {
    Some(
        if let Some(done) = event.lambda_function_completed_event_attributes() {
            let outcome = match done.result().unwrap_or("null").parse() {
                Ok(result) => TaskResult::Succeeded(result),
                Err(error) => failed(
                    Some("Lambda.Unknown"),
                    &format!("The result is not JSON: {error}"),
                ),
            };
            (done.scheduled_event_id, outcome)
        } else if let Some(thrown) = event.lambda_function_failed_event_attributes() {
            let details = thrown.details().unwrap_or_default();
            let error: Value = details.parse().unwrap_or_default();
            let name = error["errorType"].as_str().or(thrown.reason());
            (thrown.scheduled_event_id, failed(name, details))
        } else if let Some(late) = event.lambda_function_timed_out_event_attributes() {
            (
                late.scheduled_event_id,
                TaskResult::Failed(Failure::timeout()),
            )
        } else if let Some(refused) = event.start_lambda_function_failed_event_attributes() {
            let cause = refused
                .message()
                .unwrap_or("SWF could not assume the role.");
            (
                refused.scheduled_event_id,
                failed(Some("States.Permissions"), cause),
            )
        } else {
            let sent = event.external_workflow_execution_signaled_event_attributes()?;
            (
                sent.initiated_event_id,
                TaskResult::Succeeded(Value::from_iter::<[(&str, Value); 0]>([])),
            )
        },
    )
}

/// What a decision's `*Failed` event means. Nothing depends on a cancellation of a timer or an
/// activity, whose late end is ignored, nor on a state's marker.
fn refusal(event: &HistoryEvent) -> Option<Event> {
    let deferred = |retry| Some(Event::Deferred(retry, time(event)));
    let (id, cause) = if let Some(task) = event.schedule_activity_task_failed_event_attributes() {
        (task.activity_id(), task.cause.as_str())
    } else if let Some(timer) = event.start_timer_failed_event_attributes() {
        (timer.timer_id(), timer.cause.as_str())
    } else if let Some(function) = event.schedule_lambda_function_failed_event_attributes() {
        (function.id(), function.cause.as_str())
    } else if let Some(signal) = event.signal_external_workflow_execution_failed_event_attributes()
    {
        (signal.control()?, signal.cause.as_str())
    } else if let Some(child) = event.start_child_workflow_execution_failed_event_attributes() {
        if child.cause.as_str() == "WORKFLOW_ALREADY_RUNNING" {
            let taken = Completion::ChildTaken(child.control()?.into());
            return Some(Event::Completed(taken));
        }
        (child.control()?, child.cause.as_str())
    } else if let Some(request) =
        event.request_cancel_external_workflow_execution_failed_event_attributes()
    {
        let retry = DeferredDecision::CancelChild(request.workflow_id.clone());
        return deferred(retry).filter(|_| is_transient(request.cause.as_str()));
    } else if let Some(marker) = event.record_marker_failed_event_attributes() {
        let is_needed = marker.marker_name == wire::REFUSAL_MARKER;
        return is_needed.then(|| Event::Fatal(to_failure(event, marker.cause.as_str())));
    } else {
        return closing_refusal(event);
    };
    if is_transient(cause) {
        deferred(DeferredDecision::Start(id.into()))
    } else if id.starts_with(wire::WAKE_UP_TIMER) {
        Some(Event::Fatal(to_failure(event, cause)))
    } else {
        Some(Event::Completed(Completion::Refused(
            id.into(),
            to_failure(event, cause),
        )))
    }
}

fn closing_refusal(event: &HistoryEvent) -> Option<Event> {
    let continuing = event.continue_as_new_workflow_execution_failed_event_attributes();
    let cause = continuing
        .map(|failed| failed.cause.as_str())
        .or(event
            .complete_workflow_execution_failed_event_attributes()
            .map(|failed| failed.cause.as_str()))
        .or(event
            .fail_workflow_execution_failed_event_attributes()
            .map(|failed| failed.cause.as_str()))
        .or(event
            .cancel_workflow_execution_failed_event_attributes()
            .map(|failed| failed.cause.as_str()))?;
    if cause == "UNHANDLED_DECISION" {
        // The events that came between are in this history, so the run may close at once.
        None
    } else if continuing.is_some() && !is_transient(cause) {
        Some(Event::Fatal(to_failure(event, cause)))
    } else {
        Some(Event::Deferred(DeferredDecision::Close, time(event)))
    }
}

/// Whether the cause is a rate, or a limit on what may be open at once.
fn is_transient(cause: &str) -> bool {
    cause.ends_with("_EXCEEDED")
}

fn to_failure(event: &HistoryEvent, cause: &str) -> Failure {
    let name = match cause {
        "OPERATION_NOT_PERMITTED" => "States.Permissions",
        "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION" => "Sfn.TaskDoesNotExistException",
        _ => "States.TaskFailed",
    };
    Failure::named(
        name,
        format_args!("SWF reported {}: {cause}", event.event_type),
    )
}

fn failed(name: Option<&str>, cause: &str) -> TaskResult {
    TaskResult::Failed(Failure::named(name.unwrap_or("States.TaskFailed"), cause))
}

fn time(event: &HistoryEvent) -> i64 {
    event.event_timestamp.to_millis().unwrap_or_default()
}
