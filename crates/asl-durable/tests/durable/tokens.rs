//! Task tokens: their heartbeat clock, and answers from a process that does not run the execution.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use asl_durable::{Launch, Store};
use asl_runtime::{CallbackError, TaskContext, TaskError, Value, asl};
use serde::{Deserialize, Deserializer, Serialize};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::json;
use crate::store::{Site, failure, settle};

asl! {
    mod invoke = { "StartAt": "Ask", "States": { "Ask": {
        "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
        "Parameters": { "FunctionName": "ask", "Payload": { "token.$": "$$.Task.Token" } },
        "HeartbeatSeconds": 10, "End": true
    } } };
}

struct SlowFunction;

impl invoke::Tasks for SlowFunction {
    async fn ask_with_token(&self, _: Value, _: TaskContext<'_>) -> Result<(), TaskError> {
        sleep(Duration::from_secs(25)).await;
        Ok(())
    }
}

asl! {
    mod poll = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "ItemProcessor": { "StartAt": "Ask", "States": { "Ask": {
            "Type": "Task", "Resource": "ask.waitForTaskToken", "TimeoutSeconds": 1000, "End": true
        } } }
    } } };
    fn ask_with_token(bool) -> Vote;
}

/// How often any decider has been fed the vote `true`.
static AYES_READ: AtomicUsize = AtomicUsize::new(0);

#[derive(Serialize)]
pub struct Vote(bool);

impl<'de> Deserialize<'de> for Vote {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let vote = bool::deserialize(deserializer)?;
        AYES_READ.fetch_add(vote.into(), Ordering::Relaxed);
        Ok(Self(vote))
    }
}

struct Pollster(mpsc::UnboundedSender<String>);

impl poll::Tasks for Pollster {
    async fn ask_with_token(&self, _: bool, cx: TaskContext<'_>) -> Result<(), TaskError> {
        _ = self.0.send(cx.task_token().unwrap().to_owned());
        Ok(())
    }
}

/// A poll that waits for `width` tokens in one store, and a second store on the same file.
struct Poll {
    _site: Site,
    holder: Store,
    _other: Store,
    others_workflow: poll::Workflow<Pollster>,
    tokens: mpsc::UnboundedReceiver<String>,
}

impl Poll {
    async fn start(width: usize) -> Self {
        let (site, (sender, tokens)) = (Site::new(), mpsc::unbounded_channel());
        let [first, second] = [sender.clone(), sender].map(|it| poll::Workflow::new(Pollster(it)));
        let holder = site.store().serve(&first).open().await.unwrap();
        let items = (0..width).map(|_| Value::from(true)).collect();
        holder.start(Launch::new(&first, "a", items)).await.unwrap();
        settle().await;
        Self {
            holder,
            _other: site.store().serve(&second).open().await.unwrap(),
            _site: site,
            others_workflow: second,
            tokens,
        }
    }

    async fn vote(&self, token: &str, vote: bool) -> bool {
        match self.others_workflow.callbacks().succeed(token, vote).await {
            Ok(()) => true,
            Err(CallbackError::UnknownToken) => false,
            Err(error) => panic!("{error:?}"),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn another_process_does_not_replay_a_map_for_each_answer() {
    const WIDTH: usize = 200;
    let mut poll = Poll::start(WIDTH).await;
    let execution = poll.holder.handle_by_id("poll.a");
    for index in 0..WIDTH {
        let token = poll.tokens.recv().await.unwrap();
        assert!(poll.vote(&token, true).await);
        assert!(!poll.vote(&token, true).await);
        if index % 7 == 0 {
            // The holder moves what is in the inbox to the journal.
            execution.describe().await.unwrap();
        }
    }
    let votes = execution.result().await.unwrap();
    assert_eq!(
        votes,
        (0..WIDTH).map(|_| Value::from(true)).collect::<Value>()
    );
    let read = AYES_READ.load(Ordering::Relaxed);
    assert!((WIDTH..=6 * WIDTH).contains(&read), "{read}");
}

#[tokio::test(start_paused = true)]
async fn another_process_knows_which_tokens_have_been_closed() {
    let mut poll = Poll::start(100).await;
    let execution = poll.holder.handle_by_id("poll.a");
    let mut old = Vec::new();
    poll.tokens.recv_many(&mut old, 100).await;
    assert!(poll.vote(&old[0], false).await);
    let (callbacks, veto) = (poll.others_workflow.callbacks(), TaskError::new("Veto", ""));
    callbacks.fail(&old[1], veto).await.unwrap();
    assert!(
        !poll.vote(&old[2], false).await,
        "the failure ended the Map"
    );
    assert_eq!(failure(execution.result().await).name(), Some("Veto"));

    execution.redrive().await.unwrap();
    let mut new = Vec::new();
    settle().await;
    poll.tokens.recv_many(&mut new, 100).await;
    assert!(!poll.vote(&old[3], false).await);
    assert!(poll.vote(&new[3], false).await);
    sleep(Duration::from_secs(1000)).await;
    assert!(!poll.vote(&new[4], false).await, "it has timed out");
}

#[tokio::test(start_paused = true)]
async fn a_lambda_tokens_heartbeat_clock_starts_when_the_function_returns() {
    let (site, workflow) = (Site::new(), invoke::Workflow::new(SlowFunction));
    let (store, began) = (
        site.store().serve(&workflow).open().await.unwrap(),
        Instant::now(),
    );
    let execution = store.start(Launch::new(&workflow, "a", json("{}"))).await;
    let error = failure(execution.unwrap().result().await);
    assert_eq!(error.name(), Some("States.Timeout"));
    assert_eq!(began.elapsed().as_secs(), 25 + 10);
}

asl! {
    mod touchy = { "StartAt": "Ask", "States": { "Ask": { "Type": "Task", "Resource": "ask.waitForTaskToken", "End": true } } };
    fn ask_with_token(bool) -> Touchy;
}

#[derive(Serialize)]
pub struct Touchy;

impl<'de> Deserialize<'de> for Touchy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        assert!(bool::deserialize(deserializer)?, "a faulty type");
        Ok(Self)
    }
}

#[tokio::test(start_paused = true)]
async fn a_type_that_panics_in_the_decider_does_not_close_the_store() {
    let (site, worker) = (Site::new(), crate::workflows::Worker::default());
    let workflow = touchy::Workflow::with_handler(worker.clone());
    let store = site.store().serve(&workflow).open().await.unwrap();
    let execution = store
        .start(Launch::new(&workflow, "a", true.into()))
        .await
        .unwrap();
    settle().await;
    let (callbacks, token) = (workflow.callbacks(), worker.token());
    let refusal = callbacks.succeed(&token, false).await;
    assert!(matches!(refusal, Err(CallbackError::Engine(_))));
    callbacks.succeed(&token, true).await.unwrap();
    assert_eq!(execution.result().await.unwrap(), true);
}
