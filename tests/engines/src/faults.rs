//! Runs random machines through a faulty proxy, while their workers are killed and replaced.
//!
//! `ASL_EXECUTIONS` says how many to run, and `ASL_FAULT_SEED` chooses the inputs, the faults and
//! the kills. Which call meets which fault also depends on timing. On a busy machine, raise
//! `ASL_WORKER_TIMEOUT`, in seconds.

use std::cell::Cell;
use std::time::Duration;

use asl_durable::engine::Ending;
use asl_durable::{Engine, Error, Launch};
use asl_runtime::Value;
use futures_util::{StreamExt, stream};
use tokio::process::Command;
use tokio::time::timeout;

use crate::machines::{self, RandomMachine};
use crate::proxy::Proxy;

const WORKERS: usize = 2;
const EXECUTIONS_AT_ONCE: usize = 24;
/// An execution that takes longer counts as wedged.
const PATIENCE: Duration = Duration::from_mins(10);

/// The seed of this run.
pub fn seed() -> u64 {
    setting("ASL_FAULT_SEED", 1)
}

/// For the engines of the test and of its workers.
pub fn worker_timeout() -> Duration {
    Duration::from_secs(setting("ASL_WORKER_TIMEOUT", 5))
}

/// Panics unless every execution ends as it does on the embedded engine, and no worker exits.
/// `engine`, and the processes that `worker` starts, reach the server through `proxy`.
pub async fn run(engine: &impl Engine, proxy: &Proxy, worker: &mut Command) {
    let (machines, count) = (machines::all(), setting("ASL_EXECUTIONS", 24));
    let comparisons = (0..count)
        .zip(machines.iter().cycle())
        .map(|(number, machine)| compare(engine, machine, format!("{}-{number}", seed())));
    let comparisons = stream::iter(comparisons).buffer_unordered(EXECUTIONS_AT_ONCE);
    let kills = Cell::new(0);
    let results: Vec<_> = tokio::select! {
        results = comparisons.collect() => results,
        () = kill_and_replace(worker, proxy, &kills) => unreachable!(),
    };
    let failed = results
        .iter()
        .filter(|&result| result == &Ok(false))
        .count();
    let (counts, kills) = (proxy.counts(), kills.get());
    println!("{count} executions ({failed} meant to fail), {kills} kills, calls: {counts:?}");
    let differences: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(kills > 0 && counts.len() == 6, "some fault never happened");
}

/// Gives whether the execution succeeded, or how it differs from the embedded one.
async fn compare(
    engine: &impl Engine,
    machine: &RandomMachine,
    name: String,
) -> Result<bool, String> {
    let (definition, input) = (machine.workflow.definition(), Value::from(&*name));
    let launch = Launch::erased(definition, name.clone(), input.clone());
    let remote = async {
        match engine.start(launch).await?.result().await {
            Err(Error::Execution(error)) => Ok(Err(error)),
            result => result.map(Ok),
        }
    };
    let (expected, actual) = tokio::join!((machine.run_embedded)(input), timeout(PATIENCE, remote));
    match actual {
        Ok(Ok(actual)) if comparable(&actual) == comparable(&expected) => Ok(expected.is_ok()),
        actual => Err(format!(
            "{}.{name} gave {actual:?}, not {expected:?}: {}",
            definition.name, machine.definition
        )),
    }
}

/// Leaves out the state that failed, since branches race to fail first.
fn comparable(ending: &Ending) -> Result<&Value, impl PartialEq> {
    let error = ending.as_ref();
    error.map_err(|error| (error.status(), error.name(), error.cause()))
}

/// Counts calls between kills, not time, so that workers get as far on a slow machine.
async fn kill_and_replace(worker: &mut Command, proxy: &Proxy, kills: &Cell<u32>) {
    let mut rng = fastrand::Rng::with_seed(seed());
    worker.kill_on_drop(true);
    let mut workers = [(); WORKERS].map(|()| worker.spawn().unwrap());
    loop {
        let exits = workers.iter_mut().map(|worker| Box::pin(worker.wait()));
        tokio::select! {
            () = proxy.await_calls(rng.u32(100..400)) => {}
            (status, ..) = futures_util::future::select_all(exits) => panic!("a worker exited: {status:?}"),
        }
        let victim = &mut workers[rng.usize(..WORKERS)];
        victim.kill().await.unwrap();
        *victim = worker.spawn().unwrap();
        kills.set(kills.get() + 1);
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}
