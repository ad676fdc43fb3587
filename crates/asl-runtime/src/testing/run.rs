//! One run of a test, on a runtime whose clock jumps.

use std::future::poll_fn;
use std::panic::resume_unwind;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::time::Instant;

use super::recorder::{Entry, TestFailure};
use super::{Recorder, Settings, names};
use crate::definition::Definition;
use crate::driver::Snapshot;
use crate::embedded::Running;
use crate::execution::{Attempt, AttemptResult, ExecutionInfo, Extras, tracing};
use crate::handler::ErasedHandlers;
use crate::sync::BoxFuture;
use crate::workflow::check_settings;
use crate::{Event, EventKind, ExecutionError, Value};

/// Later than any timestamp. The clock gets here only if no other timer is left.
const END_OF_TIME: Duration = Duration::from_hours(10_000 * 366 * 24);

pub(super) struct Record {
    pub result: Result<Value, ExecutionError>,
    pub elapsed: Duration,
    pub entries: Vec<Entry>,
}

#[track_caller]
pub(super) fn run(definition: &'static Definition, settings: &Settings, input: Value) -> Record {
    if let Err(error) = check_settings(definition, &settings.options) {
        panic!("{error}");
    }
    let run = || {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().start_paused(true).build();
        let runtime =
            runtime.map_err(|error| TestFailure::Message(format!("no runtime: {error}")))?;
        runtime.block_on(run_to_end(definition, settings, input))
    };
    // A thread can be in only one runtime.
    let ran = if tokio::runtime::Handle::try_current().is_ok() {
        std::thread::scope(|scope| scope.spawn(run).join())
            .unwrap_or_else(|panic| resume_unwind(panic))
    } else {
        run()
    };
    match ran {
        Ok(record) => record,
        Err(TestFailure::Message(message)) => panic!("{message}"),
        Err(TestFailure::Panic(panic)) => resume_unwind(panic),
    }
}

async fn run_to_end(
    definition: &'static Definition,
    settings: &Settings,
    input: Value,
) -> Result<Record, TestFailure> {
    let recorder = Recorder::new(settings);
    let watcher = recorder.clone();
    let started = Instant::now();
    let mut running = start(definition, settings, recorder, input);
    let mut end_of_time = pin!(tokio::time::sleep(END_OF_TIME));
    let mut ended = None;
    poll_fn(|cx| {
        if ended.is_none() {
            let polled = match &mut running {
                Ok(running) => Pin::new(running).poll(cx),
                Err(error) => Poll::Ready(Err(error.clone())),
            };
            if let Poll::Ready(result) = polled {
                ended = Some((result, started.elapsed()));
            }
        }
        let mut log = watcher.log();
        log.waker = Some(cx.waker().clone());
        if log.failure.is_some() || (ended.is_some() && log.children == 0) {
            return Poll::Ready(());
        }
        end_of_time.as_mut().poll(cx)
    })
    .await;

    let mut log = watcher.log();
    let entries = std::mem::take(&mut log.entries);
    // What is still running is about to be dropped, and those events are no part of the run.
    let failure = log.failure.replace(TestFailure::Message(String::new()));
    match (failure, ended) {
        (Some(failure), _) => Err(failure),
        (None, None) => Err(TestFailure::Message(describe_deadlock(&entries))),
        (None, Some((result, elapsed))) => Ok(Record {
            result,
            elapsed,
            entries,
        }),
    }
}

fn start(
    definition: &'static Definition,
    settings: &Settings,
    recorder: Recorder,
    input: Value,
) -> Result<Running<'static>, ExecutionError> {
    let extras = Extras {
        name: ecow::EcoString::from(&*settings.name).into(),
        clock: Extras::clock_at(settings.start_time).into(),
        seed: Some(settings.seed),
        context: settings.context.iter().cloned().collect(),
        interceptor: Some(Box::new(recorder)),
        ..Extras::default()
    };
    let info = ExecutionInfo::new(Arc::new(settings.options.clone()), Some(Box::new(extras)));
    tracing::begin(&info, definition, true);
    let handlers = settings
        .handlers
        .clone()
        .unwrap_or_else(|| Arc::new(NoHandlers));
    if settings.start.is_none() && settings.variables.is_empty() {
        return Running::start(definition, handlers, info, input);
    }
    let first = definition.states[definition.start as usize].name;
    let snapshot = Snapshot {
        state: settings.start.unwrap_or(first).to_owned(),
        input,
        variables: settings.variables.iter().cloned().collect(),
        step: 0,
        events: 0,
    };
    Running::resume(definition, handlers, info, snapshot)
}

/// Names the Tasks that were still waiting.
fn describe_deadlock(entries: &[Entry]) -> String {
    let mut waiting: Vec<&Event> = Vec::new();
    for Entry { event, .. } in entries {
        waiting.retain(|call| call.position != event.position || call.execution != event.execution);
        if matches!(
            event.kind,
            EventKind::TaskStarted | EventKind::TaskSubmitted
        ) {
            waiting.push(event);
        }
    }
    let mut states: Vec<_> = waiting.iter().map(|event| event.state.name).collect();
    states.sort_unstable();
    states.dedup();
    format!(
        "the execution would wait forever: nothing answers {}, and no timeout applies",
        names::list(states.iter())
    )
}

/// The recorder lets no call through to these. They only let child workflows start.
struct NoHandlers;

impl ErasedHandlers<'static> for NoHandlers {
    fn call(self: Arc<Self>, _: Attempt) -> BoxFuture<'static, AttemptResult> {
        Box::pin(std::future::pending())
    }

    fn call_method(self: Arc<Self>, attempt: Attempt) -> BoxFuture<'static, AttemptResult> {
        self.call(attempt)
    }

    fn to_static(self: Arc<Self>) -> Option<Arc<dyn ErasedHandlers<'static>>> {
        Some(self)
    }
}
