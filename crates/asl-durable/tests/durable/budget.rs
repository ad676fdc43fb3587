//! A step of the decider does bounded work, and children nest only so deep.

use asl_durable::engine::{
    Completion, Decider, Decision, DecisionBatch, Policy, Record, Registry, Revision, Stored,
};
use asl_runtime::{EventKind, History, Limits, Value, asl};

use crate::json;

asl! {
    mod countdowns = { "StartAt": "Each", "States": { "Each": {
        "Type": "Map", "End": true,
        "ItemProcessor": { "StartAt": "More", "States": {
            "More": { "Type": "Choice", "Choices": [{ "Variable": "$.n", "NumericGreaterThan": 0, "Next": "Less" }], "Default": "Work" },
            "Less": { "Type": "Pass", "Parameters": { "n.$": "States.MathAdd($.n, -1)" }, "Next": "More" },
            "Work": { "Type": "Wait", "Seconds": 1, "End": true }
        } }
    } } };
}

asl! {
    mod scan = { "StartAt": "Scan", "States": {
        "Scan": { "Type": "Pass", "Parameters": { "x.$": "States.ArrayContains($, 0)" }, "ResultPath": null, "Next": "More" },
        "More": { "Type": "Choice", "Choices": [{ "Variable": "$[0]", "IsNull": false, "Next": "Scan" }], "Default": "Done" },
        "Done": { "Type": "Succeed" }
    } };
}

asl! {
    mod sort = { "QueryLanguage": "JSONata", "StartAt": "Sort", "States": {
        "Sort": { "Type": "Pass", "Output": "{% $count($sort([1..$states.input], function($a, $b) { $a < $b })) %}", "Next": "More" },
        "More": { "Type": "Choice", "Choices": [{ "Condition": "{% $states.input > 0 %}", "Next": "Sort" }], "Default": "Done" },
        "Done": { "Type": "Succeed" }
    } };
}

asl! {
    mod doubling = { "StartAt": "Double", "States": {
        "Double": { "Type": "Pass", "Parameters": { "x.$": "States.Array($.x, $.x)" }, "Next": "More" },
        "More": { "Type": "Choice", "Choices": [{ "Variable": "$.x", "IsNull": false, "Next": "Double" }], "Default": "Done" },
        "Done": { "Type": "Succeed" }
    } };
}

asl! {
    mod recurse = { "StartAt": "Again", "States": { "Again": {
        "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2",
        "Parameters": { "StateMachineArn": "arn:aws:states:us-east-1:0:stateMachine:recurse" }, "End": true
    } } };
    workflow recurse = self;
}

/// Observers make every step show its events, whatever the policy.
fn registry(is_observed: bool) -> Registry {
    let mut registry = Registry::default();
    macro_rules! add {
        ($($module:ident),*) => {$(
            let mut builder = $module::Workflow::builder(()).limits(Limits::default().child_depth(2));
            if is_observed {
                builder = builder.observer(History::new());
            }
            registry.add(&builder.build().unwrap());
        )*};
    }
    add!(countdowns, scan, sort, doubling, recurse);
    registry
}

fn record(workflow: &str, input: Value, policy: Policy) -> Record {
    let pin = registry(false).current(workflow).unwrap();
    Record::new(pin, "run".into(), input, "seed".into(), policy)
}

/// A run's steps, for as long as each ends in a pause, and at most `most` of them.
fn steps(record: Record, is_observed: bool, most: usize) -> Vec<DecisionBatch> {
    let (mut decider, step) = Decider::start(&registry(is_observed), record, 0).unwrap();
    let mut steps = vec![step];
    while steps.len() < most
        && let Some(Decision::StartTimer { id, delay: 0, .. }) =
            steps.last().unwrap().decisions.last()
    {
        steps.push(decider.feed(Completion::Timer(id.clone()), 0));
    }
    steps
}

fn states(step: &DecisionBatch) -> usize {
    let entries = step
        .events
        .iter()
        .filter(|event| event.kind() == EventKind::StateEntered);
    entries.count()
}

fn items(counts: impl IntoIterator<Item = u32>) -> Value {
    let item = |n: u32| Value::from_iter([("n", n.into())]);
    counts.into_iter().map(item).collect()
}

fn keeping_history() -> Policy {
    Policy {
        keeps_history: true,
        ..Policy::default()
    }
}

/// The ids of the Waits that `steps` start, in order.
fn waits(steps: &[DecisionBatch]) -> Vec<&str> {
    let ids = steps
        .iter()
        .flat_map(|step| &step.decisions)
        .filter_map(Decision::id);
    ids.filter_map(|id| id.strip_prefix("timer-")).collect()
}

// Histories hold their pauses. If a figure here has to change, so must `Revision`.
#[test]
fn pauses_fall_where_the_second_revision_puts_them() {
    let pauses = |workflow, input, policy| -> Vec<_> {
        steps(record(workflow, input, policy), true, 2)
            .iter()
            .map(states)
            .collect()
    };
    let wide = || items([2_000_000_000; 1000]);
    let numbers = (0..50_000).map(|_| Value::from(1000)).collect();
    let found = [
        pauses("countdowns", wide(), Policy::default()),
        pauses("countdowns", wide(), keeping_history()),
        pauses("scan", numbers, Policy::default()),
        pauses("sort", json("3000"), Policy::default()),
        pauses("doubling", json(r#"{"x": 1}"#), keeping_history()),
    ];
    assert_eq!(
        found,
        [[65_532, 65_536], [3820, 3852], [17, 18], [5, 6], [33, 2]]
    );
}

#[test]
fn pauses_change_no_order_and_observers_change_no_pause() {
    let run = |policy, is_observed| {
        let input = items([20_000, 300, 7000, 0, 7100, 19_000]);
        steps(record("countdowns", input, policy), is_observed, 100)
    };
    let (plain, observed) = (run(Policy::default(), false), run(Policy::default(), true));
    assert!(
        plain
            .iter()
            .map(|step| &step.decisions)
            .eq(observed.iter().map(|step| &step.decisions))
    );
    let slow = run(keeping_history(), false);
    assert!(plain.len() > 1 && slow.len() > 5 * plain.len());
    assert_eq!(waits(&plain).len(), 6);
    assert_eq!(waits(&slow), waits(&plain));
}

#[test]
fn a_run_of_costly_states_continues_as_new_before_its_replay_grows_long() {
    let numbers = (0..50_000).map(|_| Value::from(1000)).collect();
    let steps = steps(record("scan", numbers, Policy::default()), false, 100);
    assert!(matches!(
        steps.last().unwrap().decisions.last(),
        Some(Decision::Continue(_))
    ));
    assert_eq!(steps.len(), 9);
}

// The figures are those that the release of format 1 gave.
#[test]
fn the_first_revision_keeps_its_yields() {
    let policy = Policy {
        revision: Revision::First,
        ..keeping_history()
    };
    let input = items([3000, 300, 2400, 0, 2500, 5000]);
    let steps = steps(record("countdowns", input, policy), false, 100);
    assert_eq!(
        steps.iter().map(states).collect::<Vec<_>>(),
        [19_037, 6334, 1042]
    );
    assert_eq!(
        waits(&steps),
        [
            "1.3.2",
            "1.1.602",
            "1.2.4802",
            "1.4.5002",
            "1.0.6002",
            "1.5.10002"
        ]
    );
}

#[test]
fn children_nest_up_to_the_limit() {
    let child_of = |record: &Record| {
        let stored = Record::decode(&record.encode()).unwrap();
        match steps(stored, false, 1).remove(0).decisions.pop().unwrap() {
            Decision::StartChild { record, .. } => Ok(*record),
            Decision::Close(Err(error)) => Err(error),
            other => panic!("{other:?}"),
        }
    };
    let third = |revision| {
        let policy = Policy {
            revision,
            ..Policy::default()
        };
        let first = child_of(&record("recurse", Value::NULL, policy)).unwrap();
        child_of(&child_of(&first).unwrap())
    };
    assert_eq!(
        third(Revision::Second).unwrap_err().name(),
        Some("StepFunctions.ExecutionLimitExceededException")
    );
    assert!(third(Revision::First).is_ok());
}

#[cfg(feature = "sqlite")]
#[tokio::test]
async fn a_store_serves_others_beside_endless_loops_and_stops_them() {
    use asl_durable::{ExecutionStatus, Launch};

    let (costly, wide) = (sort::Workflow::new(()), countdowns::Workflow::new(()));
    let site = crate::store::Site::new();
    let store = site
        .store()
        .serve(&costly)
        .serve(&wide)
        .open()
        .await
        .unwrap();
    let mut loops = Vec::new();
    for launch in [
        Launch::new(&costly, "endless", json("30000")),
        Launch::new(&wide, "endless", items([2_000_000_000; 1000])),
    ] {
        loops.push(store.start(launch).await.unwrap());
    }
    let neighbour = store.start(Launch::new(&costly, "brief", json("0"))).await;
    assert_eq!(neighbour.unwrap().result().await.unwrap(), json("0"));
    for endless in loops {
        endless.stop("Enough", "").await.unwrap();
        assert_eq!(
            endless.describe().await.unwrap().status,
            ExecutionStatus::Aborted
        );
    }
}
