//! `asl_runtime::testing`.

use std::time::{Duration, SystemTime};

use asl_runtime::testing::{Coverage, Gap, Mock, Test};
use asl_runtime::{Status, TaskContext, TaskError, Value, asl};
use serde_json::json;

use crate::panic_of;

asl! {
    pub mod library = {
        "StartAt": "Find Book",
        "States": {
            "Find Book": {
                "Type": "Task",
                "Resource": "arn:aws:states:::lambda:invoke",
                "Parameters": { "FunctionName": "find", "Payload.$": "$.title" },
                "Retry": [{ "ErrorEquals": ["Busy"], "IntervalSeconds": 10 }],
                "Catch": [
                    { "ErrorEquals": ["States.Timeout"], "Next": "Sorry" },
                    { "ErrorEquals": ["States.ALL"], "Next": "Sorry" }
                ],
                "Assign": { "reader.$": "$$.Execution.Name" },
                "OutputPath": "$.Payload",
                "Next": "Any?"
            },
            "Any?": {
                "Type": "Choice",
                "Choices": [{ "Variable": "$[0]", "IsPresent": false, "Next": "Sorry" }],
                "Default": "Each"
            },
            "Each": {
                "Type": "Map",
                "ItemProcessor": {
                    "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
                    "StartAt": "Fetch",
                    "States": { "Fetch": { "Type": "Task", "Resource": "fetch", "End": true } }
                },
                "Next": "Lend"
            },
            "Lend": { "Type": "Wait", "Seconds": 604800, "Next": "Remind" },
            "Remind": {
                "Type": "Pass",
                "Parameters": { "to.$": "$reader", "at.$": "$$.State.EnteredTime", "books.$": "$" },
                "End": true
            },
            "Sorry": { "Type": "Fail", "Error": "NoBook" }
        }
    };
    fn find(String) -> Vec<String>;
}

asl! {
    #[asl(allow(warnings))]
    mod odd = {
        "StartAt": "Draw",
        "States": {
            "Draw": {
                "Type": "Choice",
                "Choices": [
                    { "Variable": "$", "StringEquals": "spin", "Next": "Draw" },
                    { "Variable": "$", "StringEquals": "poll", "Next": "Pause" },
                    { "Variable": "$", "StringEquals": "ask", "Next": "Ask" },
                    { "Variable": "$", "StringEquals": "far", "Next": "Far" }
                ],
                "Default": "Dice"
            },
            "Pause": { "Type": "Wait", "Seconds": 5, "Next": "Draw" },
            "Far": { "Type": "Wait", "Timestamp": "9999-01-01T00:00:00Z", "End": true },
            "Ask": {
                "Type": "Task",
                "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
                "Parameters": { "FunctionName": "ask", "Payload": { "token.$": "$$.Task.Token" } },
                "End": true
            },
            "Dice": {
                "Type": "Pass",
                "Parameters": { "id.$": "States.UUID()", "stage": "${Stage}", "trace.$": "$$.Trace" },
                "End": true
            }
        }
    };
}

asl! {
    mod bounded = {
        "StartAt": "Ask",
        "TimeoutSeconds": 3600,
        "States": {
            "Ask": { "Type": "Task", "Resource": "arn:aws:states:::glue:startJobRun.sync", "End": true }
        }
    };
}

struct Shelves;

impl library::Tasks for Shelves {
    async fn find(&self, _: String, _: TaskContext<'_>) -> Result<Vec<String>, TaskError> {
        Err(TaskError::new("Unreachable", "the catalogue is elsewhere"))
    }

    async fn fetch(&self, place: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        crate::pass(1).await;
        Ok(format!("from {}", place.as_str().unwrap()).into())
    }
}

fn library(find: Mock) -> Test<library::Machine> {
    Test::new().mock("Find Book", find)
}

fn odd() -> Test<odd::Machine> {
    Test::new().set("Stage", "beta").context("Trace", "t-1")
}

pub fn emma() -> serde_json::Value {
    json!({ "title": "Emma" })
}

#[test]
fn a_sequence_runs_through_retries_and_iterations_in_virtual_time() {
    let test = library(
        Mock::throws("Busy", "")
            .times(2)
            .then(Mock::returns(["A", "B", "C"])),
    )
    .mock("Fetch", Mock::returns(1).then(Mock::returns(2)));
    for outcome in [test.run(emma()), test.run(emma())] {
        let expected =
            json!({ "to": "test", "at": "2030-01-08T00:00:30.000Z", "books": [1, 2, 2] });
        assert_eq!(outcome.output(), expected);
        assert_eq!(outcome.elapsed(), Duration::from_secs(604_830));
        let path = [
            "Find Book",
            "Any?",
            "Each",
            "Fetch",
            "Fetch",
            "Fetch",
            "Lend",
            "Remind",
        ];
        assert_eq!(outcome.path(), path);
        assert_eq!(outcome.inputs("Find Book"), vec![json!("Emma"); 3]);
        assert_eq!(
            outcome.raw_inputs("Find Book")[0]["FunctionName"],
            json!("find")
        );
        assert_eq!(
            outcome.inputs("Fetch"),
            [json!("A"), json!("B"), json!("C")]
        );
        let events = outcome.history().events();
        assert!(
            events
                .iter()
                .map(asl_runtime::Event::id)
                .eq(1..=events.len() as u64)
        );
    }
}

#[tokio::test]
async fn tasks_without_a_mock_go_to_the_handlers_even_inside_a_runtime() {
    let find = Mock::from_fn(|title: String| Ok([title.to_uppercase()]));
    let outcome = Test::of(&library::Workflow::new(Shelves))
        .mock("Find Book", find)
        .run(emma());
    assert_eq!(outcome.output()["books"], json!(["from EMMA"]));
}

#[test]
fn a_raw_mock_has_no_envelope_taken_off_or_put_on() {
    let find = Mock::from_fn(|input: Value| Ok(json!({ "Payload": [input["FunctionName"]] })));
    let outcome = library(find.raw())
        .mock("Fetch", Mock::returns(()))
        .run(emma());
    assert_eq!(outcome.inputs("Fetch"), [json!("find")]);
}

#[test]
fn a_mock_of_a_callback_is_bare() {
    assert_eq!(
        odd().mock("Ask", Mock::returns("yes")).run("ask").output(),
        json!("yes")
    );
}

#[test]
fn slow_mocks_meet_timeouts() {
    for mock in [
        Mock::never(),
        Mock::returns(["A"]).after(Duration::from_secs(61)),
    ] {
        let outcome = library(mock).run(emma());
        assert_eq!(outcome.path(), ["Find Book", "Sorry"]);
        assert_eq!(outcome.elapsed(), Duration::from_mins(1));
    }
    let outcome = Test::<bounded::Machine>::new()
        .mock("Ask", Mock::never())
        .run(());
    assert_eq!(outcome.error().status(), Status::TimedOut);
}

#[test]
fn it_starts_anywhere() {
    let outcome = Test::<library::Machine>::new()
        .start_at("Remind")
        .variable("reader", "Ada")
        .start_time(SystemTime::UNIX_EPOCH)
        .run([1]);
    let expected = json!({ "to": "Ada", "at": "1970-01-01T00:00:00.000Z", "books": [1] });
    assert_eq!(outcome.output(), expected);

    let outcome = Test::of(&library::Workflow::new(Shelves))
        .start_at("Fetch")
        .run("F4");
    assert_eq!(outcome.output(), json!("from F4"));
    assert_eq!(outcome.path(), ["Fetch"]);
}

#[test]
fn the_seed_decides_randomness() {
    let draw = |seed| odd().seed(seed).run("dice").output();
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(1)["id"], draw(2)["id"]);
    assert_eq!(
        (&draw(1)["stage"], &draw(1)["trace"]),
        (&"beta".into(), &"t-1".into())
    );
}

#[test]
fn a_misspelt_name_panics_with_the_nearest_first() {
    let test = Test::<library::Machine>::new;
    assert_eq!(
        panic_of(|| test().mock("Fech", Mock::never())),
        "the workflow `library` has no Task `Fech`; it has `Fetch`, `Find Book`"
    );
    assert!(panic_of(|| test().mock("Lend", Mock::never())).contains("no Task `Lend`"));
    assert!(panic_of(|| test().start_at("remind")).contains("it has `Remind`, "));
    assert!(panic_of(|| test().variable("raeder", 1)).ends_with("it has `reader`"));
    assert!(panic_of(|| Test::<odd::Machine>::new().run(())).ends_with("a value for `Stage`"));
}

#[test]
fn no_catcher_hides_a_mistake_in_the_test() {
    let message = |test: Test<library::Machine>| panic_of(|| test.run(emma()));
    assert!(message(Test::new()).starts_with("the Task `Find Book` of `library` was reached"));
    assert_eq!(
        message(library(Mock::throws("Busy", "").times(1))),
        "the mock of `Find Book` has no answer for call number 2"
    );
    let strict = Mock::from_fn(|title: String| -> Result<(), _> { panic!("not {title}") });
    assert_eq!(message(library(strict)), "not Emma");
    let mistyped = message(library(Mock::from_fn(|number: u8| Ok(number))));
    assert!(
        mistyped.starts_with(r#"the mock's input "Emma" is no `u8`"#),
        "{mistyped}"
    );
}

#[test]
fn the_wrong_kind_of_end_panics_with_the_path() {
    let outcome = library(Mock::returns([(); 0])).run(emma());
    assert_eq!(
        panic_of(|| outcome.output()),
        "the execution failed in state `Sorry`: NoBook\npath: [\"Find Book\", \"Any?\", \"Sorry\"]"
    );
    let outcome = odd().run("dice");
    assert!(panic_of(|| outcome.error()).starts_with("the execution succeeded"));
}

#[test]
fn a_run_that_would_never_end_panics() {
    let message = panic_of(|| odd().run("spin"));
    assert!(
        message.contains("250000 events, the last of them in `Draw`;"),
        "{message}"
    );
    let message = panic_of(|| odd().max_events(500).run("poll"));
    assert!(
        message.contains("500 events, the last of them in `Draw`, `Pause`;"),
        "{message}"
    );
    assert_eq!(
        panic_of(|| odd().mock("Ask", Mock::never()).run("ask")),
        "the execution would wait forever: nothing answers `Ask`, and no timeout applies"
    );
    assert_eq!(odd().run("far").output(), json!("far"));
}

#[test]
fn coverage_adds_up() {
    static COVERAGE: Coverage<library::Machine> = Coverage::new();
    let add = |find| COVERAGE.add(&library(find).mock("Fetch", Mock::returns(1)).run(emma()));

    add(Mock::throws("Gone", ""));
    add(Mock::returns([(); 0]));
    let report = "`library`: reached 5 of 11 states, rules and catchers
  missed Catch[0] of `Find Book`
  missed Default of `Any?`
  missed the state `Each`
  missed the state `Lend`
  missed the state `Remind`
  missed the state `Fetch`";
    assert_eq!(panic_of(|| COVERAGE.assert_complete()), report);

    add(Mock::returns(["A"]));
    assert_eq!(COVERAGE.gaps(), [Gap::Catcher("Find Book", 0)]);
    add(Mock::never());
    COVERAGE.assert_complete();
}
