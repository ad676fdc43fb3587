//! The reply to a decision task: as much of what a run has decided as SWF's limits allow.

use asl_durable::Error;
use asl_durable::engine::{Completion, Decision, Ending, Failure, Id, Stored, ended};
use asl_runtime::Status;
use aws_sdk_swf::types::{self as swf, WorkflowExecutionStartedEventAttributes as Start};

use crate::history::ItemKind;
use crate::replay::ReplayedRun;
use crate::settings::Settings;
use crate::{decision, integration, wire};

/// SWF takes requests of 1 MB. No more is added past this, which leaves room for the largest
/// decision and the closing one.
const REQUEST_BYTES: usize = 600_000;
/// SWF allows 1,000. Further Waits share the wake-up timer.
const OPEN_TIMERS: usize = 900;

/// The closing decision, if there is one, comes last.
pub async fn decisions(
    run: &ReplayedRun,
    settings: &Settings,
) -> Result<Vec<swf::Decision>, Error> {
    let mut decisions = cancellations(run);
    if let (Some((state, true)), None) = (run.state, &run.closing) {
        decisions.push(decision::marker(wire::STATE_MARKER, state));
    }
    let wake_up = if run.now < run.backoff_until {
        let dues = run
            .items
            .values()
            .filter(|item| item.open.is_none())
            .filter_map(|item| due(&item.start));
        dues.chain([run.backoff_until]).min()
    } else if let Some(last) = &run.closing {
        decisions.push(closing(last, &run.start, settings).await?);
        None
    } else {
        add_starts(&mut decisions, run, settings).await?
    };
    let due_of = |id: &Id| {
        id.rsplit('-')
            .next()
            .and_then(|due| due.parse::<i64>().ok())
    };
    if let Some(due) = wake_up.filter(|&due| {
        run.wake_up
            .as_ref()
            .and_then(due_of)
            .is_none_or(|set| due < set)
    }) {
        decisions.extend(run.wake_up.as_deref().map(decision::cancel_timer));
        let id = format!("{}{}-{due}", wire::WAKE_UP_TIMER, run.length);
        decisions.push(decision::timer(&id, due - run.now));
    }
    Ok(decisions)
}

fn cancellations(run: &ReplayedRun) -> Vec<swf::Decision> {
    // Activities and timers end with their run. A cancelled execution still records its clean-up.
    let ends_them = run.now >= run.backoff_until
        && match &run.closing {
            Some(Decision::Close(Err(error))) => error.status() != Status::Aborted,
            last => last.is_some(),
        };
    let cancel = |(kind, target): &(ItemKind, String)| match kind {
        ItemKind::Child => Some(decision::cancel_child(target)),
        ItemKind::Activity if !ends_them => Some(decision::cancel_activity(target)),
        ItemKind::Timer if !ends_them => Some(decision::cancel_timer(target)),
        _ => None,
    };
    run.cancellations.iter().filter_map(cancel).collect()
}

/// Gives the time by which another decision task is needed, if one is.
async fn add_starts(
    decisions: &mut Vec<swf::Decision>,
    run: &ReplayedRun,
    settings: &Settings,
) -> Result<Option<i64>, Error> {
    let mut waiting: Vec<_> = run
        .items
        .iter()
        .filter(|(_, item)| item.open.is_none())
        .collect();
    waiting.sort_unstable_by_key(|(_, item)| item.serial);
    let mut timers = run
        .items
        .values()
        .filter(|item| item.open == Some(ItemKind::Timer))
        .count();
    let mut bytes: usize = decisions.iter().map(decision::bytes).sum();
    let mut needed = Vec::new();
    for (id, item) in waiting {
        if bytes > REQUEST_BYTES {
            return Ok(Some(run.now));
        }
        let next = match due(&item.start) {
            Some(due) if timers >= OPEN_TIMERS => {
                needed.push(due);
                continue;
            }
            Some(due) => {
                timers += 1;
                decision::timer(id, due.saturating_sub(run.now))
            }
            // Another decider might have a store, so the refusal must be on record.
            None => job(id, &item.start, &run.start, settings)
                .await?
                .unwrap_or_else(|failure| {
                    needed.push(run.now);
                    decision::marker(
                        wire::REFUSAL_MARKER,
                        &Completion::Refused(id.clone(), failure).encode(),
                    )
                }),
        };
        bytes += decision::bytes(&next);
        decisions.push(next);
    }
    Ok(needed.into_iter().min())
}

async fn job(
    id: &str,
    job: &Decision,
    start: &Start,
    settings: &Settings,
) -> Result<Result<swf::Decision, Failure>, Error> {
    let payloads = &settings.payloads;
    Ok(match job {
        Decision::ScheduleTask(_, request) => {
            if let Some(function) =
                integration::function(id, request).filter(|_| start.lambda_role.is_some())
            {
                function
            } else if let Some(answer) =
                integration::answer(request).filter(|_| settings.signals_tokens)
            {
                match answer {
                    Ok((execution, completion)) => {
                        let input = payloads.write("The answer", &completion).await?;
                        input.map(|input| decision::signal(id, &execution, input))
                    }
                    Err(failure) => Err(failure),
                }
            } else {
                let input = payloads.write("The task's input", &**request).await?;
                input.map(|input| decision::activity(id, &request.handler, input, settings))
            }
        }
        Decision::StartChild {
            record, awaited, ..
        } => {
            let input = payloads.write("The child's input", &**record).await?;
            input.map(|input| decision::child(id, record, *awaited, input, start))
        }
        Decision::RaiseInChild {
            execution, cause, ..
        } => {
            let input = payloads
                .write("The cancel", &Completion::Cancel(cause.clone()))
                .await?;
            input.map(|input| decision::signal(id, &wire::name(execution), input))
        }
        _ => unreachable!("an item is a task, a timer, a child or a child's cancel"),
    })
}

async fn closing(
    last: &Decision,
    start: &Start,
    settings: &Settings,
) -> Result<swf::Decision, Error> {
    let written = match last {
        Decision::Continue(record) => {
            let input = settings
                .payloads
                .write("The execution's state", &**record)
                .await?;
            input.map(|input| decision::continue_as_new(input, start))
        }
        Decision::Close(ending) => close(ending, settings).await?,
        _ => unreachable!("no other decision ends a run"),
    };
    Ok(written.unwrap_or_else(|too_long| {
        let error = ended(Status::Failed, too_long);
        decision::fail(error.name(), error.encode())
    }))
}

async fn close(
    ending: &Ending,
    settings: &Settings,
) -> Result<Result<swf::Decision, Failure>, Error> {
    Ok(match ending {
        Ok(output) => settings
            .payloads
            .write("The execution's output", output)
            .await?
            .map(decision::complete),
        Err(error) => {
            let details = settings
                .payloads
                .write("The execution's error", error)
                .await?;
            details.map(|details| match error.status() {
                Status::Aborted => decision::cancel(details),
                _ => decision::fail(error.name(), details),
            })
        }
    })
}

fn due(start: &Decision) -> Option<i64> {
    match start {
        Decision::StartTimer { due, .. } => Some(*due),
        _ => None,
    }
}
