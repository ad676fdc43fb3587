//! What every engine must do, through [`Engine`] alone.
//!
//! The parent module supplies `with_engine(name, workflows, test)`, which runs `test` on an engine
//! that serves the workflows, with a worker beside it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use asl_durable::{Engine, Error, ExecutionHandle, ExecutionStatus, Launch};
use asl_runtime::{CallbackError, Event, ExecutionError, Status, TaskContext, TaskError, asl};
use tokio::sync::watch;

asl! {
    pub mod menu = { "StartAt": "Choose", "States": {
        "Choose": { "Type": "Choice", "Default": "Shout", "Choices": [
            { "Variable": "$", "StringEquals": "sleep", "Next": "Sleep" },
            { "Variable": "$", "StringEquals": "ask", "Next": "Ask" },
            { "Variable": "$", "StringEquals": "book", "Next": "Book" }
        ]},
        "Shout": { "Type": "Task", "Resource": "shout", "End": true },
        "Sleep": { "Type": "Wait", "Seconds": 600, "End": true },
        "Ask": { "Type": "Task", "Resource": "ask.waitForTaskToken", "TimeoutSeconds": 600, "End": true },
        "Book": { "Type": "Parallel", "End": true, "Branches": [
            { "StartAt": "Doze", "States": { "Doze": { "Type": "Wait", "Seconds": 600, "End": true } } },
            { "StartAt": "Hold", "States": {
                "Hold": {
                    "Type": "Task", "Resource": "ask.waitForTaskToken", "TimeoutSeconds": 600, "End": true,
                    "Retry": [{ "ErrorEquals": ["States.ALL"] }],
                    "Catch": [{ "ErrorEquals": ["States.ALL"], "Next": "Release" }]
                },
                "Release": { "Type": "Task", "Resource": "ask.waitForTaskToken", "TimeoutSeconds": 600, "End": true }
            }}
        ], "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Apologize" }] },
        "Apologize": { "Type": "Task", "Resource": "shout", "InputPath": "$.Cause", "End": true }
    }};
    type Input = String;
    type Output = String;
    fn shout(String) -> String;
    fn ask_with_token(asl_runtime::Value) -> String;
}

asl! {
    pub mod expiring = { "TimeoutSeconds": 1, "StartAt": "Sleep", "States": {
        "Sleep": { "Type": "Wait", "Seconds": 600, "End": true }
    }};
}

pub struct Workflows {
    pub menu: menu::Workflow<Handlers>,
    pub expiring: expiring::Workflow<()>,
}

#[derive(Default)]
pub struct Handlers {
    shouts: AtomicUsize,
    token: watch::Sender<String>,
}

impl menu::Tasks for Handlers {
    async fn shout(&self, text: String, _: TaskContext<'_>) -> Result<String, TaskError> {
        self.shouts.fetch_add(1, Ordering::Relaxed);
        if text.is_empty() {
            return Err(TaskError::new("Empty", "nothing to shout"));
        }
        Ok(text.to_uppercase())
    }

    async fn ask_with_token(
        &self,
        _: asl_runtime::Value,
        cx: TaskContext<'_>,
    ) -> Result<(), TaskError> {
        self.token.send_replace(cx.task_token().unwrap().to_owned());
        Ok(())
    }
}

/// One execution's name on one engine.
struct Case<'a, E> {
    engine: &'a E,
    workflows: &'a Workflows,
    name: &'a str,
}

impl<E: Engine> Case<'_, E> {
    async fn start(&self, input: &str) -> Result<ExecutionHandle<String>, Error> {
        let launch = Launch::new(&self.workflows.menu, self.name, input.to_owned());
        self.engine.start(launch).await
    }

    /// Waits until the latest token is another than `last`.
    async fn next_token(&self, last: &str) -> String {
        let mut tokens = self.workflows.menu.handlers().token.subscribe();
        let token = tokens.wait_for(|token| token != last).await;
        token.unwrap().clone()
    }
}

async fn failure<O>(execution: &ExecutionHandle<O>) -> ExecutionError
where
    O: serde::de::DeserializeOwned + std::fmt::Debug + 'static,
{
    match execution.result().await {
        Err(Error::Execution(error)) => error,
        other => panic!("the execution gave {other:?}"),
    }
}

/// Makes a test of each function, on an engine of its own. The timeout only ends one that hangs.
macro_rules! tests {
    ($($test:ident $(with observer $observer:expr)?,)*) => {
        mod every_engine {
            use super::*;

            $(#[tokio::test]
            async fn $test() {
                let menu = menu::Workflow::builder(Handlers::default())$(.observer($observer))?;
                let workflows = &Workflows {
                    menu: menu.build().unwrap(),
                    expiring: expiring::Workflow::new(()),
                };
                let name = &format!("contract-{}", &stringify!($test)[..24]);
                let test = super::super::with_engine(name, workflows, async |engine| {
                    super::$test(Case { engine, workflows, name }).await;
                });
                tokio::time::timeout(Duration::from_mins(3), Box::pin(test)).await.unwrap();
            })*
        }
    };
}

tests! {
    a_name_starts_one_execution,
    a_failure_keeps_its_name_cause_and_state,
    an_unknown_execution_is_not_found,
    a_bad_name_refuses_the_start,
    a_waiting_execution_is_described_and_stopped,
    the_timeout_of_a_machine_ends_its_execution,
    a_token_is_answered_once,
    a_cancel_that_nothing_catches_aborts,
    a_cancelled_saga_undoes_its_work,
    engines_and_handles_move_between_tasks,
    an_observer_that_panics_blocks_nothing with observer |_: &Event| panic!("a faulty observer"),
}

async fn a_name_starts_one_execution(case: Case<'_, impl Engine>) {
    // The second round comes after the execution has ended.
    for _ in 0..2 {
        let execution = case.start("hello").await.unwrap();
        let other = case.start("goodbye").await;
        assert!(matches!(other, Err(Error::AlreadyExists(_))), "{other:?}");
        assert_eq!(execution.result().await.unwrap(), "HELLO");
    }
    let by_name = case.engine.handle(&case.workflows.menu, case.name);
    let by_id = case.engine.handle_by_id(by_name.id());
    assert_eq!(by_name.result().await.unwrap(), "HELLO");
    assert_eq!(by_id.result().await.unwrap(), "HELLO");
    assert_eq!(
        case.workflows
            .menu
            .handlers()
            .shouts
            .load(Ordering::Relaxed),
        1
    );
}

async fn a_failure_keeps_its_name_cause_and_state(case: Case<'_, impl Engine>) {
    let execution = case.start("").await.unwrap();
    let error = failure(&execution).await;
    assert_eq!(
        (error.name(), error.cause(), error.state()),
        (Some("Empty"), Some("nothing to shout"), Some("Shout"))
    );
    let description = execution.describe().await.unwrap();
    assert_eq!(description.status, ExecutionStatus::Failed);
    assert_eq!(description.result, Some(Err(error)));
}

async fn an_unknown_execution_is_not_found(case: Case<'_, impl Engine>) {
    let absent = case.engine.handle(&case.workflows.menu, case.name);
    let (result, description, stop, cancel) = tokio::join!(
        absent.result(),
        absent.describe(),
        absent.stop("", ""),
        absent.cancel("")
    );
    for error in [result.err(), description.err(), stop.err(), cancel.err()] {
        assert!(
            matches!(&error, Some(Error::NotFound(id)) if id == absent.id()),
            "{error:?}"
        );
    }
}

async fn a_bad_name_refuses_the_start(case: Case<'_, impl Engine>) {
    for name in ["", "two\nlines", &"x".repeat(256), &"x".repeat(5000)] {
        let started = Case { name, ..case }.start("hello").await;
        assert!(matches!(started, Err(Error::InvalidName(_))), "{started:?}");
    }
}

async fn a_waiting_execution_is_described_and_stopped(case: Case<'_, impl Engine>) {
    let execution = case.start("sleep").await.unwrap();
    let waiting = loop {
        let description = execution.describe().await.unwrap();
        if description.state.as_deref() == Some("Sleep") {
            break description;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    };
    assert_eq!((&*waiting.id, &*waiting.workflow), (execution.id(), "menu"));
    assert_eq!(
        (waiting.status, waiting.stopped, waiting.result),
        (ExecutionStatus::Running, None, None)
    );

    execution.stop("Enough", "by hand").await.unwrap();
    let error = failure(&execution).await;
    assert_eq!(
        (error.status(), error.name(), error.cause()),
        (Status::Aborted, Some("Enough"), Some("by hand"))
    );

    execution.stop("Again", "it has ended").await.unwrap();
    let ended = execution.describe().await.unwrap();
    assert!(ended.stopped.is_some());
    assert_eq!(
        (ended.status, ended.state, ended.result),
        (ExecutionStatus::Aborted, None, Some(Err(error)))
    );
}

async fn the_timeout_of_a_machine_ends_its_execution(case: Case<'_, impl Engine>) {
    let launch = Launch::new(&case.workflows.expiring, case.name, true.into());
    let execution = case.engine.start(launch).await.unwrap();
    assert_eq!(failure(&execution).await.name(), Some("States.Timeout"));
    let status = execution.describe().await.unwrap().status;
    assert_eq!(status, ExecutionStatus::TimedOut);
}

async fn a_token_is_answered_once(case: Case<'_, impl Engine>) {
    let execution = case.start("ask").await.unwrap();
    let token = case.next_token("").await;
    let callbacks = case.engine.callbacks();
    let is_unknown = |result| matches!(result, Err(CallbackError::UnknownToken));
    for wrong in ["", &format!("x{}", &token[1..])] {
        assert!(is_unknown(callbacks.succeed(wrong, "no").await), "{wrong}");
    }
    callbacks.heartbeat(&token).await.unwrap();
    let misfit = callbacks.succeed(&token, 7).await;
    assert!(
        matches!(misfit, Err(CallbackError::WrongType(_))),
        "{misfit:?}"
    );
    callbacks.succeed(&token, "yes").await.unwrap();
    assert!(is_unknown(callbacks.succeed(&token, "no").await));
    assert_eq!(execution.result().await.unwrap(), "yes");
    assert!(is_unknown(callbacks.heartbeat(&token).await));
}

async fn a_cancel_that_nothing_catches_aborts(case: Case<'_, impl Engine>) {
    let execution = case.start("sleep").await.unwrap();
    execution.cancel("by hand").await.unwrap();
    let error = failure(&execution).await;
    assert_eq!(
        (error.status(), error.name(), error.cause(), error.state()),
        (
            Status::Aborted,
            Some("Rust.Cancelled"),
            Some("by hand"),
            Some("Sleep")
        )
    );
    execution.cancel("it has ended").await.unwrap();
}

async fn a_cancelled_saga_undoes_its_work(case: Case<'_, impl Engine>) {
    let execution = case.start("book").await.unwrap();
    let hold = case.next_token("").await;
    execution.cancel("by hand").await.unwrap();
    let release = case.next_token(&hold).await;
    execution.cancel("again").await.unwrap();
    let callbacks = case.engine.callbacks();
    let late = callbacks.succeed(&hold, "held").await;
    assert!(matches!(late, Err(CallbackError::UnknownToken)), "{late:?}");
    callbacks.succeed(&release, "released").await.unwrap();
    assert_eq!(execution.result().await.unwrap(), "BY HAND");
}

async fn engines_and_handles_move_between_tasks(case: Case<'_, impl Engine>) {
    let launch = Launch::new(&case.workflows.menu, case.name, "far".to_owned());
    let engine = case.engine.clone();
    let starting = tokio::spawn(async move { engine.start(launch).await });
    let execution = starting.await.unwrap().unwrap();
    let waiting = tokio::spawn(async move { execution.result().await });
    assert_eq!(waiting.await.unwrap().unwrap(), "FAR");
}

async fn an_observer_that_panics_blocks_nothing(case: Case<'_, impl Engine>) {
    let execution = case.start("still").await.unwrap();
    assert_eq!(execution.result().await.unwrap(), "STILL");
}
