//! Runs cases on a server: in real time, and so many at once.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use asl_durable::engine::ErasedWorkflow;
use asl_durable::{Error, Launch};
use asl_runtime::value::to_value;
use asl_runtime::{Event, History, Observer, Value};
use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

use crate::bind::Bind;
use crate::case::Result;
use crate::case::{Case, Run};
use crate::embedded;
use crate::replay::Replay;
use crate::report::{self, Report};

/// A run that takes longer on the virtual clock is skipped.
const LONGEST_SECONDS: f64 = 15.0;
/// More would keep a small machine so busy that the cases' own timeouts fire.
const RUNS_AT_ONCE: usize = 24;
const PATIENCE: Duration = Duration::from_mins(2);

/// Runs that can share a worker. A workflow has one set of handlers, so no two are of one case.
pub struct Round<'a> {
    /// A name for its task queue.
    pub queue: String,
    /// The observer that the worker needs.
    pub histories: Histories,
    jobs: Vec<Job<'a>>,
    room: Arc<Semaphore>,
}

struct Job<'a> {
    /// Its place among the reports, and the name of its execution.
    number: usize,
    case: &'a Case,
    run: &'a Run,
    replay: Replay,
    workflow: ErasedWorkflow,
}

/// Events by execution and id, since a server may have a step decided twice.
#[derive(Clone, Default)]
pub struct Histories(Arc<Mutex<HashMap<String, BTreeMap<u64, Event>>>>);

/// What a run needs and a server lacks. As an [`Error::Engine`], it has the run skipped.
#[derive(Debug)]
pub struct Unsupported(pub String);

/// Reports, each with its place.
pub type Reports = Vec<(usize, Report)>;

/// Gives a report for each of `runs`. `serve` sets up a worker for a round, and runs that.
pub fn run_all(
    runs: &[(Bind, &Case, &Run)],
    runs_per_round: usize,
    serve: &impl AsyncFn(&Round<'_>) -> Result<Reports>,
) -> Result<Vec<Report>> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let room = Arc::new(Semaphore::new(RUNS_AT_ONCE));
    let (mut reports, mut rounds) = (BTreeMap::new(), Vec::<Round>::new());
    for (number, &(bind, case, run)) in runs.iter().enumerate() {
        if let Some(reason) = reason_to_skip(bind, case, run)? {
            reports.insert(number, report::without_running("SKIPPED", &reason));
            continue;
        }
        let replay = Replay::new(run);
        let workflow = bind(replay.clone(), runtime.block_on(run.objects(case))?).detach();
        let job = Job {
            number,
            case,
            run,
            replay,
            workflow,
        };
        let is_free = |round: &&mut Round| {
            round.jobs.len() < runs_per_round
                && !round.jobs.iter().any(|job| std::ptr::eq(job.case, case))
        };
        match rounds.iter_mut().find(is_free) {
            Some(round) => round.jobs.push(job),
            None => rounds.push(Round {
                queue: format!("cases-{}", rounds.len()),
                histories: Histories::default(),
                jobs: vec![job],
                room: room.clone(),
            }),
        }
    }
    let served = runtime.block_on(try_join_all(rounds.iter().map(|round| serve(round))))?;
    reports.extend(served.into_iter().flatten());
    Ok(reports.into_values().collect())
}

impl Round<'_> {
    pub fn workflows(&self) -> impl Iterator<Item = ErasedWorkflow> {
        self.jobs.iter().map(|job| job.workflow.clone())
    }

    /// `execute` starts an execution, and waits for its result.
    pub async fn run(
        &self,
        execute: impl AsyncFn(Launch<Value>) -> std::result::Result<Value, Error>,
    ) -> Result<Reports> {
        try_join_all(self.jobs.iter().map(async |job| {
            let _place = self.room.acquire().await?;
            let (name, began) = (format!("run-{}", job.number), Instant::now());
            let launch = job.run.launch(&job.workflow, &name);
            let result = match tokio::time::timeout(PATIENCE, execute(launch)).await {
                Ok(Ok(output)) => Ok(output),
                Ok(Err(Error::Execution(error))) => Err(error),
                Ok(Err(Error::Engine(gap))) if gap.is::<Unsupported>() => {
                    return Ok((
                        job.number,
                        report::without_running("SKIPPED", &gap.to_string()),
                    ));
                }
                Ok(Err(error)) => {
                    return Ok((
                        job.number,
                        report::without_running("ENGINE_ERROR", &error.to_string()),
                    ));
                }
                Err(_) => {
                    return Ok((
                        job.number,
                        report::without_running("STUCK", "it did not end"),
                    ));
                }
            };
            let history = to_value(&self.histories.take(&name))?;
            let events = history["events"].as_array().unwrap_or_default();
            Ok((
                job.number,
                report::of_run(job.case, &job.replay, result, events, began.elapsed()),
            ))
        }))
        .await
    }
}

impl std::fmt::Display for Unsupported {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

impl Histories {
    fn take(&self, execution: &str) -> History {
        let history = History::new();
        let events = self.0.lock().unwrap().remove(execution).unwrap_or_default();
        for event in events.values() {
            history.event(event);
        }
        history
    }
}

impl Observer for Histories {
    fn event(&self, event: &Event) {
        let mut histories = self.0.lock().unwrap();
        let events = histories
            .entry(event.execution_name().to_owned())
            .or_default();
        // What followed it came from a step that did not count.
        _ = events.split_off(&event.id());
        events.insert(event.id(), event.clone());
    }
}

fn reason_to_skip(bind: Bind, case: &Case, run: &Run) -> Result<Option<String>> {
    if run.start_time()?.is_some() {
        return Ok(Some("it sets the clock".to_owned()));
    }
    let rehearsal: Value = embedded::run(bind, case, run)?.into_iter().collect();
    let too_long = rehearsal["elapsed"]
        .as_f64()
        .filter(|&seconds| seconds > LONGEST_SECONDS);
    Ok(too_long.map(|seconds| format!("it takes {seconds} s")))
}
