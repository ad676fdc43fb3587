//! Data and histories that grow without end stop with an ASL error.

use asl_runtime::{History, Limits, asl};

use crate::{error_name, run, run_aws, value};

const DATA_LIMIT: &str = "States.DataLimitExceeded";

/// A machine that repeats one Pass state for ever.
macro_rules! repeat {
    ($run:ident, $field:tt: $template:tt) => {
        $run!({"StartAt": "Grow", "States": {
            "Grow": {"Type": "Pass", $field: $template, "Next": "Again"},
            "Again": {"Type": "Choice", "Choices": [{"Variable": "$$.Never", "IsPresent": true, "Next": "Done"}], "Default": "Grow"},
            "Done": {"Type": "Succeed"}
        }}, {"s": "x"})
    };
}

#[tokio::test]
async fn data_that_nests_or_doubles_is_refused() {
    let nested = repeat!(run, "Parameters": {"inner.$": "$"}).unwrap_err();
    assert!(
        nested
            .cause()
            .unwrap()
            .ends_with("Its output nests deeper than the limit of 256 levels."),
        "{nested}"
    );
    assert_eq!(
        error_name(repeat!(run, "Parameters": {"a.$": "$", "b.$": "$"})),
        DATA_LIMIT
    );
    assert_eq!(
        error_name(repeat!(run, "Parameters": {"s.$": "States.Format('{}{}', $.s, $.s)"})),
        DATA_LIMIT
    );
    assert_eq!(
        error_name(repeat!(run_aws, "Parameters": {"s.$": "States.JsonToString($)"})),
        DATA_LIMIT
    );
}

#[tokio::test]
async fn a_variable_that_nests_is_refused() {
    let result = run!({"StartAt": "Set", "States": {
        "Set": {"Type": "Pass", "Assign": {"v": 0}, "Next": "Grow"},
        "Grow": {"Type": "Choice", "Default": "Done", "Choices": [
            {"Variable": "$v", "IsPresent": true, "Assign": {"v.$": "States.Array($v)"}, "Next": "Grow"}
        ]},
        "Done": {"Type": "Succeed"}
    }}, {});
    assert_eq!(error_name(result), DATA_LIMIT);
}

asl! {
    mod wrap = {"StartAt": "A", "States": {
        "A": {"Type": "Pass", "Parameters": {"v.$": "$"}, "Next": "B"},
        "B": {"Type": "Pass", "Next": "C"},
        "C": {"Type": "Succeed"}
    }};
}

#[tokio::test]
async fn the_payload_limit_is_exact() {
    let input = r#"["é\n",-1.5,100]"#;
    let within = |bytes| {
        wrap::Workflow::builder(())
            .limits(Limits::default().payload_bytes(bytes))
            .build()
            .unwrap()
            .run_json(input)
    };
    assert_eq!(
        within(input.len() + 6).await.unwrap().len(),
        input.len() + 6
    );
    assert_eq!(
        within(input.len() + 5).await.unwrap_err().state(),
        Some("A")
    );
    assert_eq!(error_name(within(input.len() - 1).await), DATA_LIMIT);
}

#[tokio::test]
async fn the_history_limit_holds_whether_or_not_it_is_observed() {
    assert_eq!(
        error_name(repeat!(run_aws, "Parameters": {})),
        "States.Runtime"
    );
    let history = History::new();
    let workflow = wrap::Workflow::builder(())
        .limits(Limits::default().history_events(Some(6)))
        .build()
        .unwrap();
    let observed = workflow
        .execution()
        .observer(history.clone())
        .run(value("1"))
        .await;
    assert_eq!(observed.as_ref().unwrap_err().state(), Some("C"));
    assert_eq!(observed, workflow.run(value("1")).await);
    assert_eq!(history.events().len(), 6);
}
