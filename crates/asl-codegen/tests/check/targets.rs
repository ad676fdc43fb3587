use asl_codegen::__private::{Kind, Options};
use expect_test::{Expect, expect};
use serde_json::{Map, json};

use crate::{machine, substituting};

/// Each Task is a resource, perhaps followed by a space and its `FunctionName` or `StateMachineArn`.
#[track_caller]
#[expect(
    clippy::needless_pass_by_value,
    reason = "callers write `expect!` in place"
)]
fn check_targets(tasks: &[&str], options: &Options, expected: Expect) {
    let mut states = Map::new();
    for (index, task) in tasks.iter().enumerate() {
        let (resource, parameters) = match task.split_once(' ') {
            Some((resource, name)) => (
                resource,
                json!({"FunctionName": name, "StateMachineArn": name}),
            ),
            None => (*task, json!({})),
        };
        let state =
            json!({"Type": "Task", "Resource": resource, "Parameters": parameters, "End": true});
        states.insert(format!("{index:02}"), state);
    }
    let text = json!({"StartAt": "00", "States": states}).to_string();
    let lines = machine(&text, options)
        .states
        .into_iter()
        .map(|state| match state.kind {
            Kind::Task(task) => {
                let it = task.target;
                format!(
                    "{} | {} | {:?} {:?}",
                    it.name, it.identity, it.service, it.pattern
                )
            }
            other => panic!("{other:?}"),
        });
    expected.assert_eq(&lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn one_function_is_one_target() {
    check_targets(
        &[
            "arn:aws:lambda:eu-west-1:1:function:charge",
            "arn:aws-cn:lambda:eu-west-1:1:function:charge:$LATEST",
            "arn:aws:states:::lambda:invoke charge:live",
            "arn:aws:states:::lambda:invoke 1:function:charge",
            "arn:${AWS::Partition}:states:::lambda:invoke arn:aws:lambda:${AWS::Region}:1:function:charge",
        ],
        &Options::default(),
        expect![[r#"
            charge | function charge | Function Response
            charge | function charge | Function Response
            charge | function charge | LambdaInvoke Response
            charge | function charge | LambdaInvoke Response
            charge | function charge | LambdaInvoke Response"#]],
    );
}

#[test]
fn distinct_targets_keep_apart() {
    check_targets(
        &[
            "arn:aws:lambda:eu-west-1:1:function:charge",
            "arn:aws:lambda:eu-west-1:2:function:charge",
            "arn:aws:states:::lambda:invoke.waitForTaskToken charge",
            "arn:aws:states:eu-west-1:1:activity:charge",
            "arn:aws:states:::states:startExecution.sync:2 arn:aws:states:eu-west-1:1:stateMachine:charge",
            "https://one.example/charge",
            "https://two.example/charge/",
        ],
        &Options::default(),
        expect![[r#"
            charge | in eu-west-1:1 function charge | Function Response
            charge | in eu-west-1:2 function charge | Function Response
            charge | token function charge | LambdaInvoke Token
            charge | activity charge | Activity Response
            charge | machine charge | StartExecution SyncParsed
            charge | resource https://one.example/charge | Other Response
            charge | resource https://two.example/charge/ | Other Response"#]],
    );
}

#[test]
fn integrations_are_named_by_service_and_action() {
    check_targets(
        &[
            "arn:aws:states:::dynamodb:putItem",
            "arn:aws:states:::aws-sdk:dynamodb:putItem",
            "arn:aws:states:::glue:startJobRun.sync",
            "arn:aws:states:::lambda:invoke",
            "arn:aws:states:::states:startExecution",
        ],
        &Options::default(),
        expect![[r#"
            dynamodb putItem | action dynamodb putItem | Other Response
            dynamodb putItem | action dynamodb putItem | Other Response
            glue startJobRun | action glue startJobRun | Other Sync
            lambda invoke | action lambda invoke | Other Response
            states startExecution | action states startExecution | StartExecution Response"#]],
    );
}

#[test]
fn names_come_before_substitution_and_behaviour_after() {
    let function = "arn:aws:lambda:eu-west-1:1:function:f";
    check_targets(
        &[
            "${ChargeArn}",
            "${RefundArn}",
            "arn:aws:states:::lambda:invoke ${ ChargeArn }:$LATEST",
            "${Send}",
            "arn:aws:lambda:::function:${Stage}-ship",
        ],
        &substituting(&[
            ("ChargeArn", function),
            ("RefundArn", function),
            ("Send", "arn:aws:states:::sqs:sendMessage.waitForTaskToken"),
            ("Stage", ""),
        ]),
        expect![[r#"
            ChargeArn | function ${ChargeArn} | Function Response
            RefundArn | function ${RefundArn} | Function Response
            ChargeArn | function ${ChargeArn} | LambdaInvoke Response
            Send | token function ${Send} | Other Token
            Stage -ship | function ${Stage}-ship | Function Response"#]],
    );
}
