//! Histories that earlier releases wrote, in `histories/`, must replay and finish.
//!
//! Each is cut at every workflow task, which gives all the conditions in which a release can have
//! left that execution. From each cut, a worker must send the commands that the history goes on
//! with, up to the same result.

use std::path::{Path, PathBuf};

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{counter, expiring, grouped, guardian, journey, payment};
use asl_runtime::TaskError;
use asl_temporal::temporalio_client::grpc::WorkflowService;
use asl_temporal::temporalio_client::tonic::Request;
use asl_temporal::{Builder, Launch};
use prost::Message;
use temporalio_common::protos::temporal::api::command::v1::command::Attributes as Command;
use temporalio_common::protos::temporal::api::common::v1::{Payloads, WorkflowExecution};
use temporalio_common::protos::temporal::api::failure::v1::Failure;
use temporalio_common::protos::temporal::api::failure::v1::failure::FailureInfo;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes as Event;
use temporalio_common::protos::temporal::api::history::v1::{History, HistoryEvent};
use temporalio_common::protos::temporal::api::workflowservice::v1 as api;

use crate::frontend::Frontend;
use crate::{PATIENCE, builder, cli, connection, failure, json, working};

fn folder(format: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    tests.join("histories").join(format).join("temporal")
}

fn serve_all(probe: &Probe) -> Builder {
    builder("histories")
        .serve(&journey::Workflow::with_handler(probe.clone()))
        .serve(&guardian::Workflow::with_handler(probe.clone()))
        .serve(&payment::Workflow::with_handler(probe.clone()))
        .serve(&counter::Workflow::with_handler(probe.clone()))
        .serve(&expiring::Workflow::new(()))
        .serve(&grouped::Workflow::new(()))
}

#[tokio::test]
async fn what_format_1_left_at_any_point_replays_and_finishes() {
    let frontend = Frontend::default();
    let temporal = serve_all(&Probe::default()).with_connection(frontend.connect().await);
    let replay_all = async {
        let mut runs = 0;
        for file in std::fs::read_dir(folder("format-1")).unwrap() {
            let bytes = std::fs::read(file.unwrap().path()).unwrap();
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let history = History::decode_length_delimited(&mut rest).unwrap();
                runs += 1;
                replay(&frontend, &history.events, runs).await;
            }
        }
        runs
    };
    tokio::select! {
        runs = tokio::time::timeout(PATIENCE, replay_all) => assert_eq!(runs, Ok(14)),
        result = temporal.work(std::future::pending()) => panic!("the worker ended: {result:?}"),
    }
}

async fn replay(frontend: &Frontend, events: &[HistoryEvent], number: usize) {
    let Some(Event::WorkflowExecutionStartedEventAttributes(start)) = &events[0].attributes else {
        panic!("the history has no start");
    };
    let before = |id: i64| &events[..usize::try_from(id).unwrap()];
    let mut previous_started_event_id = 0;
    for (index, event) in events.iter().enumerate() {
        // A new run id makes the worker replay from the start.
        let run_id = format!("{number}-{index}");
        let place = format!("event {} of {}", event.event_id, start.workflow_id);
        let task_token = run_id.clone().into_bytes();
        let workflow_execution = Some(WorkflowExecution {
            workflow_id: start.workflow_id.clone(),
            run_id,
        });
        let (scheduled, result) = match event.attributes.as_ref().unwrap() {
            Event::WorkflowTaskCompletedEventAttributes(done) => {
                let task = api::PollWorkflowTaskQueueResponse {
                    task_token,
                    workflow_execution,
                    workflow_type: start.workflow_type.clone(),
                    previous_started_event_id,
                    started_event_id: done.started_event_id,
                    attempt: 1,
                    workflow_execution_task_queue: start.task_queue.clone(),
                    history: Some(History {
                        events: before(done.started_event_id).to_vec(),
                    }),
                    ..Default::default()
                };
                previous_started_event_id = done.started_event_id;
                let recorded: Vec<_> = events[index + 1..].iter().map_while(of_event).collect();
                assert_eq!(decide(frontend, &task).await, Ok(recorded), "{place}");
                continue;
            }
            Event::ActivityTaskCompletedEventAttributes(done) => {
                (done.scheduled_event_id, text(done.result.as_ref()))
            }
            Event::ActivityTaskFailedEventAttributes(failed) => {
                (failed.scheduled_event_id, details(failed.failure.as_ref()))
            }
            _ => continue,
        };
        let Some(Event::ActivityTaskScheduledEventAttributes(activity)) =
            &before(scheduled).last().unwrap().attributes
        else {
            panic!("{place} ends no activity");
        };
        let task = api::PollActivityTaskQueueResponse {
            task_token,
            workflow_execution,
            activity_type: activity.activity_type.clone(),
            input: activity.input.clone(),
            ..Default::default()
        };
        assert_eq!(perform(frontend, &task).await, result, "{place}");
    }
}

/// The worker's commands, or why it failed the task.
async fn decide(
    frontend: &Frontend,
    task: &api::PollWorkflowTaskQueueResponse,
) -> Result<Vec<String>, String> {
    frontend.reply("PollWorkflowTaskQueue", task);
    tokio::select! {
        done = frontend.request::<api::RespondWorkflowTaskCompletedRequest>("RespondWorkflowTaskCompleted") => {
            Ok(done.commands.into_iter().map(|command| of_command(command.attributes.unwrap())).collect())
        }
        failed = frontend.request::<api::RespondWorkflowTaskFailedRequest>("RespondWorkflowTaskFailed") => {
            Err(failed.failure.unwrap().message)
        }
    }
}

async fn perform(frontend: &Frontend, task: &api::PollActivityTaskQueueResponse) -> String {
    frontend.reply("PollActivityTaskQueue", task);
    tokio::select! {
        done = frontend.request::<api::RespondActivityTaskCompletedRequest>("RespondActivityTaskCompleted") => {
            text(done.result.as_ref())
        }
        failed = frontend.request::<api::RespondActivityTaskFailedRequest>("RespondActivityTaskFailed") => {
            details(failed.failure.as_ref())
        }
    }
}

/// Defines two functions that describe a command and its event in the same words. What starts a
/// task or a run is left out, since a later release may add to it.
macro_rules! describe {
    ($($command:ident, $event:ident: |$it:pat_param| $words:expr;)*) => {
        fn of_command(command: Command) -> String {
            match command {
                $(Command::$command($it) => $words,)*
                other => format!("{other:?}"),
            }
        }

        fn of_event(event: &HistoryEvent) -> Option<String> {
            match event.attributes.clone()? {
                $(Event::$event($it) => Some($words),)*
                _ => None,
            }
        }
    };
}

describe! {
    ScheduleActivityTaskCommandAttributes, ActivityTaskScheduledEventAttributes:
        |it| format!("schedule {} {:?}", it.activity_id, it.activity_type);
    RequestCancelActivityTaskCommandAttributes, ActivityTaskCancelRequestedEventAttributes:
        |it| format!("cancel the activity of event {}", it.scheduled_event_id);
    StartTimerCommandAttributes, TimerStartedEventAttributes:
        |it| format!("start timer {}", it.timer_id);
    CancelTimerCommandAttributes, TimerCanceledEventAttributes:
        |it| format!("cancel timer {}", it.timer_id);
    StartChildWorkflowExecutionCommandAttributes, StartChildWorkflowExecutionInitiatedEventAttributes:
        |it| format!("start child {}", it.workflow_id);
    RequestCancelExternalWorkflowExecutionCommandAttributes, RequestCancelExternalWorkflowExecutionInitiatedEventAttributes:
        |_| "cancel a child".to_owned();
    ModifyWorkflowPropertiesCommandAttributes, WorkflowPropertiesModifiedEventAttributes:
        |it| format!("note {:?}", it.upserted_memo);
    CompleteWorkflowExecutionCommandAttributes, WorkflowExecutionCompletedEventAttributes:
        |it| format!("succeed with {}", text(it.result.as_ref()));
    FailWorkflowExecutionCommandAttributes, WorkflowExecutionFailedEventAttributes:
        |it| format!("fail with {}", details(it.failure.as_ref()));
    CancelWorkflowExecutionCommandAttributes, WorkflowExecutionCanceledEventAttributes:
        |it| format!("abort with {}", text(it.details.as_ref()));
    ContinueAsNewWorkflowExecutionCommandAttributes, WorkflowExecutionContinuedAsNewEventAttributes:
        |_| "continue as new".to_owned();
}

fn text(payloads: Option<&Payloads>) -> String {
    String::from_utf8(payloads.unwrap().payloads[0].data.clone()).unwrap()
}

fn details(failure: Option<&Failure>) -> String {
    match &failure.unwrap().failure_info {
        Some(FailureInfo::ApplicationFailureInfo(info)) => text(info.details.as_ref()),
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
#[ignore = "writes histories/new, for a release whose format is new"]
async fn record_histories() {
    let probe = Probe::default();
    let journey = journey::Workflow::with_handler(probe.clone());
    let guardian = guardian::Workflow::with_handler(probe.clone());
    let counter = counter::Workflow::with_handler(probe.clone());
    working(serve_all(&probe).serve(&journey), async |temporal| {
        let launch = Launch::new(&journey, "pinned", json(r#"{"items": [1, 2]}"#));
        temporal.start(launch.context("Shop", 7)).await.unwrap();
        probe.note("hanging", 2).await;
        let (token, callbacks) = (probe.note("token", 1).await, journey.callbacks());
        callbacks.heartbeat(&token).await.unwrap();
        let lost = TaskError::new("Lost", "the race");
        callbacks.fail(&token, lost).await.unwrap();
        let token = probe.note("token", 2).await;
        callbacks.succeed(&token, "yes").await.unwrap();

        let launch = Launch::new(&guardian, "pinned", json("{}"));
        let stopped = temporal.start(launch).await.unwrap();
        probe.note("hanging", 3).await;
        stopped.stop("Recalled", "by hand").await.unwrap();
        failure(&stopped).await;

        cli("workflow start --task-queue histories --type payment --workflow-id payment.pinned")
            .await;
        for launch in [
            Launch::new(&counter, "pinned", json(r#"{"n": 2000}"#)),
            Launch::new(&expiring::Workflow::new(()), "pinned", json("{}")),
            Launch::new(&grouped::Workflow::new(()), "pinned", json("201")),
        ] {
            temporal.start(launch).await.unwrap();
        }
        std::fs::create_dir_all(folder("new")).unwrap();
        for name in [
            "journey", "guardian", "payment", "counter", "expiring", "grouped",
        ] {
            let file = folder("new").join(format!("{name}.binpb"));
            std::fs::write(file, family(format!("{name}.pinned")).await).unwrap();
        }
    })
    .await;
}

/// The histories of all the runs of an execution and of its descendants, once they have ended.
async fn family(workflow_id: String) -> Vec<u8> {
    let mut connection = connection().await;
    let (mut bytes, mut runs) = (Vec::new(), vec![(workflow_id, String::new())]);
    while let Some((workflow_id, run_id)) = runs.pop() {
        if run_id.is_empty() {
            cli(&format!("workflow result --workflow-id {workflow_id}")).await;
        }
        let request = api::GetWorkflowExecutionHistoryRequest {
            namespace: "default".to_owned(),
            execution: Some(WorkflowExecution {
                workflow_id: workflow_id.clone(),
                run_id,
            }),
            ..Default::default()
        };
        let response = connection.get_workflow_execution_history(Request::new(request));
        let mut history = response.await.unwrap().into_inner().history.unwrap();
        for event in &mut history.events {
            match event.attributes.as_mut().unwrap() {
                Event::WorkflowExecutionStartedEventAttributes(start) => {
                    // The `temporal` command's identity names the user and the machine.
                    start.identity.clear();
                    let earlier = start.continued_execution_run_id.clone();
                    runs.extend((!earlier.is_empty()).then(|| (workflow_id.clone(), earlier)));
                }
                Event::StartChildWorkflowExecutionInitiatedEventAttributes(child) => {
                    runs.push((child.workflow_id.clone(), String::new()));
                }
                _ => {}
            }
        }
        history.encode_length_delimited(&mut bytes).unwrap();
    }
    bytes
}
