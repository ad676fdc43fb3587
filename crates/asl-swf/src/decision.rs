//! SWF's 13 decisions. Each sets all that it needs, so no default of a registered type matters.

use asl_durable::engine::{Record, Revision};
use aws_sdk_swf::types::builders::DecisionBuilder;
use aws_sdk_swf::types::{
    self as swf, ActivityType, ChildPolicy, Decision, DecisionType,
    WorkflowExecutionStartedEventAttributes as Start,
};

use crate::settings::Settings;
use crate::wire::{self, built};

/// The worker enforces a Task's own timeouts. SWF times only the worker's heartbeats.
const NO_LIMIT: &str = "NONE";

pub fn activity(id: &str, handler: &str, input: String, settings: &Settings) -> Decision {
    let kind = ActivityType::builder()
        .name(wire::name(handler))
        .version(wire::TYPE_VERSION);
    let attributes = swf::ScheduleActivityTaskDecisionAttributes::builder()
        .activity_id(id)
        .activity_type(built(kind.build()))
        .input(input)
        .task_list(wire::task_list(&settings.task_list))
        .schedule_to_start_timeout(NO_LIMIT)
        .schedule_to_close_timeout(NO_LIMIT)
        .start_to_close_timeout(NO_LIMIT)
        .heartbeat_timeout(settings.timeout_seconds());
    of(DecisionType::ScheduleActivityTask, |decision| {
        decision.schedule_activity_task_decision_attributes(built(attributes.build()))
    })
}

pub fn cancel_activity(id: &str) -> Decision {
    let attributes = swf::RequestCancelActivityTaskDecisionAttributes::builder().activity_id(id);
    of(DecisionType::RequestCancelActivityTask, |decision| {
        decision.request_cancel_activity_task_decision_attributes(built(attributes.build()))
    })
}

pub fn lambda(id: &str, name: &str, input: String, seconds: u32) -> Decision {
    let attributes = swf::ScheduleLambdaFunctionDecisionAttributes::builder()
        .id(id)
        .name(name)
        .input(input)
        .start_to_close_timeout(seconds.to_string());
    of(DecisionType::ScheduleLambdaFunction, |decision| {
        decision.schedule_lambda_function_decision_attributes(built(attributes.build()))
    })
}

/// Timers take whole seconds, and must not fire early.
pub fn timer(id: &str, millis: i64) -> Decision {
    let seconds = millis
        .clamp(0, wire::YEAR_SECONDS * 1000)
        .unsigned_abs()
        .div_ceil(1000);
    let attributes = swf::StartTimerDecisionAttributes::builder()
        .timer_id(id)
        .start_to_fire_timeout(seconds.to_string());
    of(DecisionType::StartTimer, |decision| {
        decision.start_timer_decision_attributes(built(attributes.build()))
    })
}

pub fn cancel_timer(id: &str) -> Decision {
    let attributes = swf::CancelTimerDecisionAttributes::builder().timer_id(id);
    of(DecisionType::CancelTimer, |decision| {
        decision.cancel_timer_decision_attributes(built(attributes.build()))
    })
}

pub fn marker(name: &str, details: &str) -> Decision {
    let attributes = swf::RecordMarkerDecisionAttributes::builder()
        .marker_name(name)
        .details(details);
    of(DecisionType::RecordMarker, |decision| {
        decision.record_marker_decision_attributes(built(attributes.build()))
    })
}

pub fn child(id: &str, record: &Record, awaited: bool, input: String, parent: &Start) -> Decision {
    let tags = [
        (!awaited).then(|| wire::DETACHED_TAG.to_owned()),
        (record.policy.revision > Revision::First).then(|| wire::start_tag(record)),
    ];
    let tags: Vec<_> = tags.into_iter().flatten().collect();
    let attributes = swf::StartChildWorkflowExecutionDecisionAttributes::builder()
        .control(id)
        .workflow_id(wire::name(&record.id))
        .workflow_type(wire::workflow_type(&record.pin.machine.name))
        .input(input)
        .set_tag_list(Some(tags).filter(|tags| !tags.is_empty()))
        .set_task_list(parent.task_list.clone())
        .set_lambda_role(parent.lambda_role.clone())
        .set_task_start_to_close_timeout(parent.task_start_to_close_timeout.clone())
        .execution_start_to_close_timeout(wire::YEAR_SECONDS.to_string())
        .child_policy(ChildPolicy::RequestCancel);
    of(DecisionType::StartChildWorkflowExecution, |decision| {
        decision.start_child_workflow_execution_decision_attributes(built(attributes.build()))
    })
}

pub fn cancel_child(execution: &str) -> Decision {
    let attributes = swf::RequestCancelExternalWorkflowExecutionDecisionAttributes::builder()
        .workflow_id(execution);
    of(
        DecisionType::RequestCancelExternalWorkflowExecution,
        |decision| {
            decision.request_cancel_external_workflow_execution_decision_attributes(built(
                attributes.build(),
            ))
        },
    )
}

pub fn signal(id: &str, execution: &str, input: String) -> Decision {
    let attributes = swf::SignalExternalWorkflowExecutionDecisionAttributes::builder()
        .control(id)
        .workflow_id(execution)
        .signal_name(wire::SIGNAL)
        .input(input);
    of(DecisionType::SignalExternalWorkflowExecution, |decision| {
        decision.signal_external_workflow_execution_decision_attributes(built(attributes.build()))
    })
}

pub fn complete(result: String) -> Decision {
    let attributes = swf::CompleteWorkflowExecutionDecisionAttributes::builder().result(result);
    of(DecisionType::CompleteWorkflowExecution, |decision| {
        decision.complete_workflow_execution_decision_attributes(attributes.build())
    })
}

pub fn fail(error: Option<&str>, details: String) -> Decision {
    let attributes = swf::FailWorkflowExecutionDecisionAttributes::builder()
        .set_reason(wire::reason(error))
        .details(details);
    of(DecisionType::FailWorkflowExecution, |decision| {
        decision.fail_workflow_execution_decision_attributes(attributes.build())
    })
}

pub fn cancel(details: String) -> Decision {
    let attributes = swf::CancelWorkflowExecutionDecisionAttributes::builder().details(details);
    of(DecisionType::CancelWorkflowExecution, |decision| {
        decision.cancel_workflow_execution_decision_attributes(attributes.build())
    })
}

pub fn continue_as_new(input: String, start: &Start) -> Decision {
    let attributes = swf::ContinueAsNewWorkflowExecutionDecisionAttributes::builder()
        .input(input)
        .set_tag_list(start.tag_list.clone())
        .set_task_list(start.task_list.clone())
        .set_lambda_role(start.lambda_role.clone())
        .set_task_start_to_close_timeout(start.task_start_to_close_timeout.clone())
        .set_execution_start_to_close_timeout(start.execution_start_to_close_timeout.clone())
        .child_policy(start.child_policy.clone());
    of(DecisionType::ContinueAsNewWorkflowExecution, |decision| {
        decision.continue_as_new_workflow_execution_decision_attributes(attributes.build())
    })
}

/// An upper bound on its size in a request. `Debug` escapes all that JSON does, and names every
/// member, set or not.
pub fn bytes(decision: &Decision) -> usize {
    format!("{decision:?}").len()
}

fn of(kind: DecisionType, attributes: impl FnOnce(DecisionBuilder) -> DecisionBuilder) -> Decision {
    built(attributes(Decision::builder().decision_type(kind)).build())
}
