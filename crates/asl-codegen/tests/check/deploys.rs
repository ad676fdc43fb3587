//! Where AWS deploys more than the specification allows, or less.

use asl_codegen::__private::{
    Code, ExprKind, Kind, Level, Map, Options, Wait, machine_for_display,
};
use expect_test::expect;

use crate::{aws, check_with, machine, one_state, run, source, summary};

const BODY: &str = r#""StartAt": "B", "States": {"B": {"Type": "Succeed"}}"#;

fn map(fields: &str) -> String {
    one_state(&format!(
        r#""Type": "Map", "End": true, "ItemProcessor": {{{BODY}}}, {fields}"#
    ))
}

fn task(resource: &str, fields: &str) -> String {
    one_state(&format!(
        r#""Type": "Task", "End": true, "Resource": "arn:aws:states:::{resource}"{fields}"#
    ))
}

fn wait(timestamp: &str) -> String {
    one_state(&format!(
        r#""Type": "Wait", "End": true, "Timestamp": "{timestamp}""#
    ))
}

fn reader(config: &str) -> String {
    map(&format!(
        r#""ItemReader": {{"Resource": "arn:aws:states:::s3:getObject", "ReaderConfig": {{{config}}}}}"#
    ))
}

fn on_aws(definitions: &[String]) -> String {
    let summaries = definitions.iter().map(|it| summary(&source(it), &aws()));
    summaries.collect()
}

fn map_on_aws(fields: &str) -> Box<Map> {
    match machine(&map(fields), &aws()).states.remove(0).kind {
        Kind::Map(map) => map,
        other => panic!("{other:?}"),
    }
}

#[test]
fn only_the_aws_dialect_accepts_what_only_aws_deploys() {
    let definitions = [
        task(
            "activity:a",
            r#", "TimeoutSeconds": 5, "HeartbeatSeconds": 5"#,
        ),
        format!(r#"{{"TimeoutSeconds": 0, {BODY}}}"#),
        map(r#""ItemBatcher": {"MaxItemsPerBatch": 0, "MaxInputBytesPerBatch": 0}"#),
        map(r#""ItemBatcher": {}"#),
        map(r#""ResultWriter": {}"#),
        map(r#""ResultSelector": null"#),
        map(r#""ItemSelector": null"#),
        wait("2030-01-31t09:00:00z"),
        wait("2030-01-31T09:00+01:00"),
    ];
    for definition in &definitions {
        assert!(
            run(definition, &Options::default()).has_errors(),
            "{definition}"
        );
    }
    expect![[r#"
        warning nonstandard «5» `HeartbeatSeconds` is not less than `TimeoutSeconds` | AWS deploys this, and here the timeout comes first
        warning nonstandard «0» `TimeoutSeconds` is 0 | AWS deploys this, and here it sets no limit
        warning nonstandard «0» `MaxItemsPerBatch` is 0 | AWS deploys this, and here it sets no limit
        warning nonstandard «0» `MaxInputBytesPerBatch` is 0 | AWS deploys this, and here it sets no limit
        warning nonstandard «"ItemBatcher"» `ItemBatcher` sets no limit | AWS deploys this, and here each batch is as large as a payload may be
        ok
        ok
        ok
        ok
        ok
    "#]].assert_eq(&on_aws(&definitions));
}

#[test]
fn a_zero_or_a_null_counts_as_absent() {
    let zero = format!(r#"{{"TimeoutSeconds": 0, {BODY}}}"#);
    assert_eq!(machine(&zero, &aws()).timeout_seconds, None);
    let limits = r#""ItemBatcher": {"MaxItemsPerBatch": 0, "MaxInputBytesPerBatch": 9}"#;
    let batcher = map_on_aws(limits).batcher.unwrap();
    assert!(batcher.max_items.is_none() && batcher.max_bytes.is_some());
    assert!(map_on_aws(r#""ResultWriter": {}"#).writer.is_none());
    assert!(
        map_on_aws(r#""ItemSelector": null"#)
            .item_selector
            .is_none()
    );
    let selector = machine(&map(r#""ResultSelector": null"#), &aws());
    assert!(selector.states[0].result_selector.is_none());
    assert!(run(&task("activity:a", r#", "TimeoutSeconds": 0"#), &aws()).has_errors());
}

#[test]
fn a_loose_timestamp_compiles_to_the_standard_one() {
    let kind = machine(&wait("2030-01-31t09:00z"), &aws())
        .states
        .remove(0)
        .kind;
    let Kind::Wait(Wait::Timestamp(timestamp)) = kind else {
        panic!("{kind:?}");
    };
    assert!(matches!(timestamp.kind, ExprKind::String(it) if it == "2030-01-31T09:00:00Z"));
}

#[test]
fn aws_refuses_only_the_unreachable_state_that_nothing_names() {
    let yaml = "StartAt: A\nStates:\n  A: {Type: Succeed}\n  B: {Type: Pass, Next: C}\n  C: {Type: Pass, Next: B}\n  D: {Type: Succeed}";
    check_with(
        yaml,
        &aws(),
        expect![[r#"
        warning unreachable-state «B» the state `B` is unreachable | with 1 more that only it leads to
        unreachable-state «D» the state `D` is unreachable
    "#]],
    );
    let allowed = Options {
        levels: vec![(Code::UnreachableState, Level::Allow)],
        ..aws()
    };
    check_with(
        yaml,
        &allowed,
        expect![[r#"
        warning endless-loop «B» the loop through `B` has no way out | no transition leads from here to an end
    "#]],
    );
}

#[test]
fn what_aws_would_refuse_is_a_warning_in_its_dialect() {
    let parameters = r#", "Parameters": {}"#;
    let definitions = [
        one_state(&format!(
            r#""Type": "Map", "End": true, "ItemProcessor": {{{BODY}, "ProcessorConfig": {{"ExecutionType": "EXPRESS"}}}}"#
        )),
        one_state(&format!(
            r#""Type": "Map", "End": true, "QueryLanguage": "JSONata", "Iterator": {{{BODY}}}"#
        )),
        reader(r#""InputType": "CSV""#),
        reader(r#""InputType": "JSONL", "CSVHeaderLocation": "FIRST_ROW""#),
        task("activity:a", r#", "Credentials": {"RoleArn": "r"}"#),
        task("lambda:invoke.sync", parameters),
        task("aws-sdk:glue:startJobRun.sync", parameters),
        task("ecs:runTask.sync:2", parameters),
        task("dynamodb:putItem.waitForTaskToken", parameters),
        task("sns:publish", ""),
        "StartAt: A\nStates: {A: {Type: Pass, Next: B, End: false}, B: {Type: Succeed}}".to_owned(),
        map(r#""MaxConcurrency": 2.0"#),
    ];
    for definition in &definitions {
        assert_eq!(summary(&source(definition), &Options::default()), "ok\n");
    }
    expect![[r#"
        warning refused-by-aws «"ExecutionType"» AWS would refuse `ExecutionType` on an inline Map | remove it, or set `Mode` to DISTRIBUTED
        warning refused-by-aws «"Iterator"» AWS would refuse `Iterator` in a JSONata state | rename it `ItemProcessor`
        warning refused-by-aws «"ReaderConfig"» AWS would refuse a CSV reader without `CSVHeaderLocation` | set it to FIRST_ROW or GIVEN
        warning refused-by-aws «"CSVHeaderLocation"» AWS would refuse `CSVHeaderLocation` where `InputType` is not CSV | remove it
        warning refused-by-aws «"Credentials"» AWS would refuse `Credentials` on an activity | remove it
        warning refused-by-aws «"arn:aws:states:::lambda» AWS would refuse `.sync` on `lambda:invoke` | this integration has no such pattern
        warning refused-by-aws «"arn:aws:states:::aws-sd» AWS would refuse `.sync` on `glue:startJobRun` | this integration has no such pattern
        warning refused-by-aws «"arn:aws:states:::ecs:ru» AWS would refuse `.sync:2` on `ecs:runTask` | this integration has no such pattern
        warning refused-by-aws «"arn:aws:states:::dynamo» AWS would refuse `.waitForTaskToken` on `dynamodb:putItem` | this integration has no such pattern
        warning refused-by-aws «"arn:aws:states:::sns:pu» AWS would refuse a service integration without `Parameters` | add the call's parameters, or `{}` if it has none
        warning refused-by-aws «End» AWS would refuse `End` beside `Next`, even if it is `false` | remove it
        warning refused-by-aws «2.0» AWS would refuse `MaxConcurrency` with a fraction or an exponent | write `2`
    "#]].assert_eq(&on_aws(&definitions));
}

#[test]
fn what_aws_offers_gets_no_warning() {
    let parameters = r#", "Parameters": {}"#;
    let definitions = [
        task("aws-sdk:dynamodb:putItem.waitForTaskToken", parameters),
        task("ecs:runTask.sync", parameters),
        task("states:startExecution.sync:2", parameters),
        task("next-year:startJob.sync", parameters),
        reader(r#""InputType": "MANIFEST", "CSVDelimiter": "PIPE""#),
    ];
    assert_eq!(on_aws(&definitions), "ok\n".repeat(definitions.len()));
}

#[test]
fn an_invalid_regular_expression_is_a_warning() {
    let filter = |regex| {
        one_state(&format!(
            r#""Type": "Succeed", "InputPath": "$[?(@.a =~ {regex})]""#
        ))
    };
    let definitions = ["/é(b/i", "/(?i)[a-z]++/", "/a # (/x"].map(filter);
    expect![[r#"
        warning invalid-regex «(» the regular expression is invalid, so it matches nothing | this group is never closed
        ok
        ok
    "#]].assert_eq(&on_aws(&definitions));
}

#[test]
fn a_definition_of_either_dialect_can_be_shown() {
    let only_aws = map(r#""ItemBatcher": {}"#);
    let only_spec = "StartAt: A\nStates: {A: {Type: Succeed}, B: {Type: Fail, Error: '${B}'}}";
    assert!(machine_for_display(&only_aws).is_ok() && machine_for_display(only_spec).is_ok());
    let error = machine_for_display(&only_spec.replace("At: A", "At: C")).unwrap_err();
    assert!(error.contains("no state named `C`"), "{error}");
}
