//! Runs as any engine stores them: first runs, snapshots and groups, each cut off half way.

use std::collections::VecDeque;
use std::fs;

use asl_durable::engine::{
    Completion, Decider, Decision, Ending, Failure, Groups, Policy, Record, Registry, Size, Stored,
    TaskRequest, TaskResult, ended,
};
use asl_runtime::object_store::ObjectStoreExt;
use asl_runtime::object_store::memory::InMemory;
use asl_runtime::{Objects, Status, Untyped, Value};

use super::fixture;
use super::workflows::{Service, count, export, family, spread};
use crate::json;

/// An engine that completes what is open, oldest first.
struct Engine {
    registry: Registry,
    /// Each run that it has finished: its record, its completions and its execution's ending.
    runs: Vec<(Record, Vec<Completion>, Ending)>,
}

/// A run, and what it has decided that is still open. No time passes for it.
struct Replayed {
    decider: Decider,
    open: VecDeque<Decision>,
}

impl Replayed {
    fn new(registry: &Registry, record: &Record, completions: &[Completion]) -> Self {
        let (decider, step) = Decider::start(registry, record.clone(), 0).unwrap();
        let mut run = Self {
            decider,
            open: VecDeque::new(),
        };
        run.track(step.decisions);
        for known in completions {
            run.feed(known);
        }
        run
    }

    fn feed(&mut self, completion: &Completion) {
        let id = completion.to_value()[1].clone();
        self.open
            .retain(|open| open.id().map(AsRef::as_ref) != id.as_str());
        let step = self.decider.feed(completion.clone(), 0);
        self.track(step.decisions);
    }

    fn track(&mut self, decisions: Vec<Decision>) {
        let kept = |decision: &Decision| !matches!(decision, Decision::Marker(_));
        self.open.extend(decisions.into_iter().filter(kept));
    }

    /// What an engine has stored for each open decision.
    fn stored(&self) -> Value {
        let stored = self.open.iter().filter_map(|decision| {
            let payload = match decision {
                Decision::ScheduleTask(_, request) => request.to_value(),
                Decision::StartChild { record, .. } => record.to_value(),
                _ => Value::NULL,
            };
            Some((decision.id()?.as_str(), payload))
        });
        stored.collect()
    }
}

impl Engine {
    async fn new() -> Self {
        let (service, bucket) = (Service::healthy(), InMemory::new());
        let rows = "part\nbolt\nnut\nscrew\nrivet\npin\n";
        bucket.put(&"parts.csv".into(), rows.into()).await.unwrap();
        let exporter = export::Workflow::builder(Untyped(service.clone()));
        let exporter = exporter.objects(Objects::new().bucket("stock", bucket));
        let mut registry = Registry::default();
        registry.add(&exporter.build().unwrap());
        registry.add(&count::Workflow::with_handler(service.clone()));
        registry.add(&family::Workflow::with_handler(service.clone()));
        registry.add(&spread::Workflow::with_handler(service));
        Self {
            registry,
            runs: Vec::new(),
        }
    }

    async fn finish(&mut self, record: Record, mut completions: Vec<Completion>) -> Ending {
        let mut run = Replayed::new(&self.registry, &record, &completions);
        let ending = loop {
            let completion = match run.open.pop_front().unwrap() {
                Decision::Close(ending) => break ending,
                Decision::Continue(next) => break Box::pin(self.finish(*next, Vec::new())).await,
                Decision::StartTimer { id, .. } => Completion::Timer(id),
                Decision::ScheduleTask(id, request) => {
                    Completion::Task(id, self.registry.perform(*request, || {}).unwrap().await)
                }
                Decision::StartChild {
                    id, awaited: false, ..
                } => Completion::ChildStarted(id),
                Decision::StartChild { id, record, .. } => {
                    Completion::ChildEnded(id, Box::pin(self.finish(*record, Vec::new())).await)
                }
                other => panic!("{other:?}"),
            };
            run.feed(&completion);
            completions.push(completion);
        };
        self.runs.push((record, completions, ending.clone()));
        ending
    }
}

#[tokio::test]
#[ignore = "wrote the fixtures"]
async fn write_the_runs() {
    let mut engine = Engine::new().await;
    let policy = Policy {
        continue_at: Size {
            entries: 8,
            bytes: 1 << 20,
        },
        chunk_items: 2,
        groups: Some(Groups { size: 2, open: 2 }),
        ..Policy::default()
    };
    for (workflow, input) in [
        ("count", r#"{"n": 5}"#),
        ("family", r#"{"name": "child", "input": [0.1]}"#),
        ("spread", "[1, 2, 3, 4, 5]"),
        ("export", "{}"),
    ] {
        let pin = engine.registry.current(workflow).unwrap();
        let record = Record::new(pin, "run".into(), json(input), "seed".into(), policy);
        engine.finish(record, Vec::new()).await.unwrap();
    }
    let lines = engine.runs.iter().map(|(record, completions, ending)| {
        let completions = &completions[..completions.len() / 2];
        let run = Replayed::new(&engine.registry, record, completions);
        let line = Value::from_iter([
            ("record", record.to_value()),
            (
                "completions",
                completions.iter().map(Stored::to_value).collect(),
            ),
            ("open", run.stored()),
            ("ending", ending.to_value()),
        ]);
        line.to_string() + "\n"
    });
    fs::write(fixture("runs.jsonl"), lines.collect::<String>()).unwrap();
}

#[tokio::test]
async fn every_run_decides_and_ends_as_it_did_in_the_release() {
    let text = fs::read_to_string(fixture("runs.jsonl")).unwrap();
    for begin in ["start", "resume", "group"] {
        assert!(text.contains(&format!(r#""begin":["{begin}""#)));
    }
    for line in text.lines().map(json) {
        let mut engine = Engine::new().await;
        let record = Record::from_value(&line["record"]).unwrap();
        assert_eq!(record.encode(), line["record"].to_string());
        let completions = line["completions"].as_array().unwrap().iter();
        let completions: Vec<_> = completions
            .map(|entry| Completion::from_value(entry).unwrap())
            .collect();
        let run = Replayed::new(&engine.registry, &record, &completions);
        assert_eq!(run.stored().to_string(), line["open"].to_string());
        for (_, stored) in line["open"].as_object().unwrap().iter() {
            if !stored["work"].is_null() {
                let request = TaskRequest::from_value(stored).unwrap();
                assert_eq!(request.encode(), stored.to_string());
            }
        }
        let ending = engine.finish(record, completions).await;
        assert_eq!(ending.encode(), line["ending"].to_string());
    }
}

#[test]
fn the_rarer_completions_keep_their_text() {
    let id = || "task-1".into();
    let failed = |failure| Completion::Task(id(), TaskResult::Failed(failure));
    let aborted = ended(Status::Aborted, Failure::new(None, None));
    for (completion, text) in [
        (
            Completion::Task(id(), TaskResult::Lost),
            r#"["task","task-1",["lost"]]"#,
        ),
        (
            failed(Failure::timeout()),
            r#"["task","task-1",["failed",{"expired":"timeout"}]]"#,
        ),
        (
            failed(Failure::missed_heartbeat()),
            r#"["task","task-1",["failed",{"expired":"heartbeat"}]]"#,
        ),
        (
            Completion::Refused(id(), Failure::named("E", "c")),
            r#"["refused","task-1",{"error":"E","cause":"c"}]"#,
        ),
        (
            Completion::ChildEnded(id(), Err(aborted)),
            r#"["child-ended","task-1",{"failure":{"status":"ABORTED"}}]"#,
        ),
    ] {
        assert_eq!(completion.encode(), text);
        assert_eq!(Completion::decode(text).unwrap(), completion);
    }
}
