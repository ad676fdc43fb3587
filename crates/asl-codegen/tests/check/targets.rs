use asl_codegen::__private::{Kind, Options, Target};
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
    let mut methods = Vec::new();
    let lines = machine(&text, options)
        .states
        .into_iter()
        .map(|state| match state.kind {
            Kind::Task(task) => {
                let method = (task.callee.clone(), task.sends_token());
                let known = methods.iter().position(|it| *it == method);
                let number = known.unwrap_or(methods.len());
                methods.extend(known.is_none().then_some(method));
                let target = match task.resource.target {
                    Target::Function(it) => format!("function {}", it.name),
                    Target::Activity(it) => format!("activity {}", it.name),
                    Target::Integration(it) => {
                        let family = if it.is_sdk { "sdk" } else { "optimized" };
                        format!("{family} {} {}", it.service, it.action)
                    }
                    Target::Other => "other".to_owned(),
                };
                format!(
                    "method {number}, {} | {target} | {:?} {:?}",
                    task.callee.words(),
                    task.envelope,
                    task.resource.pattern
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
            method 0, charge | function charge | None Response
            method 0, charge | function charge | None Response
            method 0, charge | optimized lambda invoke | Lambda Response
            method 0, charge | optimized lambda invoke | Lambda Response
            method 0, charge | optimized lambda invoke | Lambda Response"#]],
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
            method 0, charge | function charge | None Response
            method 1, charge | function charge | None Response
            method 2, charge | optimized lambda invoke | Lambda Token
            method 3, charge | activity charge | None Response
            method 4, charge | optimized states startExecution | Execution SyncParsed
            method 5, charge | other | None Response
            method 6, charge | other | None Response"#]],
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
            method 0, dynamodb putItem | optimized dynamodb putItem | None Response
            method 0, dynamodb putItem | sdk dynamodb putItem | None Response
            method 1, glue startJobRun | optimized glue startJobRun | None Sync
            method 2, lambda invoke | optimized lambda invoke | None Response
            method 3, states startExecution | optimized states startExecution | Execution Response"#]],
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
            method 0, ChargeArn | function f | None Response
            method 1, RefundArn | function f | None Response
            method 0, ChargeArn | optimized lambda invoke | Lambda Response
            method 2, Send | optimized sqs sendMessage | None Token
            method 3, Stage -ship | function -ship | None Response"#]],
    );
}
