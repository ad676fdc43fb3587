//! The store's rate beside plain SQLite, its use of memory and disk, and what pages and replays cost.
//! Arguments choose among the parts, which `main` names.

mod growth;
mod pages;
mod rate;
mod sizes;

use std::collections::VecDeque;
use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use asl_durable::engine::{
    Completion, Decider, Decision, Policy, Record, Registry, Size, Stored, TaskResult,
};
use asl_durable::{Launch, Store};
use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};
use tokio::task::JoinSet;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

asl! {
    pub mod week = { "StartAt": "Sleep", "States": { "Sleep": { "Type": "Wait", "Seconds": 604800, "End": true } } };
}

asl! {
    pub mod wide = { "StartAt": "Each", "States": { "Each": {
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
    let mut parts: Vec<_> = std::env::args()
        .skip(1)
        .filter(|it| !it.starts_with('-'))
        .collect();
    if parts.is_empty() {
        // The first measures the peak memory of the process.
        parts = [
            "parked", "rate-1", "rate-16", "rate-256", "sizes", "pages", "replay", "growth",
        ]
        .map(String::from)
        .into();
    }
    for part in parts {
        match part.as_str() {
            "parked" => parked(&folder.path().join("parked.db"), 100_000).await?,
            "rate-1" => rate::run(folder.path(), 1, 500).await?,
            "rate-16" => rate::run(folder.path(), 16, 4000).await?,
            "rate-256" => rate::run(folder.path(), 256, 16_384).await?,
            "sizes" => sizes::run(folder.path()).await?,
            "pages" => pages::run(folder.path()).await?,
            "replay" => [1000, 10_000, 100_000].into_iter().try_for_each(replay)?,
            "growth" => growth::run(folder.path()).await?,
            _ => return Err(format!("there is no part `{part}`").into()),
        }
    }
    Ok(())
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
