//! Children at scale: stopping them, nesting them, and starting one twice.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use asl_runtime::{Event, Handler, Limits, Status, TaskContext, TaskError, Untyped, Value, asl};
use serde_json::json;
use tokio::task::yield_now;

use crate::pass;

asl! {
    mod recurse = { "StartAt": "How", "States": {
        "How": {
            "Type": "Choice", "Default": "Done",
            "Choices": [
                { "Variable": "$.n", "NumericEquals": 0, "Next": "Done" },
                { "Variable": "$.how", "StringEquals": "sync", "Next": "Sync" },
                { "Variable": "$.how", "StringEquals": "token", "Next": "Token" },
                { "Variable": "$.how", "StringEquals": "detached", "Next": "Detached" },
                { "Variable": "$.how", "StringEquals": "named", "Next": "Named" }
            ]
        },
        "Sync": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "OutputPath": "$.Output", "End": true,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:recurse", "Input": { "how.$": "$.how", "n.$": "States.MathAdd($.n, -1)" } }
        },
        "Token": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.waitForTaskToken", "End": true,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:recurse", "Input": { "how.$": "$.how", "n.$": "States.MathAdd($.n, -1)", "token.$": "$$.Task.Token" } }
        },
        "Detached": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution", "End": true,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:recurse", "Input": { "how.$": "$.how", "n.$": "States.MathAdd($.n, -1)" } }
        },
        "Named": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:recurse", "Name": "same", "Input.$": "$" }
        },
        "Done": { "Type": "Succeed" }
    } };
    workflow recurse = self;
    #[state = "Token"]
    workflow answering = self;
}

/// The workflow, and a count of the events that `counts` accepts.
fn counting(
    limits: Limits,
    counts: fn(&Event) -> bool,
) -> (recurse::Workflow<()>, impl Fn() -> usize) {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = count.clone();
    let observer =
        move |event: &Event| _ = counter.fetch_add(counts(event).into(), Ordering::Relaxed);
    let builder = recurse::Workflow::builder(())
        .limits(limits)
        .observer(observer);
    (builder.build().unwrap(), move || {
        count.load(Ordering::Relaxed)
    })
}

fn is_start(event: &Event) -> bool {
    event.type_name() == "ExecutionStarted"
}

fn recursion(how: &str, n: u32) -> Value {
    json!({ "how": how, "n": n }).into()
}

#[tokio::test(start_paused = true)]
async fn a_stopped_recursion_starts_no_more_children() {
    for is_dropped in [false, true] {
        let (workflow, starts) = counting(Limits::default(), is_start);
        let input = recursion("sync", 3000);
        let underway = async {
            while starts() < 200 {
                yield_now().await;
            }
        };
        let before = if is_dropped {
            tokio::select! {
                _ = workflow.run(input) => unreachable!(),
                () = underway => starts(),
            }
        } else {
            let handle = workflow.spawn(input);
            underway.await;
            handle.stop("Enough", "");
            let before = starts();
            assert_eq!(handle.await.unwrap_err().status(), Status::Aborted);
            before
        };
        pass(1).await;
        assert_eq!(starts(), before);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_stop_from_another_thread_ends_every_child() {
    let open = Arc::new(AtomicUsize::new(0));
    let counter = open.clone();
    let observer = move |event: &Event| match &*event.type_name() {
        "ExecutionStarted" => _ = counter.fetch_add(1, Ordering::Relaxed),
        "ExecutionAborted" => _ = counter.fetch_sub(1, Ordering::Relaxed),
        _ => {}
    };
    let builder = recurse::Workflow::builder(()).limits(Limits::default().child_depth(u32::MAX));
    let handle =
        (builder.observer(observer).build().unwrap()).spawn(recursion("sync", 2_000_000_000));
    while open.load(Ordering::Relaxed) < 100 {
        yield_now().await;
    }
    handle.stop("Enough", "");
    assert_eq!(handle.await.unwrap_err().status(), Status::Aborted);
    while open.load(Ordering::Relaxed) > 0 {
        yield_now().await;
    }
}

#[tokio::test(start_paused = true)]
async fn children_that_are_waited_for_nest_up_to_the_limit() {
    let limits = Limits::default().child_depth(3);
    let (workflow, refusals) = counting(limits, |event| {
        event.type_name() == "TaskFailed"
            && event.error() == Some("StepFunctions.ExecutionLimitExceededException")
    });
    workflow.run(recursion("sync", 3)).await.unwrap();
    let error = workflow.run(recursion("sync", 4)).await.unwrap_err();
    assert!(
        error.cause().unwrap().contains("limit of 3 levels"),
        "{error}"
    );
    assert_eq!(refusals(), 1);

    let _waiting = workflow.spawn(recursion("token", 4));
    pass(1).await;
    assert_eq!(refusals(), 2);

    let (workflow, starts) = counting(limits, is_start);
    workflow.run(recursion("detached", 9)).await.unwrap();
    pass(1).await;
    assert_eq!(starts(), 10);
}

#[tokio::test]
async fn endless_recursion_fails_at_the_default_limit() {
    let (workflow, starts) = counting(Limits::default(), is_start);
    let error = workflow
        .run(recursion("sync", 2_000_000_000))
        .await
        .unwrap_err();
    assert_eq!(error.name(), Some("States.TaskFailed"));
    assert_eq!(starts(), 10_001);
}

#[tokio::test]
async fn a_child_cannot_wait_for_itself() {
    let run = recurse::Workflow::new(()).run(recursion("named", 1));
    let error = run.await.unwrap_err();
    assert!(
        error.cause().unwrap().contains("ExecutionAlreadyExists"),
        "{error}"
    );
}

asl! {
    mod job = { "StartAt": "Work", "States": { "Work": { "Type": "Task", "Resource": "work", "End": true } } };
}

macro_rules! starter {
    ($name:ident, $resource:tt $(, $data:ty)?) => {
        asl! {
            mod $name = { "StartAt": "Start", "States": { "Start": {
                "Type": "Task", "Resource": $resource, "End": true,
                "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:job", "Name.$": "$.name", "Input.$": "$.seconds" }
            } } };
            $(type Data = $data;)?
            workflow job = job;
        }
    };
}

starter!(awaits, "arn:aws:states:::states:startExecution.sync:2");
starter!(detaches, "arn:aws:states:::states:startExecution");
starter!(
    tenants,
    "arn:aws:states:::states:startExecution.sync:2",
    u32
);

/// Takes as many seconds as its input says, and gives the number of its call.
#[derive(Clone, Default)]
struct Jobs(Arc<AtomicUsize>);

impl Handler for Jobs {
    async fn call(&self, seconds: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        let call = self.0.fetch_add(1, Ordering::Relaxed) + 1;
        pass(seconds.as_u64().unwrap_or(0)).await;
        Ok(call.into())
    }
}

fn order(name: &str, seconds: u64) -> Value {
    json!({ "name": name, "seconds": seconds }).into()
}

#[tokio::test(start_paused = true)]
async fn starting_a_running_child_again_gives_the_first() {
    let jobs = Jobs::default();
    let workflow = detaches::Workflow::with_handler(jobs.clone());
    let start = async |name, seconds| {
        let execution = workflow.execution().start_time(std::time::UNIX_EPOCH);
        let result = execution.run(order(name, seconds)).await.unwrap();
        pass(4).await;
        (result, jobs.0.load(Ordering::Relaxed))
    };
    let first = start("a", 6).await;
    assert_eq!(start("a", 6).await, first);
    // The first has ended by now.
    assert_eq!(start("a", 6).await.1, 2);
    assert_eq!(start("a", 7).await.1, 3);
    assert_eq!(start("b", 7).await.1, 4);
}

#[tokio::test(start_paused = true)]
async fn parents_share_a_child_which_only_the_first_can_stop() {
    let workflow = awaits::Workflow::with_handler(Jobs::default());
    let start = || workflow.spawn(order("shared", 9));
    let first = start();
    pass(1).await;
    let (second, third) = (start(), start());
    pass(1).await;
    third.stop("Enough", "");
    let (first, second) = (first.await.unwrap(), second.await.unwrap());
    assert_eq!(second["Output"], json!(1));
    assert_eq!(second["StartDate"], first["StartDate"]);

    let first = start();
    pass(1).await;
    let second = start();
    pass(1).await;
    first.stop("Enough", "");
    let anew = workflow.run(order("shared", 9)).await;
    assert_eq!(anew.unwrap()["Output"], json!(3));
    assert!(
        second
            .await
            .unwrap_err()
            .cause()
            .unwrap()
            .contains("ABORTED")
    );
}

#[tokio::test(start_paused = true)]
async fn executions_with_data_share_no_child() {
    let workflow = tenants::Workflow::builder(Untyped(Jobs::default()))
        .build()
        .unwrap();
    let [first, second] =
        [1, 2].map(|tenant| workflow.execution().data(tenant).spawn(order("a", 9)));
    assert_ne!(
        first.await.unwrap()["Output"],
        second.await.unwrap()["Output"]
    );
}

#[tokio::test]
async fn a_bad_name_fails_the_task_or_the_start() {
    let workflow = awaits::Workflow::with_handler(Jobs::default());
    for name in ["", "a\nb", &"n".repeat(256)] {
        let error = workflow.run(order(name, 0)).await.unwrap_err();
        assert_eq!(error.name(), Some("StepFunctions.InvalidNameException"));
        let start = workflow.execution().name(name).run(order("fine", 0));
        assert_eq!(start.await.unwrap_err().name(), error.name());
    }
}

asl! {
    mod wide = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "ItemProcessor": { "StartAt": "Work", "States": { "Work": { "Type": "Task", "Resource": "work", "End": true } } }
    } } };
}

#[tokio::test(start_paused = true)]
async fn a_stop_reaches_handlers_that_were_spawned_and_have_not_begun() {
    let jobs = Jobs::default();
    let builder = wide::Workflow::builder(Untyped(jobs.clone())).spread();
    let handle = builder.build().unwrap().spawn(json!(vec![5; 100]).into());
    // This task runs after the execution's first poll, and before the handlers that it spawns.
    let stopper = tokio::spawn(async move { handle.stop("Enough", "") });
    stopper.await.unwrap();
    pass(1).await;
    assert_eq!(jobs.0.load(Ordering::Relaxed), 0);
}

asl! {
    mod trip = { "StartAt": "Who", "States": {
        "Who": { "Type": "Choice", "Default": "Book", "Choices": [{ "Variable": "$.n", "NumericEquals": 0, "Next": "Hold" }] },
        "Book": {
            "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "End": true,
            "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:trip", "Name": "shared", "Input": { "n": 0 } },
            "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Undone" }]
        },
        "Hold": {
            "Type": "Parallel", "End": true,
            "Branches": [{ "StartAt": "Sleep", "States": { "Sleep": { "Type": "Wait", "Seconds": 100, "End": true } } }],
            "Catch": [{ "ErrorEquals": ["Rust.Cancelled"], "Next": "Undo" }]
        },
        "Undo": { "Type": "Wait", "Seconds": 7, "Next": "Undone" },
        "Undone": { "Type": "Succeed", "OutputPath": "$.Cause" }
    } };
    workflow trip = self;
}

#[tokio::test(start_paused = true)]
async fn a_cancel_reaches_a_child_of_its_own_and_waits_for_it() {
    let workflow = trip::Workflow::new(());
    let owner = workflow.spawn(json!({ "n": 1 }).into());
    pass(1).await;
    let other = workflow.spawn(json!({ "n": 1 }).into());
    pass(1).await;
    let began = tokio::time::Instant::now();
    for (handle, seconds) in [(other, 0), (owner, 7)] {
        handle.cancel("by hand");
        assert_eq!(handle.await.unwrap(), "by hand");
        assert_eq!(began.elapsed().as_secs(), seconds);
    }
}
