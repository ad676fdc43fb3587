use asl_codegen::__private::{Code, Kind, Level, Options};
use expect_test::expect;

use crate::{aws, check, check_states, check_with, machine, one_state, run};

#[test]
fn a_misspelt_field_is_reported_once() {
    check_states(
        &[
            r#""type": "Succeed""#,
            r#""Type": "Suceed""#,
            r#""Type": "Pass", "end": true"#,
            r#""Type": "Task", "Resouce": "r", "End": true"#,
            r#""Type": "Wait", "Seconds": 1, "ResultPath": "$", "End": true"#,
            r#""Type": "Task", "Resource": "r", "End": true, "Retry": [{"ErrorEquals": ["E"], "MaxRetries": 1}]"#,
        ],
        expect![[r#"
            unknown-field «"type"» a Succeed state has no field `type` | did you mean `Type`? | field names are case-sensitive
            invalid-value «"Suceed"» `Type` cannot be `Suceed` | did you mean `Succeed`? | it takes Pass, Task, Choice, Wait, Succeed, Fail, Parallel, Map
            unknown-field «"end"» a Pass state has no field `end` | did you mean `End`? | field names are case-sensitive
            unknown-field «"Resouce"» a Task state has no field `Resouce` | did you mean `Resource`?
            unknown-field «"ResultPath"» a Wait state has no field `ResultPath` | these states take it: Pass, Task, Parallel, Map
            unknown-field «"MaxRetries"» a retrier has no field `MaxRetries` | did you mean `MaxAttempts`? | only the 2016 specification called it `MaxRetries`
        "#]],
    );
}

#[test]
fn fields_are_required_or_exclusive() {
    check_states(
        &[
            "",
            r#""Type": "Pass""#,
            r#""Type": "Pass", "End": false"#,
            r#""Type": "Pass", "End": true, "Next": "A""#,
            r#""Type": "Wait", "End": true"#,
            r#""Type": "Wait", "Seconds": 1, "TimestampPath": "$.t", "End": true"#,
            r#""Type": "Fail", "Error": "E", "ErrorPath": "$.e""#,
            r#""Type": "Parallel", "Branches": [], "End": true"#,
            r#""Type": "Map", "End": true"#,
        ],
        expect![[r#"
            missing-field «"A"» a state needs `Type`
            missing-field «"A"» a Pass state needs `Next` or `"End": true`
            missing-field «"A"» a Pass state needs `Next` or `"End": true`
            conflicting-fields «"End"» `End` cannot be used with `Next`
            missing-field «"A"» a Wait state needs `Seconds` or `Timestamp`
            conflicting-fields «"TimestampPath"» `TimestampPath` cannot be used with `Seconds`
            conflicting-fields «"ErrorPath"» `ErrorPath` cannot be used with `Error`
            invalid-value «[]» `Branches` cannot be empty
            missing-field «"A"» a Map state needs `ItemProcessor`
        "#]],
    );
}

#[test]
fn values_have_types_and_ranges() {
    check_states(
        &[
            r#""Type": "Wait", "Seconds": 1.0, "End": true"#,
            r#""Type": "Wait", "Seconds": 1.5, "End": true"#,
            r#""Type": "Wait", "Seconds": "5", "End": true"#,
            r#""Type": "Wait", "Seconds": "$.delay", "End": true"#,
            r#""Type": "Wait", "Timestamp": "2030-02-30T00:00:00Z", "End": true"#,
            r#""Type": "Task", "Resource": "", "End": true"#,
            r#""Type": "Task", "Resource": {"Ref": "F"}, "End": true"#,
            r#""Type": "Task", "Resource": "r", "TimeoutSeconds": 5, "HeartbeatSeconds": 5, "End": true"#,
            r#""Type": "Task", "Resource": "r", "HeartbeatSeconds": 500, "End": true"#,
        ],
        expect![[r#"
            ok
            invalid-value «1.5» `Seconds` must be an integer from 0 to 99999999, not 1.5
            wrong-type «"5"» `Seconds` must be a number, not a string | remove the quotes
            wrong-type «"$.delay"» `Seconds` must be a number, not a string | only a field whose name ends in `Path` takes a path
            invalid-value «"2030-02-30T00:00:00Z"» `Timestamp` must be an RFC 3339 timestamp, such as `2030-01-31T09:00:00Z`
            invalid-value «""» `Resource` cannot be empty
            wrong-type «{"Ref": "F"}» `Resource` must be a string, not an object | read the template that includes this file, or write a `${Key}` in place of the function
            invalid-value «5» `HeartbeatSeconds` must be less than `TimeoutSeconds`
            ok
        "#]],
    );
}

#[test]
fn retriers_and_catchers() {
    check(
        "
        StartAt: A
        States:
          A:
            Type: Task
            Resource: r
            End: true
            Retry:
              - {ErrorEquals: [States.ALL], BackoffRate: 0.5, JitterStrategy: full}
              - {ErrorEquals: [States.Timeot, States.OutputMatchFailure, States.Http.Socket]}
            Catch:
              - {ErrorEquals: []}
              - {ErrorEquals: [E, States.ALL], Next: A}",
        expect![[r#"
            misplaced-wildcard «States.ALL» `States.ALL` matches every error, so it must come last
            invalid-value «0.5» `BackoffRate` must be at least 1, not 0.5
            invalid-value «full» `JitterStrategy` cannot be `full` | did you mean `FULL`? | it takes FULL, NONE
            warning reserved-error-name «States.Timeot» the language has no error named `States.Timeot` | did you mean `States.Timeout`? | names that start with `States.` are reserved
            warning reserved-error-name «States.OutputMatchFailur» the language has no error named `States.OutputMatchFailure` | did you mean `States.ResultPathMatchFailure`? | only the 2016 specification had this name
            missing-field «{ErrorEquals: []}» a catcher needs `Next`
            invalid-value «[]» `ErrorEquals` cannot be empty
            misplaced-wildcard «States.ALL» `States.ALL` matches every error, so it must stand alone
        "#]],
    );
}

#[test]
fn choice_rules() {
    check(
        "
        StartAt: A
        States:
          A:
            Type: Choice
            Choices:
              - {Variable: $.a, NumericEquals: one, Next: B}
              - {Variable: $.a, StringEqual: x, Next: B}
              - {Variable: $.a, IsNull: true, IsString: true, Next: B}
              - {Variable: $.a, Next: B}
              - {IsPresent: true, Next: B}
              - {And: [], Next: B}
              - {Not: {Variable: $.a, IsNull: true, Next: B}, Next: B}
              - {Condition: true, Next: B}
          B: {Type: Succeed}",
        expect![[r#"
            wrong-type «one» `NumericEquals` must be a number, not a string
            unknown-field «StringEqual» a Choice rule has no field `StringEqual` | did you mean `StringEquals`?
            conflicting-fields «IsString» `IsString` cannot be used with `IsNull`
            missing-field «{Variable: $.a, Next: B}» a Choice rule needs an operator, such as `StringEquals`, `IsPresent` or `And`
            missing-field «{IsPresent: true, Next: » a Choice rule needs `Variable`
            invalid-value «[]» `And` cannot be empty
            unknown-field «Next» a nested Choice rule has no field `Next`
            wrong-query-language «Condition» `Condition` is a JSONata field, but this state uses JSONPath | use `Variable` and an operator, or set the state's `QueryLanguage` to "JSONata"
        "#]],
    );
}

#[test]
fn map_fields() {
    check(
        "
        StartAt: A
        States:
          A:
            Type: Map
            End: true
            Label: a b
            ToleratedFailurePercentage: 101
            ItemProcessor: {ProcessorConfig: {Mode: DISTRIBUTED}, StartAt: B, States: {B: {Type: Succeed}}}
            ItemReader: {Resource: r, ReaderConfig: {InputType: csv, CSVHeaderLocation: GIVEN, ItemsPointer: a}}
            ItemBatcher: {}
            ResultWriter: {}",
        expect![[r#"
            invalid-name «a b» a label cannot contain ' '
            invalid-value «101» `ToleratedFailurePercentage` must be from 0 to 100, not 101
            missing-field «ProcessorConfig» `ProcessorConfig` needs `ExecutionType` when `Mode` is DISTRIBUTED
            missing-field «ReaderConfig» `ReaderConfig` needs `CSVHeaders` when `CSVHeaderLocation` is GIVEN
            invalid-value «csv» `InputType` cannot be `csv` | did you mean `CSV`? | it takes JSON, JSONL, CSV, MANIFEST, PARQUET
            invalid-value «a» `ItemsPointer` must be a JSON Pointer, which starts with `/`
            missing-field «ItemBatcher» `ItemBatcher` needs `MaxItemsPerBatch` or `MaxInputBytesPerBatch`
            missing-field «ResultWriter» `ResultWriter` needs `Resource` or `WriterConfig`
        "#]],
    );
}

#[test]
fn an_express_body_cannot_wait_for_jobs() {
    let text = "
        StartAt: A
        States:
          A:
            Type: Map
            Next: Outside
            ItemProcessor:
              ProcessorConfig: {Mode: DISTRIBUTED, ExecutionType: EXPRESS}
              StartAt: Inside
              States: {Inside: {Type: Task, Resource: job.sync, End: true}}
          Outside: {Type: Task, Resource: job.sync, End: true}";
    check_with(
        text,
        &aws(),
        expect![[r#"
        unsupported-in-express «Inside» on AWS, an Express execution cannot run a Task that waits for a job or a token
    "#]],
    );
}

#[test]
fn a_bad_transition_does_not_also_strand_states() {
    check(
        "
        StartAt: Pack
        States:
          Pack: {Type: Pass, Next: Shp}
          Ship: {Type: Succeed}",
        expect![[r#"
            unknown-state «Shp» no state named `Shp` | did you mean `Ship`?
        "#]],
    );
}

#[test]
fn transitions_stay_in_their_scope_and_names_are_global() {
    check(
        "
        StartAt: A
        States:
          A:
            Type: Parallel
            Next: Out
            Branches:
              - {StartAt: B, States: {B: {Type: Pass, Next: Out}}}
              - {StartAt: B, States: {B: {Type: Pass, Next: B}}}
          Out: {Type: Succeed}",
        expect![[r#"
            unknown-state «Out» the state `Out` is in another scope | a transition cannot enter or leave a Parallel branch or a Map body
            no-terminal-state «States» none of these states ends the run | add a Succeed or a Fail, or give a state `"End": true`
            duplicate-name «B» two states are named `B` | names are unique over the whole definition, nested states included
        "#]],
    );
}

const DISPUTED: &str = "
    StartAt: A
    States:
      A:
        Type: Task
        Resource: r
        Credentials: {}
        InputPath: $missing
        Retry: [{ErrorEquals: [E], IntervalSeconds: 0}]
        End: true
      Tail: {Type: Succeed}
      Head: {Type: Pass, Next: Tail}";

#[test]
fn the_dialects_differ() {
    check(
        DISPUTED,
        expect![[r#"
        warning missing-role-arn «Credentials» on AWS, `Credentials` needs `RoleArn`
        warning unassigned-variable «$missing» nothing in scope assigns `$missing`
        zero-interval «0» `IntervalSeconds` must be at least 1
        warning unreachable-state «Head» the state `Head` is unreachable | with 1 more that only it leads to
    "#]],
    );
    check_with(
        DISPUTED,
        &aws(),
        expect![[r#"
        missing-role-arn «Credentials» on AWS, `Credentials` needs `RoleArn`
        unassigned-variable «$missing» nothing in scope assigns `$missing`
        unreachable-state «Head» the state `Head` is unreachable | with 1 more that only it leads to
    "#]],
    );
}

#[test]
fn levels_change_lints_but_not_errors() {
    let options = Options {
        levels: vec![
            (Code::ZeroInterval, Level::Allow),
            (Code::MissingRoleArn, Level::Allow),
            (Code::WrongType, Level::Allow),
        ],
        warnings: Some(Level::Deny),
        ..Options::default()
    };
    check_with(
        &DISPUTED.replace("Resource: r", "Resource: 1"),
        &options,
        expect![[r#"
            wrong-type «1» `Resource` must be a string, not a number
            unassigned-variable «$missing» nothing in scope assigns `$missing`
        "#]],
    );
}

#[test]
fn state_names_are_measured_in_characters() {
    let codes = |length| {
        let text = one_state(r#""Type": "Succeed""#)
            .replace("\"A\"", &format!("\"{}\"", "é".repeat(length)));
        run(&text, &aws())
            .diagnostics
            .iter()
            .map(|it| it.code)
            .collect::<Vec<_>>()
    };
    assert_eq!(codes(80), []);
    assert_eq!(codes(81), [Code::LongStateName]);
    assert_eq!(codes(129), [Code::InvalidName]);
}

#[test]
fn a_mistake_leaves_a_sketch_with_its_tasks() {
    let checked = run(
        &one_state(r#""Type": "Task", "Resource": "charge", "Next": "B""#),
        &aws(),
    );
    assert!(checked.has_errors());
    assert!(
        matches!(&checked.machine.unwrap().states[0].kind, Kind::Task(task) if task.callee.words() == "charge")
    );
}

#[test]
fn the_canonical_text_drops_only_the_comments_of_the_language() {
    let yaml = "
        States:
          A: {Type: Pass, Comment: &note gone, Result: {Comment: *note}, End: true}
        Comment: gone
        StartAt: A";
    expect![[
        r#"{"StartAt":"A","States":{"A":{"End":true,"Result":{"Comment":"gone"},"Type":"Pass"}}}"#
    ]]
    .assert_eq(&machine(yaml, &Options::default()).canonical);
}
