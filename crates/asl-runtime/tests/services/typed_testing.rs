//! The parts of the test kit that know a handler's declared types.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use asl_runtime::testing::{Mock, Test, TestContext};
use asl_runtime::{ErrorNames, Shape, TaskContext, TaskError, asl};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::panic_of;

#[derive(Deserialize)]
struct Payment {
    cents: u32,
}

#[derive(Default, Serialize, Shape)]
struct Receipt {
    id: u32,
    tier: Option<Tier>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<(String, f32)>,
    #[serde(flatten)]
    means: Means,
}

#[derive(Serialize, Shape)]
#[serde(rename_all = "lowercase")]
enum Tier {
    Gold,
}

#[derive(Default, Serialize, Shape)]
#[serde(tag = "means")]
enum Means {
    #[default]
    Cash,
    Card {
        fees: BTreeMap<String, bool>,
    },
}

#[derive(Serialize, Deserialize)]
struct Plain {
    count: u8,
}

#[derive(Serialize)]
struct WriteOnly;

#[derive(ErrorNames)]
enum ChargeError {
    Busy,
    Declined,
}

asl! {
    #[asl(allow(unreachable_state))]
    mod pay = { "StartAt": "Charge", "States": {
        "Charge": {
            "Type": "Task", "Resource": "arn:aws:states:::lambda:invoke", "TimeoutSeconds": 30,
            "Parameters": { "FunctionName": "charge", "Payload.$": "$" },
            "Retry": [{ "ErrorEquals": ["Busy"] }],
            "OutputPath": "$.Payload", "End": true
        },
        "Count": { "Type": "Task", "Resource": "count", "End": true },
        "Age": { "Type": "Task", "Resource": "age", "End": true },
        "Log": { "Type": "Task", "Resource": "log", "End": true },
        "Free": { "Type": "Task", "Resource": "free", "End": true },
        "Ask": { "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "Parameters": { "cents": 1 }, "End": true }
    } };
    #[errors(ChargeError)]
    fn charge(Payment) -> Receipt;
    fn count(Payment) -> Plain;
    fn age(Payment) -> u8;
    fn log(Payment) -> WriteOnly;
    #[state = "Ask"]
    fn ask(Payment) -> Plain;
}

asl! {
    mod shop = { "StartAt": "Pay", "States": {
        "Pay": { "Type": "Task", "Resource": "arn:aws:states:::states:startExecution.sync:2", "Parameters": { "StateMachineArn": "pay", "Input.$": "$" }, "End": true }
    } };
    workflow pay = pay;
}

#[test]
fn a_typed_mock_has_the_handlers_types() {
    let paid = pay::mock::charge(|payment| {
        Ok(Receipt {
            id: payment.cents,
            tier: Some(Tier::Gold),
            ..Receipt::default()
        })
    });
    let mock = pay::mock::charge(|_| Err(ChargeError::Busy))
        .times(2)
        .then(paid);
    let outcome = Test::<pay::Machine>::new()
        .mock("Charge", mock)
        .run(json!({ "cents": 7 }));
    assert_eq!(
        outcome.output(),
        json!({ "id": 7, "tier": "gold", "means": "Cash" })
    );
    assert_eq!(outcome.inputs("Charge").len(), 3);

    let declined = pay::mock::charge(|_| Err(ChargeError::Declined));
    let outcome = Test::<shop::Machine>::new()
        .mock("Charge", declined)
        .run(json!({ "cents": 7 }));
    assert!(outcome.error().cause().unwrap().contains("Declined"));

    let answered = pay::mock::ask(|_| Ok(Plain { count: 2 }));
    let outcome = Test::<pay::Machine>::new()
        .start_at("Ask")
        .mock("Ask", answered)
        .run(());
    assert_eq!(outcome.output(), json!({ "count": 2 }));
}

#[test]
fn a_typed_mock_serves_only_its_own_method_and_input() {
    let (test, mock) = (Test::<pay::Machine>::new(), pay::mock::age(|_| Ok(1)));
    assert_eq!(
        panic_of(|| test.clone().mock("Count", Mock::never().then(mock.clone()))),
        "the Task `Count` does not call `pay::Tasks::age`, which this mock stands in for"
    );
    let message = panic_of(|| {
        test.start_at("Age")
            .mock("Age", mock)
            .run(json!({ "cents": null }))
    });
    assert!(
        message.ends_with("Payment`: invalid type: null, expected u32 at $.cents"),
        "{message}"
    );
}

fn checked(state: &str, mock: Mock) -> Test<pay::Machine> {
    Test::new().check_mocks().start_at(state).mock(state, mock)
}

#[test]
fn a_checked_mock_may_give_what_the_handler_could() {
    let card = Receipt {
        lines: vec![("lamp".into(), 0.5)],
        means: Means::Card {
            fees: [("late".into(), true)].into(),
        },
        ..Receipt::default()
    };
    for (state, mock) in [
        ("Charge", Mock::returns(Receipt::default())),
        ("Charge", Mock::returns(&card)),
        ("Charge", Mock::returns(json!({ "Payload": card })).raw()),
        ("Charge", Mock::throws("Busy", "").then(Mock::returns(card))),
        ("Count", Mock::returns(json!({ "count": 1 }))),
        ("Age", Mock::returns(255)),
        ("Ask", Mock::returns(json!({ "count": 1, "by": "Ada" }))),
        ("Free", Mock::returns("anything")),
    ] {
        assert!(
            checked(state, mock)
                .run(json!({ "cents": 1 }))
                .result()
                .is_ok(),
            "{state}"
        );
    }
    for (state, name) in [
        ("Charge", "States.Timeout"),
        ("Count", "Any"),
        ("Ask", "Any"),
    ] {
        let outcome = checked(state, Mock::throws(name, "")).run(json!({ "cents": 1 }));
        assert_eq!(outcome.error().name(), Some(name));
    }
}

#[test]
fn a_checked_mock_may_give_nothing_else() {
    let receipt = |changes: serde_json::Value| {
        let mut receipt = json!({ "id": 1, "tier": null, "means": "Cash" });
        receipt
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        Mock::returns(receipt)
    };
    for (state, mock, ending) in [
        (
            "Charge",
            Mock::returns("paid"),
            r#"`$` is "paid", not `Receipt`"#,
        ),
        (
            "Charge",
            Mock::returns(json!({ "id": 1, "means": "Cash" })),
            "`$` lacks `tier`, which `Receipt` always has",
        ),
        (
            "Charge",
            receipt(json!({ "total": 1 })),
            "`$` has `total`, which `Receipt` lacks",
        ),
        (
            "Charge",
            receipt(json!({ "id": 1.5 })),
            "`$.id` is 1.5, not an integer",
        ),
        (
            "Charge",
            receipt(json!({ "tier": "Gold" })),
            r#"`$.tier` is "Gold", not any variant of `Tier`"#,
        ),
        (
            "Charge",
            receipt(json!({ "lines": [[1, 1]] })),
            "`$.lines[0][0]` is 1, not a string",
        ),
        (
            "Charge",
            receipt(json!({ "means": "Card" })),
            "`$` does not hold any variant of `Means`",
        ),
        ("Charge", receipt(json!({})).raw(), "which has no `Payload`"),
        (
            "Charge",
            Mock::throws("Bussy", ""),
            "threw `Bussy`, which is not any variant of `ChargeError`",
        ),
        ("Count", Mock::returns(json!({})), "missing field `count`"),
        (
            "Count",
            Mock::returns(json!({ "count": 1, "by": "Ada" })),
            r#"that would be written as {"count":1}"#,
        ),
        ("Age", Mock::returns(256), "expected u8"),
        ("Ask", Mock::returns(json!({})), "missing field `count`"),
        (
            "Log",
            Mock::returns(()),
            "derives neither `Shape` nor `Deserialize`",
        ),
    ] {
        let message = panic_of(|| checked(state, mock).run(json!({ "cents": 1 })));
        assert!(
            message.starts_with(&format!("the mock of `{state}` ")) && message.ends_with(ending),
            "{message}"
        );
    }
}

#[test]
fn a_checked_mock_refuses_the_input_that_the_handler_would_even_in_a_child() {
    let test = Test::<shop::Machine>::new().mock("Charge", Mock::returns(Receipt::default()));
    assert!(test.run(json!({})).result().is_ok());
    let message = panic_of(|| test.check_mocks().run(json!({})));
    assert!(
        message.starts_with("the mock of `Charge` got {}, which is no "),
        "{message}"
    );
}

asl! {
    mod report = { "StartAt": "Report", "States": {
        "Report": { "Type": "Task", "Resource": "report", "End": true }
    } };
    type Data = u32;
    fn report(()) -> (String, u32);
}

struct Reporter;

impl report::Tasks for Reporter {
    async fn report(&self, (): (), cx: TaskContext<'_, u32>) -> Result<(String, u32), TaskError> {
        cx.heartbeat();
        Ok((cx.idempotency_key(), *cx.data()))
    }
}

#[tokio::test]
async fn a_handler_called_alone_sees_what_it_would_in_an_execution() {
    let context = TestContext::new::<report::Machine>("Report")
        .execution_name("night")
        .data(7);
    let alone = report::Tasks::report(&Reporter, (), context.get()).await;
    let workflow = report::Workflow::new(Reporter);
    let within = workflow
        .execution()
        .name("night")
        .data(7)
        .run(asl_runtime::Value::NULL)
        .await;
    assert_eq!(within.unwrap(), json!(alone.unwrap()));
    assert_eq!(context.heartbeats(), 1);
}

#[test]
fn a_test_context_has_its_tasks_fields_until_they_are_set() {
    let ends_in = |context: &TestContext, seconds| {
        let (before, timeout) = (Instant::now(), Duration::from_secs(seconds));
        let deadline = context.get().deadline().unwrap();
        (before + timeout..=Instant::now() + timeout).contains(&deadline)
    };
    let context = TestContext::new::<shop::Machine>("pay/Charge");
    let cx = context.get();
    assert_eq!(
        (cx.workflow_name(), cx.execution_name(), cx.state()),
        ("pay", "test", "Charge")
    );
    assert_eq!(
        (cx.attempt(), cx.task_token(), cx.credentials()),
        (1, None, None)
    );
    assert!(ends_in(&context, 30));

    let context = TestContext::new::<pay::Machine>("Ask");
    assert_eq!(context.get().task_token(), Some("test-token"));
    let context = context
        .attempt(3)
        .task_token("t")
        .credentials("role")
        .timeout_seconds(5);
    let cx = context.get();
    assert_eq!(
        (cx.attempt(), cx.task_token(), cx.credentials()),
        (3, Some("t"), Some(&"role".into()))
    );
    assert!(ends_in(&context, 5));

    let message = panic_of(|| TestContext::new::<report::Machine>("Reprot"));
    assert_eq!(
        message,
        "the workflow `report` has no Task `Reprot`; it has `Report`"
    );
}

#[derive(Deserialize, Shape)]
struct Label<'a> {
    text: &'a str,
}

asl! {
    #[asl(typed)]
    mod borrowing = { "StartAt": "Label", "States": {
        "Label": { "Type": "Task", "Resource": "label", "Next": "Shout" },
        "Shout": { "Type": "Task", "Resource": "shout", "End": true }
    } };
    fn label(Label<'_>) -> String;
    fn shout(&str) -> String;
}

#[test]
fn mocks_work_where_arguments_borrow() {
    let test = Test::<borrowing::Machine>::new()
        .mock(
            "Label",
            borrowing::mock::label(|label| Ok(label.text.to_owned())),
        )
        .mock(
            "Shout",
            borrowing::mock::shout(|text| Ok(text.to_uppercase())),
        );
    assert_eq!(test.run(json!({ "text": "lamp" })).output(), "LAMP");

    let test = test.check_mocks().mock("Label", Mock::returns("bulb"));
    assert_eq!(test.run(json!({ "text": "lamp" })).output(), "BULB");
    assert!(panic_of(|| test.run(json!({}))).ends_with("missing field `text`"));
}
