//! Definitions as they are deployed to AWS.

use asl_runtime::{TaskContext, TaskError, Value, asl};

use crate::{run_aws, value};

asl! {
    #[asl(machine = "Greet")]
    mod greet = "tests/workflows/templates/template.yaml";
}

asl! {
    #[asl(machine = "Shell")]
    mod shell = "tests/workflows/templates/template.yaml";
}

struct Echo;

impl greet::Tasks for Echo {
    async fn welcome(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(input)
    }
}

#[tokio::test]
async fn references_name_the_methods_and_the_settings() {
    let workflow = greet::Workflow::builder(Echo).set("Guests", "guests-dev");
    let output = workflow.build().unwrap().run(value("{}")).await;
    assert_eq!(output.unwrap(), value(r#"{"table": "guests-dev"}"#));
}

#[tokio::test]
async fn an_escaped_placeholder_stays_text_in_an_expression() {
    let workflow = shell::Workflow::builder(()).set("AWS::Region", "eu-west-1");
    let error = workflow
        .build()
        .unwrap()
        .run(value("{}"))
        .await
        .unwrap_err();
    assert_eq!(
        (error.name(), error.cause()),
        (Some("${HOME}"), Some("${HOME} in eu-west-1"))
    );
}

#[tokio::test]
async fn a_fail_states_cause_may_hold_a_setting() {
    asl! {
        mod refuse = {"StartAt": "A", "States": {"A": {"Type": "Fail", "Cause": "not in ${Stage}"}}};
    }
    let workflow = refuse::Workflow::builder(()).set("Stage", "dev");
    let error = workflow
        .build()
        .unwrap()
        .run(value("{}"))
        .await
        .unwrap_err();
    assert_eq!(error.cause(), Some("not in dev"));
}

#[tokio::test]
async fn what_only_aws_deploys_runs_as_if_the_field_were_absent() {
    let output = run_aws!({
        "TimeoutSeconds": 0,
        "StartAt": "Wait",
        "States": {
            "Wait": {"Type": "Wait", "Timestamp": "2020-07-01t08:30z", "Next": "Each"},
            "Each": {
                "Type": "Map",
                "ItemBatcher": {"MaxItemsPerBatch": 0},
                "ItemSelector": null,
                "ResultSelector": null,
                "ResultWriter": {},
                "ItemProcessor": {
                    "ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"},
                    "StartAt": "Keep",
                    "States": {"Keep": {"Type": "Succeed"}}
                },
                "End": true
            }
        }
    }, [1, 2, 3]);
    assert_eq!(output.unwrap(), value(r#"[{"Items": [1, 2, 3]}]"#));
}
