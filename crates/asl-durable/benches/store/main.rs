//! The store's rate beside bare SQLite, the memory of parked executions, the cost of a replay, and
//! how costs grow. With the argument `growth` it measures only the last.

mod growth;

use std::collections::VecDeque;
use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use asl_durable::engine::{
    Completion, Decider, Decision, Policy, Record, Registry, Size, Stored, TaskResult,
};
use asl_durable::{Launch, Store};
use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};
use rusqlite::Connection;
use tokio::task::JoinSet;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

asl! {
    mod chain = { "StartAt": "A", "States": {
        "A": { "Type": "Task", "Resource": "work", "Next": "B" },
        "B": { "Type": "Task", "Resource": "work", "Next": "C" },
        "C": { "Type": "Task", "Resource": "work", "End": true }
    } };
}

asl! {
    pub mod week = { "StartAt": "Sleep", "States": { "Sleep": { "Type": "Wait", "Seconds": 604800, "End": true } } };
}

asl! {
    mod wide = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "ItemProcessor": { "StartAt": "Item", "States": { "Item": { "Type": "Task", "Resource": "work", "End": true } } }
    } } };
}

struct Echo;

impl Handler for Echo {
    async fn call(
        &self,
        input: Value,
        _: TaskContext<'_>,
    ) -> std::result::Result<Value, TaskError> {
        Ok(input)
    }
}

#[tokio::main]
async fn main() -> Result {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    if !std::env::args().any(|argument| argument == "growth") {
        // First, since the peak of the process is what is measured.
        parked(&folder.path().join("parked.db"), 100_000).await?;
        for (clients, executions) in [(1, 500), (16, 4000), (256, 16_384)] {
            rate(folder.path(), clients, executions).await?;
        }
        [1000, 10_000, 100_000].into_iter().try_for_each(replay)?;
    }
    growth::run(folder.path()).await
}

fn order(number: usize) -> Value {
    Value::from_iter([
        ("id", number.into()),
        ("customer", "customer@example.com".into()),
        ("cents", 12_900.into()),
    ])
}

/// Runs `job` for each number below `count`, `clients` at a time.
async fn share<F>(
    clients: usize,
    count: usize,
    job: impl Fn(usize) -> F + Clone + Send + 'static,
) -> Result
where
    F: Future<Output = Result> + Send,
{
    let mut tasks = JoinSet::new();
    for client in 0..clients {
        let job = job.clone();
        tasks.spawn(async move {
            for number in (client..count).step_by(clients) {
                job(number).await?;
            }
            Ok(())
        });
    }
    tasks.join_all().await.into_iter().collect()
}

async fn parked(path: &Path, count: usize) -> Result {
    let workflow = week::Workflow::new(());
    let store = Store::builder(path).serve(&workflow).open().await?;
    share(256, count, {
        let store = store.clone();
        move |number| {
            let (store, launch) = (
                store.clone(),
                Launch::new(&workflow, number.to_string(), order(number)),
            );
            async move { Ok(store.start(launch).await.map(drop)?) }
        }
    })
    .await?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    store.shutdown(Duration::ZERO).await;
    println!(
        "{count} parked executions: peak memory {}, file {} MB",
        peak.map_or("unknown", str::trim),
        path.metadata()?.len() / 1_000_000
    );
    Ok(())
}

async fn rate(folder: &Path, clients: usize, executions: usize) -> Result {
    let (path, workflow) = (
        folder.join(format!("rate-{clients}.db")),
        chain::Workflow::with_handler(Echo),
    );
    let store = Store::builder(&path).serve(&workflow).open().await?;
    let began = Instant::now();
    share(clients, executions, {
        let store = store.clone();
        move |number| {
            let (store, launch) = (
                store.clone(),
                Launch::new(&workflow, number.to_string(), order(number)),
            );
            async move { Ok(store.start(launch).await?.result().await.map(drop)?) }
        }
    })
    .await?;
    let elapsed = began.elapsed();
    let (rows, commits) = store.writes().await?;
    store.shutdown(Duration::ZERO).await;

    let log = bare(&path, "log", rows, commits, |_| 0)?;
    let (width, length) = (clients as u64, rows / executions as u64);
    let owner = |row| row / (width * length) * width + row % width;
    let keyed = bare(&path, "keyed", rows, commits, owner)?;
    println!(
        "{clients} clients: {:.0} executions/s, {rows} rows in {commits} commits; \
         {:.2} of the rate of one log, {:.2} of rows kept by execution",
        f64::from(u32::try_from(executions)?) / elapsed.as_secs_f64(),
        log.div_duration_f64(elapsed),
        keyed.div_duration_f64(elapsed)
    );
    Ok(())
}

/// How long it takes to add as many rows, with the store's own events as their text, to one table
/// in as many commits. They are kept in the order of their `owner`.
fn bare(
    store: &Path,
    name: &str,
    rows: u64,
    commits: u64,
    owner: impl Fn(u64) -> u64,
) -> Result<Duration> {
    let texts: Vec<String> = Connection::open(store)?
        .prepare("SELECT event FROM events LIMIT 1000")?
        .query_map([], |row| row.get(0))?
        .collect::<rusqlite::Result<_>>()?;
    let file = Connection::open(store.with_extension(name))?;
    file.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT)",
    )?;
    let mut insert = file.prepare("INSERT INTO rows VALUES (?, ?)")?;
    let (mut texts, began) = (texts.iter().cycle(), Instant::now());
    for commit in 0..commits {
        file.execute_batch("BEGIN IMMEDIATE")?;
        for row in rows * commit / commits..rows * (commit + 1) / commits {
            insert.execute(((owner(row) << 32 | row).cast_signed(), texts.next()))?;
        }
        file.execute_batch("COMMIT")?;
    }
    Ok(began.elapsed())
}

fn replay(width: u32) -> Result {
    let mut registry = Registry::default();
    registry.add(&wide::Workflow::with_handler(Echo));
    let unlimited = Size {
        entries: usize::MAX,
        bytes: usize::MAX,
    };
    let policy = Policy {
        fail_at: unlimited,
        open: usize::MAX,
        keeps_history: true,
        ..Policy::default()
    };
    let pin = registry.current("wide").ok_or("not served")?;
    let record = Record::new(
        pin,
        "run".into(),
        (0..width).map(Value::from).collect(),
        "seed".into(),
        policy,
    );

    let (mut decider, first) = Decider::start(&registry, record.clone(), 0)?;
    let (mut decisions, mut history) = (VecDeque::from(first.decisions), Vec::new());
    while let Some(decision) = decisions.pop_front() {
        if let Decision::ScheduleTask(id, request) = decision {
            let completion = Completion::Task(id, TaskResult::Succeeded(request.input().clone()));
            history.push(completion.encode());
            decisions.extend(decider.feed(completion, 0).decisions);
        }
    }
    let mut best = Duration::MAX;
    for _ in 0..5 {
        let began = Instant::now();
        let (mut decider, _) = Decider::start(&registry, record.clone(), 0)?;
        for text in &history {
            decider.feed(Completion::decode(text)?, 0);
        }
        best = best.min(began.elapsed());
        assert!(decider.has_ended());
    }
    println!(
        "replay of a Map of {width}: {best:.2?}, {:.2?} an item",
        best / width
    );
    Ok(())
}
