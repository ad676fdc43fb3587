//! The decider alone, under a simulated engine.

use std::collections::HashSet;

use asl_durable::Error;
use asl_durable::engine::{
    Completion, Decider, Decision, DecisionBatch, Ending, Failure, Groups, Policy, Record,
    Registry, Revision, Size, Stored, TaskResult, Work, execution_of,
};
use asl_runtime::{Event, History, Status, Untyped, Value};

use crate::workflows::{Worker, approval, counter, echo, mixed, parent, revised, spin};
use crate::{Random, json};

fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add(&approval::Workflow::with_handler(Worker::default()));
    registry.add(&counter::Workflow::with_handler(Worker::default()));
    registry.add(&echo::Workflow::with_handler(Worker::default()));
    registry.add(&mixed::Workflow::with_handler(Worker::default()));
    registry.add(&spin::Workflow::with_handler(Worker::default()));
    registry
}

fn record(workflow: &str, input: &str, policy: Policy) -> Record {
    let pin = registry().current(workflow).unwrap();
    Record::new(pin, "run".into(), json(input), "seed".into(), policy)
}

/// An engine that completes open effects in a random order, and checks every run's replays.
struct Simulation {
    registry: Registry,
    random: Random,
    now: i64,
    /// Whether things go wrong.
    is_hostile: bool,
    longest_history: usize,
    groups: usize,
}

impl Simulation {
    fn new(seed: u64, is_hostile: bool) -> Self {
        Self {
            registry: registry(),
            random: Random(seed),
            now: 0,
            is_hostile,
            longest_history: 0,
            groups: 0,
        }
    }

    fn run(&mut self, record: &Record) -> Ending {
        let began = self.now;
        let (mut decider, step) = Decider::start(&self.registry, record.clone(), began).unwrap();
        let (mut steps, mut history) = (vec![step], Vec::new());
        let (mut open, mut tokens, mut used) = (Vec::<Decision>::new(), Vec::new(), HashSet::new());
        let last = 'run: loop {
            for decision in &steps.last().unwrap().decisions {
                match decision {
                    Decision::Close(_) | Decision::Continue(_) => break 'run decision.clone(),
                    Decision::Marker(_) => {}
                    Decision::CancelTask(id)
                    | Decision::CancelTimer(id)
                    | Decision::CancelChild { id, .. } => {
                        open.remove(
                            open.iter()
                                .position(|other| other.id() == Some(id))
                                .expect("only what is open is cancelled"),
                        );
                    }
                    _ => {
                        assert!(
                            used.insert(decision.id().cloned()),
                            "{decision:?} reuses an id"
                        );
                        if let Decision::ScheduleTask(_, request) = decision
                            && let Work::Call(attempt) = &request.work
                        {
                            tokens.extend(attempt.token.clone());
                        }
                        open.push(decision.clone());
                    }
                }
            }
            let jobs = open
                .iter()
                .filter(|decision| !matches!(decision, Decision::StartTimer { .. }));
            assert!(jobs.count() <= record.policy.open);
            let completion = self.choose(&mut open, &mut tokens);
            history.push((completion.encode(), self.now));
            steps.push(decider.feed(completion, self.now));
        };
        assert_eq!(open, [], "a run ends with nothing open");
        assert_eq!(steps.last().unwrap().decisions.last(), Some(&last));
        self.longest_history = self.longest_history.max(history.len());
        for length in 0..=history.len() {
            let (mut replay, first) = Decider::start(
                &self.registry,
                Record::decode(&record.encode()).unwrap(),
                began,
            )
            .unwrap();
            let rest = history[..length]
                .iter()
                .map(|(text, time)| replay.feed(Completion::decode(text).unwrap(), *time));
            for (again, step) in std::iter::once(first).chain(rest).zip(&steps) {
                assert_eq!(again.decisions, step.decisions);
                if length == history.len() {
                    assert_eq!(format!("{:?}", again.events), format!("{:?}", step.events));
                }
            }
        }
        match last {
            Decision::Close(ending) => ending,
            Decision::Continue(next) => self.run(&next),
            _ => unreachable!(),
        }
    }

    fn choose(&mut self, open: &mut Vec<Decision>, tokens: &mut Vec<String>) -> Completion {
        self.now += 7;
        let mishap = self.is_hostile && self.random.below(12) == 0;
        loop {
            let index = self.random.below(open.len() + tokens.len());
            if let Some(index) = index.checked_sub(open.len()) {
                return match self.random.below(2) {
                    0 => Completion::Heartbeat(tokens[index].clone()),
                    _ => Completion::Answer(tokens.remove(index), Ok("yes".into())),
                };
            }
            if !mishap && open[index].id().unwrap().starts_with("expiry") {
                continue;
            }
            return match open.remove(index) {
                Decision::StartTimer { id, due, .. } => {
                    self.now = self.now.max(due);
                    Completion::Timer(id)
                }
                Decision::StartChild { id, record, .. } => {
                    self.groups += 1;
                    Completion::ChildEnded(id, self.run(&record))
                }
                Decision::ScheduleTask(id, request) => Completion::Task(
                    id,
                    match &request.work {
                        _ if self.random.below(8) == 0 => TaskResult::Lost,
                        _ if mishap => TaskResult::Failed(Failure::named("Flaky", "simulated")),
                        Work::Call(attempt) if attempt.token.is_some() => TaskResult::Submitted,
                        _ => TaskResult::Succeeded(request.input().clone()),
                    },
                ),
                _ => unreachable!(),
            };
        }
    }
}

#[test]
fn every_prefix_of_a_history_replays_to_the_same_decisions() {
    let (mut failures, mut groups) = (0, 0);
    for seed in 0..96 {
        let policy = Policy {
            continue_at: Size {
                entries: [1, 1000][seed & 1],
                bytes: 1 << 20,
            },
            groups: (seed & 2 != 0).then_some(Groups { size: 2, open: 2 }),
            open: [2, 100][seed >> 2 & 1],
            keeps_history: true,
            ..Policy::default()
        };
        let mut simulation = Simulation::new(seed as u64, seed >= 32);
        match simulation.run(&record(
            "mixed",
            r#"{"n": 0.1, "items": [1, 2, 3, 4, 5]}"#,
            policy,
        )) {
            Ok(output) => assert_eq!(output, json(r#"[0.1, [1, 2, 3, 4, 5], "yes", 0.1]"#)),
            Err(error) => {
                assert!(simulation.is_hostile, "seed {seed}: {error}");
                failures += 1;
            }
        }
        groups += simulation.groups;
    }
    assert!(
        failures > 5 && groups > 50,
        "{failures} failures, {groups} groups"
    );
}

#[test]
fn a_top_level_loop_keeps_a_bounded_history() {
    let policy = Policy {
        continue_at: Size {
            entries: 20,
            bytes: 1 << 20,
        },
        ..Policy::default()
    };
    let mut simulation = Simulation::new(1, false);
    assert_eq!(
        simulation.run(&record("counter", r#"{"n": 200}"#, policy)),
        Ok(json(r#"{"n": 0}"#))
    );
    assert!(simulation.longest_history < 20);
}

#[test]
fn a_history_that_grows_inside_one_state_fails() {
    let policy = Policy {
        fail_at: Size {
            entries: 15,
            bytes: 1 << 20,
        },
        ..Policy::default()
    };
    let input = r#"{"n": 1, "items": [1, 2, 3, 4, 5, 6, 7, 8, 9]}"#;
    let error = Simulation::new(1, false)
        .run(&record("mixed", input, policy))
        .unwrap_err();
    assert_eq!(error.name(), Some("States.Runtime"));
    assert!(
        error.cause().unwrap().contains("limit of 15 entries"),
        "{error}"
    );
}

#[test]
fn loops_without_effects_give_way_and_time_out() {
    let timed_out = |step: DecisionBatch| matches!(step.decisions.last(), Some(Decision::Close(Err(error))) if error.status() == Status::TimedOut);
    let start = |record, now| Decider::start(&registry(), record, now).unwrap();

    let (mut decider, _) = start(record("spin", r#""top""#, Policy::default()), 0);
    let mut step = decider.feed(Completion::Timer("pause-0".into()), 1);
    let Some(Decision::Continue(next)) = step.decisions.pop() else {
        panic!("{step:?}")
    };
    assert_eq!(step.decisions, [Decision::CancelTimer("timer-0".into())]);
    assert!(timed_out(start(*next, 5000).1));

    let (mut decider, step) = start(record("spin", r#""branch""#, Policy::default()), 0);
    assert!(matches!(
        step.decisions.last(),
        Some(Decision::StartTimer { delay: 0, .. })
    ));
    assert!(timed_out(
        decider.feed(Completion::Timer("timer-0".into()), 5000)
    ));
}

#[test]
fn an_early_answer_waits_for_the_handler() {
    let token_of = |seed: &str| {
        let record = Record {
            seed: seed.into(),
            ..record("approval", "{}", Policy::default())
        };
        let (mut decider, _) = Decider::start(&registry(), record, 0).unwrap();
        let step = decider.feed(
            Completion::Task("task-1".into(), TaskResult::Succeeded(json("{}"))),
            1,
        );
        let Some(Decision::ScheduleTask(_, request)) = step.decisions.last() else {
            panic!("{step:?}")
        };
        (
            decider,
            request.input()["token"].as_str().unwrap().to_owned(),
        )
    };
    let (mut decider, token) = token_of("one");
    assert_eq!(execution_of(&token).as_deref(), Some("approval.run"));
    assert!(decider.awaits(&token) && !decider.awaits(&token_of("another").1));
    assert_eq!(
        decider
            .feed(Completion::Answer(token.clone(), Ok(true.into())), 2)
            .decisions,
        []
    );
    assert!(!decider.awaits(&token));
    let step = decider.feed(Completion::Task("task-2".into(), TaskResult::Submitted), 3);
    assert_eq!(step.decisions[0], Decision::Marker("Cool"));
}

#[test]
fn another_definition_is_refused() {
    let mut registry = Registry::default();
    registry.add(&revised::echo::Workflow::new(()));
    let error = Decider::start(&registry, record("echo", "{}", Policy::default()), 0).unwrap_err();
    assert!(
        matches!(&error, Error::NotServed { served, .. } if served.len() == 1),
        "{error}"
    );
}

#[test]
fn stored_forms_keep_payloads_exactly() {
    let deep = format!(
        "{}0.30000000000000004,18446744073709551615,5e-324{}",
        "[".repeat(256),
        "]".repeat(256)
    );
    let record = record("echo", &deep, Policy::default());
    assert_eq!(
        Record::decode(&record.encode()).unwrap().input.to_string(),
        deep
    );
    for outcome in [
        TaskResult::Succeeded(record.input.clone()),
        TaskResult::Succeeded(Value::NULL),
        TaskResult::Failed(Failure::missed_heartbeat()),
    ] {
        let completion = Completion::Task("task-1".into(), outcome);
        assert_eq!(
            Completion::decode(&completion.encode()).unwrap(),
            completion
        );
    }
    let newer = record
        .encode()
        .replacen(r#""format":1"#, r#""format":2"#, 1);
    assert!(
        Record::decode(&newer)
            .unwrap_err()
            .to_string()
            .contains("newer release")
    );
}

#[test]
fn a_panicking_observer_affects_neither_the_run_nor_other_observers() {
    let heard = History::new();
    let workflow = echo::Workflow::builder(Untyped(Worker::default()))
        .observer(|_: &Event| panic!("a faulty observer"))
        .observer(heard.clone());
    let mut registry = Registry::default();
    registry.add(&workflow.build().unwrap());
    let record = record("echo", "{}", Policy::default());
    let (decider, batch) = Decider::start(&registry, record, 0).unwrap();
    decider.notify(&batch);
    assert_eq!(heard.events().len(), 4);
}

#[test]
fn a_record_of_a_later_revision_is_refused() {
    let text = record("echo", "{}", Policy::default()).encode();
    let error = Record::decode(&text.replace(r#""revision":2"#, r#""revision":3"#)).unwrap_err();
    assert!(error.to_string().contains("newer release"), "{error}");
}

#[test]
fn an_execution_of_the_first_revision_keeps_its_rules() {
    asl_runtime::asl! {
        mod invoke = { "StartAt": "Ask", "States": { "Ask": {
            "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
            "Parameters": { "FunctionName.$": "$.name", "Payload.$": "$$.Task.Token" },
            "HeartbeatSeconds": 10, "End": true
        } } };
    }
    let mut registry = Registry::default();
    registry.add(&invoke::Workflow::with_handler(Worker::default()));
    registry.add(&parent::Workflow::with_handler(Worker::default()));
    for revision in [Revision::First, Revision::LATEST] {
        let start = |workflow| {
            let policy = Policy {
                revision,
                ..Policy::default()
            };
            let (pin, input) = (registry.current(workflow).unwrap(), json(r#"{"name": ""}"#));
            let record = Record::new(pin, "run".into(), input, "seed".into(), policy);
            Decider::start(&registry, record, 0).unwrap().0
        };
        assert_eq!(start("parent").has_ended(), revision != Revision::First);
        let mut calling = start("invoke");
        calling.feed(Completion::Timer("expiry-1-1".into()), 10_000);
        assert_eq!(calling.has_ended(), revision == Revision::First);
    }
}
