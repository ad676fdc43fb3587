//! Histories that earlier releases wrote, in `histories/`, must replay and finish.
//!
//! Each is cut at every decision task, which gives all the conditions in which a release can have
//! left that execution. From each cut, a decider must send the decisions that the history goes on
//! with, up to the same result. A file has one event a line, and one run after another.

use std::path::{Path, PathBuf};

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{counter, expiring, grouped, guardian, journey, payment, relay};
use asl_runtime::{Callbacks, TaskError};
use asl_swf::{Builder, Launch};
use serde_json::{Value as Json, json};

use crate::script::Script;
use crate::scripted_run::{ScriptedRun, builder, event_of, member, text};
use crate::{moto, value, working};

fn folder(format: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    tests.join("histories").join(format).join("swf")
}

fn serve_all(probe: &Probe) -> Builder {
    builder()
        .serve(&journey::Workflow::with_handler(probe.clone()))
        .serve(&guardian::Workflow::with_handler(probe.clone()))
        .serve(&payment::Workflow::with_handler(probe.clone()))
        .serve(&counter::Workflow::with_handler(probe.clone()))
        .serve(&relay::Workflow::with_handler(probe.clone()))
        .serve(&expiring::Workflow::new(()))
        .serve(&grouped::Workflow::new(()))
}

#[tokio::test]
async fn what_format_1_left_at_any_point_replays_and_finishes() {
    let script = Script::default();
    let swf = script.connect(serve_all(&Probe::default())).await;
    let mut runs = 0;
    let replay_all = async {
        for file in std::fs::read_dir(folder("format-1")).unwrap() {
            let lines = std::fs::read_to_string(file.unwrap().path()).unwrap();
            let events: Vec<Json> = lines.lines().map(|line| line.parse().unwrap()).collect();
            for run in events.chunk_by(|_, next| next["eventId"] != 1) {
                replay(&script, run).await;
                runs += 1;
            }
        }
    };
    working(&swf, replay_all).await;
    assert_eq!(runs, 12);
}

async fn replay(script: &Script, events: &[Json]) {
    let mut run = ScriptedRun::new(script, Json::Null);
    let before = |id: &Json| &events[..usize::try_from(id.as_u64().unwrap()).unwrap()];
    for event in events {
        let (kind, recorded) = parts(event);
        let place = format!("event {} of {}", event["eventId"], events[0]);
        if kind == "DecisionTaskCompleted" {
            run.events = before(&recorded["startedEventId"]).to_vec();
            run.offer_as_it_is();
            run.take_reply(0).await;
            let decided = (run.decided.iter())
                .map(|decision| describe(&event_of(text(&decision["is"])), decision));
            let expected = (events.iter().map(parts))
                .filter(|(_, later)| later["decisionTaskCompletedEventId"] == event["eventId"])
                .map(|(kind, later)| describe(kind, later));
            let (decided, expected): (Vec<_>, Vec<_>) = (decided.collect(), expected.collect());
            assert_eq!(decided, expected, "{place}");
        } else if matches!(kind, "ActivityTaskCompleted" | "ActivityTaskFailed") {
            let (_, activity) = parts(before(&recorded["scheduledEventId"]).last().unwrap());
            let (reported, outcome) = run.outcome(activity).await;
            assert_eq!(
                describe(reported, &outcome),
                describe(kind, recorded),
                "{place}"
            );
        }
    }
}

/// An event's type and attributes.
fn parts(event: &Json) -> (&str, &Json) {
    let kind = text(&event["eventType"]);
    (kind, &event[member(kind, "Event")])
}

/// What a decision and its event have in common. Inputs are left out, since a later release may add
/// to them.
fn describe(kind: &str, attributes: &Json) -> String {
    let keys = [
        "activityId",
        "timerId",
        "startToFireTimeout",
        "workflowId",
        "result",
        "details",
    ];
    let values = keys.map(|key| attributes[key].as_str().unwrap_or_default());
    format!("{kind} {values:?}")
}

#[tokio::test]
#[ignore = "writes histories/new, for a release whose format is new"]
async fn record_histories() {
    let probe = Probe::default();
    let journey = journey::Workflow::with_handler(probe.clone());
    let script = Script::default();
    let swf = script.connect(serve_all(&probe).serve(&journey)).await;
    let mut recorder = Recorder {
        probe: probe.clone(),
        callbacks: journey.callbacks().clone(),
        events: Vec::new(),
    };
    let guardian = guardian::Workflow::with_handler(probe.clone());
    let counter = counter::Workflow::with_handler(probe.clone());
    let record_scripted = async {
        for launch in [
            Launch::new(&journey, "pinned", value(r#"{"items": [1, 2]}"#)).context("Shop", 7),
            Launch::new(&guardian, "pinned", value("{}")),
            Launch::new(&counter, "pinned", value(r#"{"n": 2000}"#)),
            Launch::new(&expiring::Workflow::new(()), "pinned", value("{}")),
            Launch::new(&grouped::Workflow::new(()), "pinned", value("201")),
        ] {
            let execution = swf.start(launch).await.unwrap();
            let start = script.request("StartWorkflowExecution").await;
            recorder.play(ScriptedRun::new(&script, start)).await;
            save(execution.id(), &std::mem::take(&mut recorder.events));
        }
    };
    working(&swf, record_scripted).await;

    let relay = relay::Workflow::with_handler(probe.clone());
    let payment = payment::Workflow::with_handler(probe);
    let swf = moto::connect(moto::builder("histories").serve(&relay).serve(&payment)).await;
    for launch in [
        Launch::new(&relay, "pinned", value("[1, 2]")),
        Launch::new(&payment, "pinned", value("{}")),
    ] {
        let execution = swf.start(launch).await.unwrap();
        _ = working(&swf, execution.result()).await;
        let run_id = execution.describe().await.unwrap().run_id;
        let run = json!({ "workflowId": execution.id(), "runId": run_id });
        let request = json!({ "domain": "histories", "execution": run });
        let history = moto::call("GetWorkflowExecutionHistory", &request).await;
        save(execution.id(), history["events"].as_array().unwrap());
    }
}

fn save(id: &str, events: &[Json]) {
    let lines: Vec<_> = events.iter().map(|event| format!("{event}\n")).collect();
    let file = folder("new").join(id).with_extension("jsonl");
    std::fs::create_dir_all(folder("new")).unwrap();
    std::fs::write(file, lines.concat()).unwrap();
}

/// Plays SWF's part for the decisions that moto lacks.
struct Recorder {
    probe: Probe,
    callbacks: Callbacks,
    events: Vec<Json>,
}

impl Recorder {
    /// Ends one thing that the run waits for before each decision task, and stops the execution if
    /// nothing would end soon. Gives the closing decision.
    async fn play(&mut self, mut run: ScriptedRun) -> Json {
        let mut open = Vec::new();
        loop {
            run.decide().await;
            let completed = run.events.len();
            run.accept();
            for (index, decision) in run.decided.iter().enumerate() {
                let ends_soon = match text(&decision["is"]) {
                    "ScheduleActivityTask" => decision["activityType"]["name"] != "hang",
                    "StartChildWorkflowExecution" => decision["workflowType"]["name"] != "hanging",
                    "StartTimer" => text(&decision["startToFireTimeout"]).len() == 1,
                    _ => false,
                };
                open.extend(ends_soon.then(|| (completed + index + 1, decision.clone())));
            }
            let last = run.decided.last().cloned().unwrap_or_default();
            match last["is"].as_str() {
                Some("ContinueAsNewWorkflowExecution") => {
                    self.events.append(&mut run.events);
                    run = ScriptedRun::new(&run.script, last);
                }
                Some(
                    "CompleteWorkflowExecution"
                    | "FailWorkflowExecution"
                    | "CancelWorkflowExecution",
                ) => {
                    self.events.append(&mut run.events);
                    return last;
                }
                _ => match open.pop() {
                    Some((event_id, decision)) => self.end(&mut run, event_id, decision).await,
                    None => _ = run.add("WorkflowExecutionCancelRequested", json!({})),
                },
            }
        }
    }

    async fn end(&mut self, run: &mut ScriptedRun, event_id: usize, decision: Json) {
        match text(&decision["is"]) {
            "StartTimer" => run.fire(&decision),
            "ScheduleActivityTask" => {
                let known = self.probe.notes("token").len();
                run.perform(&decision).await;
                if let Some(token) = self.probe.notes("token").get(known) {
                    self.callbacks.heartbeat(token).await.unwrap();
                    match known {
                        0 => {
                            self.callbacks
                                .fail(token, TaskError::new("Lost", "the race"))
                                .await
                        }
                        _ => self.callbacks.succeed(token, "yes").await,
                    }
                    .unwrap();
                    for _ in 0..2 {
                        let signal = run.script.request("SignalWorkflowExecution").await;
                        run.add("WorkflowExecutionSignaled", signal);
                    }
                }
            }
            _ => {
                let mut child = json!({ "initiatedEventId": event_id });
                run.add("ChildWorkflowExecutionStarted", child.clone());
                let closing = Box::pin(self.play(ScriptedRun::new(&run.script, decision))).await;
                child["result"] = closing["result"].clone();
                run.add("ChildWorkflowExecutionCompleted", child);
            }
        }
    }
}
