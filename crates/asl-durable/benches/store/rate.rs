//! Executions of three Tasks a second, beside the most that SQLite allows.

use std::path::Path;
use std::time::{Duration, Instant};

use asl_durable::{Launch, Store};
use asl_runtime::asl;
use cpu_time::ProcessTime;
use rusqlite::Connection;

use crate::{Echo, Result, order, share};

/// The store and the baseline take turns this often, since the time of a sync drifts.
const ROUNDS: usize = 5;

asl! {
    pub mod chain = { "StartAt": "A", "States": {
        "A": { "Type": "Task", "Resource": "work", "Next": "B" },
        "B": { "Type": "Task", "Resource": "work", "Next": "C" },
        "C": { "Type": "Task", "Resource": "work", "End": true }
    } };
}

pub async fn run(folder: &Path, clients: usize, executions: usize) -> Result {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let folder = tempfile::tempdir_in(folder)?;
        let cpu = ProcessTime::now();
        let ours = store(&folder.path().join("store.db"), clients, executions).await?;
        let cpu = cpu.elapsed();
        let plain = baseline(&folder.path().join("plain.db"), clients, executions)?;
        rounds.push((plain.div_duration_f64(ours), ours, plain, cpu));
    }
    rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (ratio, ours, plain, cpu) = rounds[ROUNDS / 2];
    let count = u32::try_from(executions)?;
    let rate = |time: Duration| f64::from(count) / time.as_secs_f64();
    println!(
        "{clients} clients: {:.0} executions/s, plain rusqlite {:.0}/s: {:.0}% ({:.0}% to {:.0}%), {:.0?} of CPU each",
        rate(ours),
        rate(plain),
        100.0 * ratio,
        100.0 * rounds[0].0,
        100.0 * rounds[ROUNDS - 1].0,
        cpu / count,
    );
    Ok(())
}

/// Each client starts an execution, waits for its result and starts the next.
async fn store(path: &Path, clients: usize, executions: usize) -> Result<Duration> {
    let workflow = chain::Workflow::with_handler(Echo);
    let store = Store::builder(path).serve(&workflow).open().await?;
    let began = Instant::now();
    share(clients, executions, {
        let store = store.clone();
        move |number| {
            let launch = Launch::new(&workflow, number.to_string(), order(number));
            let store = store.clone();
            async move { Ok(store.start(launch).await?.result().await.map(drop)?) }
        }
    })
    .await?;
    let elapsed = began.elapsed();
    store.shutdown(Duration::ZERO).await;
    Ok(elapsed)
}

/// One row for the start and one for each Task, with the store's settings for syncing. All clients
/// share each commit, and nothing passes between threads.
fn baseline(path: &Path, clients: usize, executions: usize) -> Result<Duration> {
    let file = Connection::open(path)?;
    file.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         CREATE TABLE steps (execution INTEGER, step INTEGER, data TEXT)",
    )?;
    let mut insert = file.prepare("INSERT INTO steps VALUES (?, ?, ?)")?;
    let began = Instant::now();
    for first in (0..executions).step_by(clients) {
        for step in 0..4 {
            file.execute_batch("BEGIN IMMEDIATE")?;
            for number in first..executions.min(first + clients) {
                insert.execute((i64::try_from(number)?, step, order(number).to_string()))?;
            }
            file.execute_batch("COMMIT")?;
        }
    }
    Ok(began.elapsed())
}
