//! Runs a case with `#[asl(typed)]`, and compares the typed code with the driver.
//!
//! The typed code has no history and needs a `Tasks`, whose methods see only the inside of an
//! envelope. So it is compared with a run of the driver on the same `Tasks`, and what is reported for
//! checking against AWS is the embedded engine's run of the same module.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use asl_runtime::{
    Event, ExecutionError, HandledBy, Handler, Objects, Run, TaskContext, TaskError, TypedMachine,
    Value, Workflow,
};
use tokio::time::{Instant, advance, timeout};

use crate::bind::Bind;
use crate::case::{self, Case, Result};
use crate::embedded::{self, on_virtual_clock};
use crate::replay::Replay;
use crate::report::{self, Report};

/// Nobody answers a task token here, and this is longer than AWS waits for one.
const PATIENCE: Duration = Duration::from_hours(24 * 400);

/// A virtual clock stands still during a loop with no effect in it. This many polls count as a second.
const POLLS_PER_SECOND: u32 = 500;

/// Starts a case's execution. The function that it gives says whether that stayed in the typed code.
pub type Launch = fn(Forward, Setup) -> (Run<'static, Value>, Box<dyn Fn() -> bool>);

pub struct Setup {
    input: Value,
    context: Vec<(String, Value)>,
    time: SystemTime,
    objects: Objects,
    on_driver: bool,
}

/// The `Tasks` of every case, which notes each call.
#[derive(Clone)]
pub struct Forward {
    replay: Replay,
    calls: Arc<Mutex<Vec<String>>>,
}

/// All that can be seen of an execution without an observer.
#[derive(Debug, PartialEq)]
struct Trace {
    result: String,
    calls: Vec<String>,
    elapsed: Duration,
}

#[allow(dead_code, reason = "the cases may not be typed")]
impl Forward {
    pub async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let call = format!("{} {} {input}", cx.idempotency_key(), cx.attempt());
        // Tokens are random, whatever the seed.
        let call = cx
            .task_token()
            .map_or(call.clone(), |token| call.replace(token, "TOKEN"));
        self.calls.lock().unwrap().push(call);
        if !cx.resource().contains("lambda:invoke") {
            return self.replay.call(input, cx).await;
        }
        let envelope = self.replay.answer(cx.state(), |recorded| {
            let payload = recorded.get("Payload").unwrap_or(recorded);
            crate::replay::matches(payload, &input)
        });
        Ok(envelope.await?["Payload"].clone())
    }
}

#[allow(dead_code, reason = "the cases may not be typed")]
pub fn launch<M>(tasks: Forward, setup: Setup) -> (Run<'static, Value>, Box<dyn Fn() -> bool>)
where
    M: TypedMachine + HandledBy<Forward, Input = Value, Output = Value, Data = ()>,
{
    let builder = Workflow::<M, _>::builder(tasks).objects(setup.objects);
    let workflow = builder.build().expect("placeholders are off");
    let mut execution = workflow
        .execution()
        .name("run")
        .seed(1)
        .start_time(setup.time);
    if setup.on_driver {
        execution = execution.observer(|_: &Event| {});
    }
    for (key, value) in setup.context {
        execution = execution.context(&key, value);
    }
    let stayed_typed = move || workflow.untyped_states().is_empty();
    (execution.run(setup.input), Box::new(stayed_typed))
}

pub fn run_all(runs: &[(Bind, &Case, &case::Run)], launches: &[Launch]) -> Result<Vec<Report>> {
    if launches.len() != runs.len() {
        return Err("the cases were compiled without ASL_TYPED".into());
    }
    let (mut reports, mut stayed) = (Vec::new(), 0);
    for (&(bind, case, run), &launch) in runs.iter().zip(launches) {
        let time = run.start_time()?.unwrap_or_else(SystemTime::now);
        let (typed, stayed_typed) = trace(launch, case, run, time, false)?;
        let (driver, _) = trace(launch, case, run, time, true)?;
        stayed += usize::from(stayed_typed);
        reports.push(if typed == driver {
            embedded::run(bind, case, run)?
        } else {
            report::without_running("TYPED_DIFFERS", &format!("{typed:?}, not {driver:?}"))
        });
    }
    println!("{stayed} of {} runs never left the typed code", runs.len());
    Ok(reports)
}

fn trace(
    launch: Launch,
    case: &Case,
    run: &case::Run,
    time: SystemTime,
    on_driver: bool,
) -> Result<(Trace, bool)> {
    on_virtual_clock(async {
        let tasks = Forward {
            replay: Replay::new(run),
            calls: Arc::default(),
        };
        let setup = Setup {
            input: run.input.clone(),
            context: run.context.clone().into_iter().collect(),
            time,
            objects: run.objects(case).await?,
            on_driver,
        };
        let (began, (execution, stayed_typed)) = (Instant::now(), launch(tasks.clone(), setup));
        let result = timeout(PATIENCE, pace(execution)).await;
        let trace = Trace {
            result: format!("{result:?}"),
            calls: tasks.calls.lock().unwrap().clone(),
            elapsed: began.elapsed(),
        };
        Ok((trace, stayed_typed()))
    })
}

/// Awaits an execution, and moves the clock on while that is busy.
async fn pace(mut execution: Run<'static, Value>) -> Result<Value, ExecutionError> {
    loop {
        let (mut polls, since) = (0, Instant::now());
        let result = poll_fn(|cx| {
            polls += 1;
            if polls > POLLS_PER_SECOND {
                return None.into();
            }
            std::pin::Pin::new(&mut execution).poll(cx).map(Some)
        });
        if let Some(result) = result.await {
            return result;
        }
        if since.elapsed().is_zero() {
            advance(Duration::from_secs(1)).await;
        }
    }
}
