//! The start and the end of a Task's attempt.

use super::shared::Shared;
use super::thread::apply;
use super::{Call, Host};
use crate::Value;
use crate::budget::UNITS_PER_CALL;
use crate::definition::{Amount, Cx, Frame, Task, Work};
use crate::eval::IntegerField;
use crate::failure::{DATA_LIMIT, Failure, INVALID_OUTPUT};
use crate::history::{Details, EventKind};

#[inline]
pub(super) fn start<H: Host>(
    shared: &mut Shared<H>,
    frame: &mut Frame,
    work: &Work,
    task: &'static Task,
    data: &Value,
) -> Result<H::Pending, Failure> {
    let token = task.has_token.then(|| shared.host.token(&frame.position));
    let definition = shared.config.definition;
    let cx = Cx {
        token: token.as_deref(),
        ..shared.cx(frame)
    };
    let selected = apply(work.select, &cx, data)?;
    let input = apply(work.parameters, &cx, &selected)?.into_owned();
    if !shared.config.limits.admits(&input) {
        return Err(cx.too_large("The task's input", &input));
    }
    let seconds = |amount: &Amount, integer_field| {
        Ok::<_, Failure>(
            cx.amount(amount, integer_field, &selected)?
                .map(i64::unsigned_abs),
        )
    };
    let timeout = seconds(&task.timeout, &IntegerField::TIMEOUT)?;
    let heartbeat = seconds(&task.heartbeat, &IntegerField::HEARTBEAT)?;
    let credentials = task
        .credentials
        .map(|eval| eval(&cx, &selected))
        .transpose()?;

    let scheduled = frame.tracking.is_some().then(|| {
        let role = credentials.as_ref().and_then(|it| it.get("RoleArn"));
        (input.clone(), role.cloned())
    });
    shared.host.budget().charge(UNITS_PER_CALL);
    let narrow = |seconds: u64| u32::try_from(seconds).unwrap_or(u32::MAX);
    // The call comes before its events, so that an observer who sees the token can answer it.
    let pending = shared.host.call(Call {
        definition,
        state: frame.state,
        task,
        position: frame.position.clone(),
        input,
        timeout_seconds: timeout
            .or(definition
                .dialect
                .default_timeout_seconds(task.is_long_running()))
            .map(narrow),
        heartbeat_seconds: heartbeat.map(narrow),
        credentials,
        token,
    });
    if let Some((input, role)) = scheduled {
        shared.emit(frame, EventKind::TaskScheduled, || Details::Scheduled {
            input,
            timeout,
            heartbeat,
            role,
        });
        if !shared.host.is_offered(&pending) {
            shared.emit_bare(frame, EventKind::TaskStarted);
        }
        if task.is_submitted() {
            shared.emit_bare(frame, EventKind::TaskSubmitted);
        }
    }
    Ok(pending)
}

/// Records the start of a call that was offered to workers, if one has just taken it.
#[inline]
pub(super) fn note_worker<H: Host>(shared: &mut Shared<H>, frame: &mut Frame, call: &H::Pending) {
    match shared.host.take_worker(call) {
        None => {}
        Some(name) if name.is_null() => shared.emit_bare(frame, EventKind::TaskStarted),
        Some(name) => shared.emit(frame, EventKind::TaskStarted, || {
            Details::Named("workerName", name)
        }),
    }
}

#[inline(always)]
#[expect(
    clippy::inline_always,
    reason = "rustc would call it, since it has a second, cold caller"
)]
pub(super) fn conclude<H: Host>(
    shared: &mut Shared<H>,
    frame: &mut Frame,
    result: Result<Value, Failure>,
) -> Result<Value, Failure> {
    let failure = match result {
        Ok(result) => match check(&shared.cx(frame), &result) {
            Ok(()) => {
                shared.emit(frame, EventKind::TaskSucceeded, || {
                    Details::Output(result.clone())
                });
                return Ok(result);
            }
            Err(failure) => failure,
        },
        Err(failure) => failure,
    };
    let kind = if failure.is_timeout() {
        EventKind::TaskTimedOut
    } else {
        EventKind::TaskFailed
    };
    shared.emit(frame, kind, || Details::Failure(failure.clone()));
    Err(failure)
}

/// Unlike a state's output, a task's result that is too large can be caught.
#[inline]
fn check(cx: &Cx<'_>, result: &Value) -> Result<(), Failure> {
    if !cx.config.limits.admits(result) {
        return Err(cx.error(
            DATA_LIMIT,
            cx.config.limits.excess("The task's result", result),
        ));
    }
    let Some(task) = cx.frame.state.task() else {
        return Ok(());
    };
    (task.check_output(result))
        .map_err(|fault| cx.error(INVALID_OUTPUT, format_args!("The {fault}")))
}
