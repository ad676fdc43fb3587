//! What a page costs among a million executions, beside its cost among a thousand.

use std::path::Path;
use std::time::{Duration, SystemTime};

use asl_durable::{Client, ExecutionStatus, Filter, HistoryFilter, Launch, Store};
use asl_runtime::Value;
use cpu_time::ProcessTime;
use rusqlite::Connection;

use crate::rate::chain;
use crate::{Echo, Result, order, share, week, wide};

const SIZES: [u32; 2] = [1000, 1_000_000];

/// A page may cost this many times as much in the larger file, whose indexes are deeper.
const MOST_GROWTH: f64 = 2.0;

/// Copies the first execution of `chain`, one a millisecond. Only the oldest thousand have anything
/// that a filter singles out, so a list that scans would have to pass all the others.
const COPY: &str = "WITH RECURSIVE copy (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy LIMIT ?)
    INSERT INTO executions (id, definition, root, status, state, started, ended, started_by, ending, launch)
    SELECT 'chain.copy-' || n, definition, root,
        iif(n <= 1000 AND n % 5 = 0, 'FAILED', status), iif(n <= 1000 AND n % 5 = 0, 'B', NULL),
        started + n, ended + n, iif(n <= 1000 AND n % 5 = 1, key, NULL), ending, launch
    FROM copy, executions WHERE id = 'chain.0'";

pub async fn run(folder: &Path) -> Result {
    let mut costs = Vec::new();
    for size in SIZES {
        let folder = tempfile::tempdir_in(folder)?;
        let path = folder.path().join("pages.db");
        fill(&path, size).await?;
        let client = Client::open_read_only(&path).await?;
        costs.push(pages(&client).await?);
        let counts = cost(async || Ok(client.counts().await.map(drop)?)).await?;
        println!("counts among {size}: {counts:.2?}");
    }
    let mut worst: f64 = 0.0;
    for ((name, small), (_, large)) in costs[0].iter().zip(&costs[1]) {
        let ratio = large.div_duration_f64(*small);
        println!(
            "a page of 100 {name}: {small:.2?} and {large:.2?} among {SIZES:?}, {ratio:.1} times as much"
        );
        worst = worst.max(ratio);
    }
    history(&folder.join("history.db")).await?;
    if worst > MOST_GROWTH {
        return Err(format!("the cost of a page grew more than {MOST_GROWTH} times").into());
    }
    Ok(())
}

async fn fill(path: &Path, size: u32) -> Result {
    let (chain, week) = (chain::Workflow::with_handler(Echo), week::Workflow::new(()));
    let store = Store::builder(path)
        .serve(&chain)
        .serve(&week)
        .open()
        .await?;
    let starter = store.clone();
    share(100, 200, move |number| {
        let launch = Launch::new(&week, number.to_string(), order(number));
        let store = starter.clone();
        async move { Ok(store.start(launch).await.map(drop)?) }
    })
    .await?;
    let first = store.start(Launch::new(&chain, "0", order(0))).await?;
    first.result().await?;
    store.shutdown(Duration::ZERO).await;
    Connection::open(path)?.execute(COPY, [size])?;
    Ok(())
}

async fn pages(client: &Client) -> Result<Vec<(&'static str, Duration)>> {
    let all = || Filter::default().without_payloads();
    let parked = client.describe("week.0").await?;
    let early: SystemTime = client.describe("chain.copy-500").await?.started;
    let deep = client.list(all().until(early)).await?.next;
    let mut costs = Vec::new();
    for (name, filter) in [
        ("with no filter", all()),
        ("in AWS's order", all().by_last_change()),
        ("by workflow", all().workflow("week")),
        ("by fingerprint", all().fingerprint(parked.fingerprint)),
        ("by status", all().status(ExecutionStatus::Failed)),
        (
            "by status in AWS's order",
            all().status(ExecutionStatus::Running).by_last_change(),
        ),
        ("by state", all().state("B")),
        ("by time", all().until(early)),
        ("by parent", all().parent("chain.0")),
        (
            "from a cursor near the end",
            all().cursor(deep.ok_or("no cursor")?),
        ),
    ] {
        let page = async || {
            assert_eq!(client.list(filter.clone()).await?.executions.len(), 100);
            Ok(())
        };
        costs.push((name, cost(page).await?));
    }
    Ok(costs)
}

/// A Map of 3,572 items has about 25,000 events.
async fn history(path: &Path) -> Result {
    let workflow = wide::Workflow::with_handler(Echo);
    let store = Store::builder(path).serve(&workflow).open().await?;
    let launch = Launch::new(&workflow, "a", (0..3572).map(Value::from).collect());
    store.start(launch).await?.result().await?;
    let (client, page) = (store.client(), HistoryFilter::default);
    let events = client.describe("wide.a").await?.last_event;
    for (name, filter) in [
        ("the first 100", page()),
        ("100 in the middle", page().after(events / 2)),
        ("the last 100", page().newest_first()),
        ("all", page().limit(usize::MAX)),
    ] {
        let read = async || Ok(client.history("wide.a", filter.clone()).await.map(drop)?);
        println!("{name} of {events} events: {:.2?}", cost(read).await?);
    }
    Ok(())
}

/// The CPU time that `work` takes. One run is too short for that clock, so this is a mean.
async fn cost(work: impl AsyncFn() -> Result) -> Result<Duration> {
    work().await?;
    let (began, mut runs) = (ProcessTime::now(), 0);
    while began.elapsed() < Duration::from_millis(100) {
        work().await?;
        runs += 1;
    }
    Ok(began.elapsed() / runs)
}
