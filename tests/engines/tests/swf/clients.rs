//! Clients whose reads lag, whose replies are lost, and whose calls are scarce, on scripted replies.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{delegate, doubler};
use asl_runtime::Value;
use asl_swf::{Handle, Launch, Swf};
use serde_json::{Value as Json, json};

use crate::script::Script;
use crate::scripted_run::{builder, with_run};
use crate::{PATIENCE, value};

const HISTORY: &str = "GetWorkflowExecutionHistory";
const DESCRIBE: &str = "DescribeWorkflowExecution";
const LIST_OPEN: &str = "ListOpenWorkflowExecutions";
const LIST_CLOSED: &str = "ListClosedWorkflowExecutions";

fn info(id: &str, status: &str, tags: &Json) -> Json {
    let run = json!({ "workflowId": id, "runId": "run" });
    json!({ "execution": run, "executionStatus": status, "tagList": tags })
}

fn list(id: &str, status: &str, tags: &Json) -> Json {
    json!({ "executionInfos": [info(id, status, tags)] })
}

/// Has the next look at `doubler.a`, of either kind, find that it gave 8.
fn succeed(script: &Script) {
    let info = info("doubler.a", "CLOSED", &json!([]));
    script.reply(DESCRIBE, json!({ "executionInfo": info }));
    let event = json!({
        "eventType": "WorkflowExecutionCompleted",
        "workflowExecutionCompletedEventAttributes": { "result": "8" },
    });
    script.reply(HISTORY, json!({ "events": [event] }));
}

async fn start(swf: &Swf) -> Handle<Value> {
    let workflow = doubler::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"n": 4}"#));
    swf.start(launch).await.unwrap()
}

async fn output(execution: &Handle<Value>) -> Value {
    let result = tokio::time::timeout(PATIENCE, execution.result()).await;
    result.expect("the test hangs").unwrap()
}

#[tokio::test]
async fn an_execution_that_was_just_started_is_found_once_reads_catch_up() {
    let script = Script::default();
    let swf = script.connect(builder()).await;
    let execution = start(&swf).await;
    for operation in [DESCRIBE, HISTORY] {
        script.fault(operation, 400, "UnknownResourceFault");
    }
    succeed(&script);
    let result = execution.describe().await.unwrap().result;
    assert_eq!(result, Some(Ok(value("8"))));

    // Another client knows only its name, and the first lists that it reads lack it.
    script.reply(LIST_OPEN, json!({ "executionInfos": [] }));
    script.reply(LIST_OPEN, list("doubler.a", "OPEN", &json!([])));
    succeed(&script);
    assert_eq!(output(&swf.handle_by_id("doubler.a")).await, value("8"));
}

#[tokio::test]
async fn a_token_that_was_just_made_is_taken_once_reads_catch_up() {
    let probe = Probe::default();
    let workflow = delegate::Workflow::with_handler(probe.clone());
    let launch = Launch::new(&workflow, "a", value(r#"{"token": ""}"#));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        let mut histories = Vec::new();
        for _ in ["Show", "Ask"] {
            run.decide().await;
            run.accept();
            histories.push(json!({ "events": run.events }));
            run.perform(&run.all("ScheduleActivityTask")[0]).await;
        }
        // The first history that the client reads ends before the state that made the token.
        let (script, tags) = (&run.script, json!([]));
        for history in histories {
            script.reply(LIST_OPEN, list("delegate.a", "OPEN", &tags));
            script.reply(
                DESCRIBE,
                json!({ "executionInfo": info("delegate.a", "OPEN", &tags) }),
            );
            script.reply(HISTORY, history);
        }
        let token = probe.note("token", 1).await;
        workflow.callbacks().succeed(&token, 1).await.unwrap();
        assert_eq!(script.count("SignalWorkflowExecution"), 1);
        assert_eq!(script.count(DESCRIBE), 0);
    })
    .await;
}

#[tokio::test]
async fn a_start_takes_one_scarce_call_and_awaiting_its_result_takes_none() {
    let script = Script::default();
    let execution = start(&script.connect(builder()).await).await;
    script.reply(HISTORY, json!({ "events": [] }));
    succeed(&script);
    assert_eq!(output(&execution).await, value("8"));
    assert_eq!((script.count(LIST_CLOSED), script.count(DESCRIBE)), (1, 0));
}

#[tokio::test]
async fn a_handle_looks_its_execution_up_once() {
    let script = Script::default();
    let execution = script.connect(builder()).await.handle_by_id("doubler.a");
    for _ in 0..2 {
        script.reply(LIST_CLOSED, list("doubler.a", "CLOSED", &json!([])));
        succeed(&script);
        assert_eq!(output(&execution).await, value("8"));
    }
    assert_eq!(script.count(LIST_CLOSED), 1);
}

#[tokio::test]
async fn starts_outlast_throttling_and_results_outlast_an_outage() {
    let script = Script::default();
    let swf = script.connect(builder()).await;
    let other = Script::default();
    let execution = start(&other.connect(builder()).await).await;
    for _ in 0..8 {
        script.fault(LIST_CLOSED, 400, "ThrottlingException");
        other.fault(DESCRIBE, 503, "ServiceUnavailable");
        other.fault(HISTORY, 503, "ServiceUnavailable");
    }
    succeed(&other);
    let (_, output) = tokio::join!(start(&swf), output(&execution));
    assert_eq!(output, value("8"));
}

#[tokio::test]
async fn a_start_whose_reply_is_lost_does_not_run_twice() {
    let script = Script::default();
    let swf = script.connect(builder()).await;
    start(&swf).await;
    let tags = script.request("StartWorkflowExecution").await["tagList"].take();

    // SWF takes the start, and the execution ends before the client tries again.
    script.reply(LIST_CLOSED, json!({ "executionInfos": [] }));
    script.fault("StartWorkflowExecution", 504, "GatewayTimeout");
    script.reply(LIST_CLOSED, list("doubler.a", "CLOSED", &tags));
    start(&swf).await;
    assert_eq!(script.count("StartWorkflowExecution"), 1);
}
