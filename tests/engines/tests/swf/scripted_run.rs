//! One run's history, which a test writes event by event.

use std::time::Duration;

use asl_runtime::Value;
use asl_swf::{Builder, Launch, Swf};
use serde_json::{Value as Json, json};

use crate::script::Script;
use crate::working;

const PAGE_EVENTS: usize = 100;

#[derive(Clone)]
pub struct ScriptedRun {
    pub script: Script,
    pub events: Vec<Json>,
    /// Seconds since the Unix epoch.
    pub now: u64,
    /// The attributes of the last reply's decisions, each with its type under `is`.
    pub decided: Vec<Json>,
}

pub fn builder() -> Builder {
    Swf::builder("domain", "list")
        .worker_timeout(Duration::from_secs(1))
        .pollers(1)
}

/// Starts an execution, and runs `test` on its run beside a worker.
pub async fn with_run(
    builder: Builder,
    launch: Launch<Value>,
    test: impl AsyncFnOnce(ScriptedRun, &Swf),
) {
    let script = Script::default();
    let swf = script.connect(builder).await;
    swf.start(launch).await.unwrap();
    let start = script.request("StartWorkflowExecution").await;
    working(&swf, test(ScriptedRun::new(&script, start), &swf)).await;
}

impl ScriptedRun {
    /// `start` is the request or the decision that began the run.
    pub fn new(script: &Script, start: Json) -> Self {
        let mut run = Self {
            script: script.clone(),
            events: Vec::new(),
            now: 1_800_000_000,
            decided: Vec::new(),
        };
        run.add("WorkflowExecutionStarted", start);
        run
    }

    /// Gives the event's id.
    pub fn add(&mut self, kind: &str, attributes: Json) -> usize {
        let id = self.events.len() + 1;
        let mut event = json!({ "eventId": id, "eventType": kind, "eventTimestamp": self.now });
        event[member(kind, "Event")] = attributes;
        self.events.push(event);
        id
    }

    /// Offers a decision task, in pages. Gives the id of its `DecisionTaskStarted`.
    pub fn offer(&mut self) -> usize {
        let scheduled = self.add("DecisionTaskScheduled", json!({}));
        let started = self.add(
            "DecisionTaskStarted",
            json!({ "scheduledEventId": scheduled }),
        );
        self.offer_as_it_is();
        started
    }

    /// Offers the decision task whose start is the last event.
    pub fn offer_as_it_is(&self) {
        let (started, mut key) = (self.events.len(), String::new());
        for (index, page) in self.events.chunks(PAGE_EVENTS).enumerate() {
            let next = ((index + 1) * PAGE_EVENTS < started).then(|| format!("page-{index}"));
            let task = json!({ "taskToken": "decision", "startedEventId": started, "events": page, "nextPageToken": next });
            self.script
                .reply(&format!("PollForDecisionTask{key}"), task);
            key = next.unwrap_or_default();
        }
    }

    /// Takes the reply to an offer. Gives its decisions' types, without markers.
    pub async fn take_reply(&mut self, started: usize) -> Vec<String> {
        let reply = self.script.request("RespondDecisionTaskCompleted").await;
        self.add(
            "DecisionTaskCompleted",
            json!({ "startedEventId": started }),
        );
        let flatten = |decision: &Json| {
            let mut attributes =
                decision[member(text(&decision["decisionType"]), "Decision")].clone();
            let mut texts = attributes
                .as_object()
                .unwrap()
                .values()
                .filter_map(Json::as_str);
            assert!(texts.all(|text| text.len() <= 32_768));
            attributes["is"] = decision["decisionType"].clone();
            attributes
        };
        self.decided = reply["decisions"]
            .as_array()
            .unwrap()
            .iter()
            .map(flatten)
            .collect();
        let kinds = self
            .decided
            .iter()
            .map(|decision| text(&decision["is"]).to_owned());
        kinds.filter(|kind| kind != "RecordMarker").collect()
    }

    pub async fn decide(&mut self) -> Vec<String> {
        let started = self.offer();
        self.take_reply(started).await
    }

    /// The last reply's decisions of one type.
    pub fn all(&self, kind: &str) -> Vec<Json> {
        self.decided
            .iter()
            .filter(|decision| decision["is"] == kind)
            .cloned()
            .collect()
    }

    pub fn last(&self) -> Json {
        self.decided.last().unwrap().clone()
    }

    /// Records that SWF carried out the last reply. Gives the id of the last event.
    pub fn accept(&mut self) -> usize {
        let completed = self.events.len();
        for mut decision in self.decided.clone() {
            decision["decisionTaskCompletedEventId"] = completed.into();
            self.add(&event_of(text(&decision["is"])), decision);
        }
        self.events.len()
    }

    /// Lets a timer run out.
    pub fn fire(&mut self, timer: &Json) {
        self.now += text(&timer["startToFireTimeout"]).parse::<u64>().unwrap();
        self.add("TimerFired", json!({ "timerId": timer["timerId"] }));
    }

    pub fn hand_out(&self, activity: &Json) {
        self.script.reply(
            "PollForActivityTask",
            json!({ "taskToken": "activity", "input": activity["input"] }),
        );
    }

    /// Has the worker perform an activity. Gives the type and attributes of the event for its end.
    pub async fn outcome(&self, activity: &Json) -> (&'static str, Json) {
        self.hand_out(activity);
        tokio::select! {
            done = self.script.request("RespondActivityTaskCompleted") => {
                ("ActivityTaskCompleted", json!({ "result": done["result"] }))
            }
            failed = self.script.request("RespondActivityTaskFailed") => {
                ("ActivityTaskFailed", json!({ "reason": failed["reason"], "details": failed["details"] }))
            }
        }
    }

    /// Has the worker perform an activity that was accepted, and records its end.
    pub async fn perform(&mut self, activity: &Json) {
        let (kind, mut attributes) = self.outcome(activity).await;
        let is_it = |event: &Json| {
            event["activityTaskScheduledEventAttributes"]["activityId"] == activity["activityId"]
        };
        attributes["scheduledEventId"] = (self.events.iter().position(is_it).unwrap() + 1).into();
        self.add(kind, attributes);
    }

    /// Expects the next reply to complete the execution. Gives its output.
    pub async fn output(&mut self) -> String {
        assert_eq!(self.decide().await, ["CompleteWorkflowExecution"]);
        text(&self.last()["result"]).to_owned()
    }

    /// Expects the next reply to fail the execution with this error. Gives the details.
    pub async fn failure(&mut self, error: &str) -> String {
        assert_eq!(self.decide().await, ["FailWorkflowExecution"]);
        assert_eq!(self.last()["reason"], error);
        text(&self.last()["details"]).to_owned()
    }
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

/// The type of the event that records a decision.
pub fn event_of(decision: &str) -> String {
    let event = match decision {
        "ScheduleActivityTask" => "ActivityTaskScheduled",
        "ScheduleLambdaFunction" => "LambdaFunctionScheduled",
        "StartTimer" => "TimerStarted",
        "CancelTimer" => "TimerCanceled",
        "RecordMarker" => "MarkerRecorded",
        "RequestCancelActivityTask" => "ActivityTaskCancelRequested",
        "CompleteWorkflowExecution" => "WorkflowExecutionCompleted",
        "FailWorkflowExecution" => "WorkflowExecutionFailed",
        "CancelWorkflowExecution" => "WorkflowExecutionCanceled",
        "ContinueAsNewWorkflowExecution" => "WorkflowExecutionContinuedAsNew",
        other => return format!("{other}Initiated"),
    };
    event.to_owned()
}

/// Such as `timerFiredEventAttributes`.
pub fn member(kind: &str, family: &str) -> String {
    format!(
        "{}{}{family}Attributes",
        kind[..1].to_lowercase(),
        &kind[1..]
    )
}
