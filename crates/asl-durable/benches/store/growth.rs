//! Ten times the work may take twelve times the CPU time, and no more. Time spent waiting for
//! the disk is left out, since it varies more than that.

use std::path::Path;
use std::time::Duration;

use asl_durable::{Filter, Launch, Store};
use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};
use cpu_time::ProcessTime;
use tokio::sync::mpsc;

use crate::{Result, share, week};

const MOST_GROWTH: f64 = 12.0;

asl! {
    mod poll = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "MaxConcurrency": 1000000, "End": true,
        "ItemProcessor": { "StartAt": "Ask", "States": { "Ask": { "Type": "Task", "Resource": "ask.waitForTaskToken", "End": true } } }
    } } };
}

asl! {
    mod family = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "MaxConcurrency": 1000000, "End": true,
        "ItemProcessor": { "StartAt": "Child", "States": { "Child": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync",
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:week" }, "End": true
        } } }
    } } };
    workflow week = week;
}

struct Pollster(mpsc::UnboundedSender<String>);

impl Handler for Pollster {
    async fn call(&self, _: Value, cx: TaskContext<'_>) -> std::result::Result<Value, TaskError> {
        cx.defer_to_callback();
        _ = self.0.send(cx.task_token().unwrap_or_default().to_owned());
        Ok(Value::NULL)
    }
}

pub async fn run(folder: &Path) -> Result {
    let ratios = [
        compare(folder, "tokens answered by another process", 300, answer).await?,
        compare(
            folder,
            "children stopped without their definition",
            1000,
            stop,
        )
        .await?,
        compare(
            folder,
            "bytes in each input of a page",
            5000,
            async |path, bytes| list(path, bytes, Filter::default()).await,
        )
        .await?,
        compare(
            folder,
            "the same, listed without payloads",
            5000,
            async |path, bytes| list(path, bytes, Filter::default().without_payloads()).await,
        )
        .await?,
    ];
    if ratios.iter().any(|&ratio| ratio > MOST_GROWTH) {
        return Err(format!("a cost grew more than {MOST_GROWTH} times").into());
    }
    Ok(())
}

/// How much longer a case takes at ten times `size`, going by the best of three runs of each.
async fn compare(
    folder: &Path,
    name: &str,
    size: usize,
    case: impl AsyncFn(&Path, usize) -> Result<Duration>,
) -> Result<f64> {
    let (sizes, mut best) = ([size, size * 10], [Duration::MAX; 2]);
    for index in [0, 1].repeat(3) {
        let folder = tempfile::tempdir_in(folder)?;
        let time = case(&folder.path().join("growth.db"), sizes[index]).await?;
        best[index] = best[index].min(time);
    }
    let ratio = best[1].div_duration_f64(best[0]);
    println!("{name}: {sizes:?} take {best:.2?}, {ratio:.1} times as long");
    Ok(ratio)
}

async fn answer(path: &Path, width: usize) -> Result<Duration> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let [first, second] =
        [sender.clone(), sender].map(|it| poll::Workflow::with_handler(Pollster(it)));
    let holder = Store::builder(path).serve(&first).open().await?;
    let items = (0..width).map(Value::from).collect();
    let execution = holder.start(Launch::new(&first, "a", items)).await?;
    let other = Store::builder(path).serve(&second).open().await?;
    let mut tokens = Vec::new();
    while tokens.len() < width {
        receiver.recv_many(&mut tokens, width).await;
    }
    let began = ProcessTime::now();
    for token in &tokens {
        second.callbacks().succeed(token, 1).await?;
    }
    execution.result().await?;
    let elapsed = began.elapsed();
    other.shutdown(Duration::ZERO).await;
    holder.shutdown(Duration::ZERO).await;
    Ok(elapsed)
}

async fn stop(path: &Path, width: usize) -> Result<Duration> {
    let workflow = family::Workflow::new(());
    let store = Store::builder(path).serve(&workflow).open().await?;
    let items = (0..width).map(Value::from).collect();
    store.start(Launch::new(&workflow, "a", items)).await?;
    let children = Filter::default().workflow("week").limit(width);
    while store.list(children.clone().without_payloads()).await?.len() < width {}
    store.shutdown(Duration::ZERO).await;

    let store = Store::builder(path).open().await?;
    let began = ProcessTime::now();
    store.handle_by_id("family.a").stop("Unwanted", "").await?;
    let elapsed = began.elapsed();
    store.shutdown(Duration::ZERO).await;
    Ok(elapsed)
}

async fn list(path: &Path, bytes: usize, filter: Filter) -> Result<Duration> {
    let workflow = week::Workflow::new(());
    let store = Store::builder(path).serve(&workflow).open().await?;
    let (starter, input) = (store.clone(), Value::from("x".repeat(bytes)));
    share(10, 100, move |number| {
        let launch = Launch::new(&workflow, number.to_string(), input.clone());
        let store = starter.clone();
        async move { Ok(store.start(launch).await.map(drop)?) }
    })
    .await?;
    let began = ProcessTime::now();
    for _ in 0..3 {
        assert_eq!(store.list(filter.clone()).await?.len(), 100);
    }
    let elapsed = began.elapsed() / 3;
    store.shutdown(Duration::ZERO).await;
    Ok(elapsed)
}
