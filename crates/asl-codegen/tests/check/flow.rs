//! What the shapes of the data reveal.

use asl_codegen::__private::{Code, Level, Options};
use expect_test::{Expect, expect};

use super::{check_with, run};

/// A machine in YAML that starts at `A`, given one state on each line.
fn machine(language: &str, states: &str) -> String {
    let lines = states.lines().map(|line| ["\n  ", line.trim()].concat());
    let states: String = lines.collect();
    format!("QueryLanguage: {language}\nStartAt: A\nStates:{states}")
}

#[track_caller]
fn paths(states: &str, expected: Expect) {
    check_with(&machine("JSONPath", states), &Options::default(), expected);
}

#[track_caller]
fn jsonata(states: &str, expected: Expect) {
    check_with(&machine("JSONata", states), &Options::default(), expected);
}

#[test]
fn a_path_is_checked_against_what_is_known() {
    paths(
        "A: {Type: Pass, Result: {user: {name: x}, list: [{id: 1}]}, Next: B}
         B: {Type: Pass, Parameters: {a.$: $.user.nmae, b.$: '$.list[1]', c.$: '$.list[*].di', d.$: $.user.name.first, e.$: '$.list[0].id'}, End: true}",
        expect![[r#"
            warning unmatched-path «$.user.nmae» in `B`, `$.user.nmae` can never match | no `nmae` in an object with `name` | did you mean `name`?
            warning unmatched-path «$.list[1]» in `B`, `$.list[1]` can never match | the array's length is 1
            warning unmatched-path «$.list[*].di» in `B`, `$.list[*].di` can never match | no `di` in an object with `id` | did you mean `id`?
            warning unmatched-path «$.user.name.first» in `B`, `$.user.name.first` can never match | looks for `first` in a string
        "#]],
    );
}

#[test]
fn what_is_unknown_is_not_reported() {
    paths(
        "A: {Type: Task, Resource: a, Parameters: {a.$: $.any, b.$: $$.Added.x}, ResultPath: $.r, Next: B}
         B: {Type: Pass, Parameters: {a.$: $.r.any, b.$: $.other, c.$: $..deep}, End: true}",
        expect!["ok\n"],
    );
}

#[test]
fn a_task_without_result_path_replaces_the_data() {
    paths(
        "A: {Type: Task, Resource: 'arn:aws:states:::lambda:invoke', Parameters: {FunctionName: f}, Next: B}
         B: {Type: Pass, Parameters: {a.$: $.orderId, b.$: $.Payload.any}, End: true}",
        expect![[r#"
            warning unmatched-path «$.orderId» in `B`, `$.orderId` can never match | no `orderId` in an object with `ExecutedVersion`, `FunctionError`, `LogResult`, `Payload`, `SdkHttpMetadata`, `SdkResponseMetadata`, `StatusCode` | to keep the input of `A`, give it a `ResultPath`
        "#]],
    );
}

#[test]
fn a_route_that_fails_is_named() {
    paths(
        "A: {Type: Task, Resource: a, ResultPath: $.r, Catch: [{ErrorEquals: [E], Next: B}], Next: B}
         B: {Type: Pass, InputPath: $.r, End: true}",
        expect![[r#"
            warning unmatched-on-route «$.r» in `B`, `$.r` matches nothing after the Catch of `A` | no `r` in an object with `Cause`, `Error` | to keep the input of `A`, give its catcher a `ResultPath`
        "#]],
    );
    paths(
        "A: {Type: Choice, Choices: [{Variable: $.x, BooleanEquals: true, Assign: {v: 1}, Next: B}], Default: B}
         B: {Type: Pass, InputPath: $v, End: true}",
        expect![[r#"
            warning unmatched-on-route «$v» in `B`, `$v` matches nothing after the Default of `A` | `$v` has not been assigned yet
        "#]],
    );
    paths(
        "A: {Type: Wait, SecondsPath: $.pause, Next: B}
         B: {Type: Task, Resource: b, ResultSelector: {done.$: $.done}, Next: C}
         C: {Type: Choice, Choices: [{Variable: $.done, BooleanEquals: false, Next: A}], Default: D}
         D: {Type: Succeed}",
        expect![[r#"
            warning unmatched-on-route «$.pause» in `A`, `$.pause` matches nothing after rule 1 of `C` | no `pause` in an object with `done` | to keep the input of `B`, give it a `ResultPath`
        "#]],
    );
}

#[test]
fn guarded_reads_are_fine() {
    let start = "A: {Type: Task, Resource: a, Catch: [{ErrorEquals: [E], Next: B}], Next: B}
                 D: {Type: Succeed}\n";
    for choice in [
        "[{And: [{Variable: $.r, IsPresent: true}, {Variable: $.r, NumericEquals: 1}], Next: C}], Default: D",
        "[{Variable: $.r, IsPresent: false, Next: D}, {Variable: $.r, NumericEquals: 1, Next: C}], Default: D",
        "[{Not: {Variable: $.r, IsPresent: true}, Next: D}], Default: C",
        "[{Variable: $.Error, IsPresent: true, Next: D}], Default: C",
        "[{Variable: $$.Execution.Input.failed, BooleanEquals: true, Next: D}], Default: C",
    ] {
        let rest = format!(
            "B: {{Type: Choice, Choices: {choice}}}\nC: {{Type: Pass, InputPath: $.r, End: true}}"
        );
        paths(&[start, &rest].concat(), expect!["ok\n"]);
    }
}

/// A loop that polls again while a Choice finds the error expected, and else reads the result.
fn polling(errors: &str, choice: &str) -> String {
    format!(
        "A: {{Type: Task, Resource: a, Catch: [{{ErrorEquals: [{errors}], Next: B}}], Next: D}}
         B: {{Type: Wait, Seconds: 5, Next: C}}
         C: {{Type: Choice, {choice}}}
         D: {{Type: Succeed, OutputPath: $.url}}"
    )
}

fn again_if(tests: &[&str]) -> String {
    let rules = tests
        .iter()
        .map(|it| format!("{{Variable: $.Error, {it}, Next: A}}"));
    format!(
        "Choices: [{}], Default: D",
        rules.collect::<Vec<_>>().join(", ")
    )
}

#[test]
fn a_catcher_fixes_the_name_of_its_error() {
    for (errors, tests) in [
        ("NotReady", &["StringEquals: NotReady"][..]),
        (
            "NotReady, Busy",
            &["StringEquals: Busy", "StringEquals: NotReady"],
        ),
        ("NotReady, NotYet", &["StringMatches: Not*"]),
        ("E1, E2, E3, E4, E5", &["StringLessThan: F"]),
        ("NotReady", &["IsString: true"]),
        ("States.Timeout", &["StringEquals: States.Timeout"]),
        ("States.HeartbeatTimeout", &["StringEquals: States.Timeout"]),
    ] {
        paths(&polling(errors, &again_if(tests)), expect!["ok\n"]);
    }
    for condition in [
        "$states.input.Error = 'NotReady' or $states.input.Error = 'NotYet'",
        "$states.input.Error in ['NotReady', 'NotYet']",
        "$contains($states.input.Error, 'Not')",
        "$lowercase($states.input.Error) != 'gone'",
    ] {
        let choice = format!(
            "QueryLanguage: JSONata, Choices: [{{Condition: \"{{% {condition} %}}\", Next: A}}], Default: D"
        );
        paths(&polling("NotReady, NotYet", &choice), expect!["ok\n"]);
    }
    jsonata(
        r#"A: {Type: Task, Resource: a, Catch: [{ErrorEquals: [NotReady], Assign: {why: "{% $states.errorOutput.Error %}"}, Next: B}], Next: C}
           B: {Type: Choice, Choices: [{Condition: "{% $why = 'NotReady' %}", Next: A}], Default: C}
           C: {Type: Succeed, Output: "{% $states.input.url %}"}"#,
        expect!["ok\n"],
    );
}

#[test]
fn an_error_that_no_rule_expects_is_still_reported() {
    for errors in ["NotReady, Busy", "Busy", "States.ALL", "States.TaskFailed"] {
        let states = polling(errors, &again_if(&["StringEquals: NotReady"]));
        paths(
            &states,
            expect![[r#"
            warning unmatched-on-route «$.url» in `D`, `$.url` matches nothing after the Catch of `A`, then the Default of `C` | no `url` in an object with `Cause`, `Error` | to keep the input of `A`, give its catcher a `ResultPath`
        "#]],
        );
    }
}

#[test]
fn a_route_may_have_settled_a_later_choice() {
    let again = again_if(&["StringEquals: Busy"]);
    paths(
        &format!(
            "A: {{Type: Task, Resource: a, Catch: [{{ErrorEquals: [States.ALL], Next: B}}], Next: D}}
             B: {{Type: Choice, Choices: [{{Variable: $.Error, StringEquals: Busy, Next: C}}], Default: F}}
             C: {{Type: Choice, {again}}}
             D: {{Type: Succeed, OutputPath: $.url}}
             F: {{Type: Fail}}"
        ),
        expect!["ok\n"],
    );
    paths(
        "A: {Type: Task, Resource: a, Catch: [{ErrorEquals: [States.ALL], Next: B}], Next: D}
         B: {Type: Pass, Result: {step: retry-1}, Next: C}
         C: {Type: Choice, Choices: [{Variable: $.step, StringMatches: retry-*, Next: A}], Default: D}
         D: {Type: Succeed, OutputPath: $.url}",
        expect!["ok\n"],
    );
}

#[test]
fn on_aws_a_template_may_read_past_the_end() {
    let states = "A: {Type: Pass, Result: [1], Next: B}
                  B: {Type: Pass, Parameters: {a.$: '$[1]', b.$: '$[1].x'}, End: true}";
    let options = Options {
        dialect: asl_codegen::Dialect::Aws,
        ..Options::default()
    };
    check_with(
        &machine("JSONPath", states),
        &options,
        expect![[r#"
        warning unmatched-path «$[1].x» in `B`, `$[1].x` can never match | the array's length is 1 | to keep the input of `A`, give it a `ResultPath`
    "#]],
    );
}

#[test]
fn a_loop_may_read_what_its_last_pass_wrote() {
    paths(
        "A: {Type: Pass, Result: {count: 0}, Next: B}
         B: {Type: Choice, Choices: [{Variable: $.count, NumericGreaterThan: 0, Next: D}], Default: C}
         C: {Type: Task, Resource: c, ResultSelector: {count.$: $.n, token.$: $.t}, Next: B}
         D: {Type: Pass, InputPath: $.token, End: true}",
        expect!["ok\n"],
    );
}

#[test]
fn shapes_pass_through_branches_and_iterations() {
    paths(
        "A: {Type: Pass, Result: {list: [{id: 1}]}, Next: B}
         B: {Type: Map, ItemsPath: $.list, ItemProcessor: {StartAt: I, States: {I: {Type: Pass, Parameters: {n.$: $.id, m.$: $.list, i.$: $$.Map.Item.Index}, End: true}}}, Next: C}
         C: {Type: Parallel, Branches: [{StartAt: P, States: {P: {Type: Pass, InputPath: '$[0]', End: true}}}], Next: D}
         D: {Type: Pass, Parameters: {a.$: '$[0].n', b.$: '$[0].o', c.$: $.n, d.$: $$.Task.Token}, ResultPath: $.x, End: true}",
        expect![[r#"
            warning unmatched-path «$.list» in `I`, `$.list` can never match | no `list` in an object with `id`
            warning unmatched-path «$$.Map.Item.Index» in `I`, `$$.Map.Item.Index` can never match | only an `ItemSelector` can read the item from the context
            warning unmatched-path «$[0].o» in `D`, `$[0].o` can never match | no `o` in an object with `i`, `m`, `n`
            warning unmatched-path «$.n» in `D`, `$.n` can never match | looks for `n` in an array
            warning unmatched-path «$$.Task.Token» in `D`, `$$.Task.Token` can never match | only a `.waitForTaskToken` or `.sync` Task has a token
            warning mismatched-type «$.x» `ResultPath` needs an object, but gets an array
        "#]],
    );
}

#[test]
fn values_of_the_wrong_kind() {
    paths(
        "A: {Type: Pass, Result: {n: 1, s: x, o: {}}, Next: B}
         B: {Type: Choice, Choices: [{Variable: $.s, NumericEquals: 1, Next: C}, {Or: [{Variable: $.n, StringEquals: '2'}, {Variable: $.n, NumericEquals: 2}], Next: C}], Default: C}
         C: {Type: Wait, TimestampPath: $.n, Next: D}
         D: {Type: Map, ItemsPath: $.o, ItemSelector: {a.$: 'States.MathAdd($.n, $.s)'}, ItemProcessor: {StartAt: I, States: {I: {Type: Succeed}}}, End: true}",
        expect![[r#"
            warning mismatched-type «$.s» the comparison needs a number, but gets a string
            warning mismatched-type «$.n» `Timestamp` needs a string, but gets a number
            warning mismatched-type «$.o» a Map needs an array, but gets an object
            warning mismatched-type «$.s» `States.MathAdd` needs a number, but gets a string
        "#]],
    );
}

#[test]
fn jsonata_paths_and_constructors() {
    jsonata(
        r#"A: {Type: Pass, Assign: {v: "{% $merge([{'a': 1}, {'list': [1]}]) %}"}, Output: {ok: true, rows: [{id: 1}]}, Next: B}
           B: {Type: Pass, Output: ["{% $v.b %}", "{% $v.a %}", "{% $states.input.okk and true %}", "{% $states.input.rows[id = 1].di %}", "{% $states.input.rows.id %}"], End: true}"#,
        expect![[r#"
            warning unmatched-path «$v.b» in `B`, `$v.b` can never match | no `b` in an object with `a`, `list`
            warning unmatched-path «$states.input.okk» in `B`, `$states.input.okk` can never match | no `okk` in an object with `ok`, `rows` | did you mean `ok`?
            warning unmatched-path «$states.input.rows[id = » in `B`, `$states.input.rows[id = 1].di` can never match | no `di` in an object with `id` | did you mean `id`?
        "#]],
    );
}

#[test]
fn jsonata_may_ask_for_what_is_undefined() {
    for expression in [
        "$exists($v.x) ? $v.x : 0",
        "$exists($v.x) and $v.x > 1",
        "$not($exists($v.x)) or $v.x > 1",
        "$v.x ? $v.x.y : 0",
        "$v.x != null ? $v.x : 0",
        "$count($v.x) > 0 ? $v.x[0] : 0",
        "[$v.x, 0][0]",
        "($v := {'x': 1}; $v.x)",
        "$map([{'x': 1}], function($v) { $v.x })",
    ] {
        let states = format!(
            "A: {{Type: Pass, Assign: {{v: {{a: 1}}}}, Next: B}}
             B: {{Type: Pass, Output: \"{{% {expression} %}}\", End: true}}"
        );
        jsonata(&states, expect!["ok\n"]);
    }
}

#[test]
fn hidden_rules_retriers_and_catchers() {
    paths(
        "A: {Type: Choice, Choices: [{Variable: $.n, NumericGreaterThan: 10, Next: B}, {Variable: $.n, NumericGreaterThanEquals: 10, Next: B}, {Variable: $.n, NumericGreaterThan: 100, Next: B}, {Variable: $.n, NumericLessThan: 100, Next: B}, {Variable: $.m, NumericEquals: 11, Next: B}]}
         B: {Type: Task, Resource: b, Retry: [{ErrorEquals: [States.TaskFailed]}, {ErrorEquals: [Busy]}, {ErrorEquals: [States.Timeout]}], Catch: [{ErrorEquals: [E], Next: A}, {ErrorEquals: [E, F], Next: A}, {ErrorEquals: [F], Next: A}], End: true}",
        expect![[r#"
            warning unmatched-on-route «$.n» in `A`, `$.n` matches nothing after rule 1 of `A`, then the Catch of `B` | no `n` in an object with `Cause`, `Error` | to keep the input of `B`, give its catcher a `ResultPath`
            warning hidden-rule «{Variable: $.n, NumericG» this rule is never chosen
            warning hidden-rule «{ErrorEquals: [Busy]}» this retrier is never used
            warning hidden-rule «{ErrorEquals: [F], Next:» this catcher is never used
        "#]],
    );
}

#[test]
fn a_loop_with_no_way_out_is_reported_once() {
    paths(
        "A: {Type: Choice, Choices: [{Variable: $.x, IsPresent: true, Next: B}], Default: E}
         B: {Type: Pass, Next: C}
         C: {Type: Wait, Seconds: 1, Next: D}
         D: {Type: Pass, Next: C}
         E: {Type: Succeed}",
        expect![[r#"
            warning endless-loop «C» the loop through `C` has no way out | no transition leads from here to an end
        "#]],
    );
}

#[test]
fn retriers_for_lambda_alone_are_reported_on_request() {
    let states = "A: {Type: Task, Resource: a, Retry: [{ErrorEquals: [Lambda.ServiceException]}, {ErrorEquals: [Lambda.Unknown, Busy]}], End: true}";
    paths(states, expect!["ok\n"]);
    let options = Options {
        levels: vec![(Code::LambdaOnlyRetrier, Level::Deny)],
        ..Options::default()
    };
    check_with(
        &machine("JSONPath", states),
        &options,
        expect![[r#"
        lambda-only-retrier «{ErrorEquals: [Lambda.Se» this retrier names only errors of the Lambda service | a Rust handler raises none of them by itself; name the errors that yours does
    "#]],
    );
}

#[test]
fn a_loop_that_doubles_its_data_comes_to_rest() {
    paths(
        "A: {Type: Pass, Parameters: {left.$: $, right.$: $, more.$: $.more}, Next: B}
         B: {Type: Choice, Choices: [{Variable: $.more, BooleanEquals: true, Next: A}], Default: C}
         C: {Type: Pass, InputPath: $.left.left.left.left.left.left.left.left.left.left.left.left.left.right, End: true}",
        expect!["ok\n"],
    );
}

/// Its routes number 2 to the power of 1,000.
#[test]
fn a_long_machine_of_forks_keeps_its_shapes() {
    let task = |n: usize| {
        let (next, key) = (n + 1, n % 50);
        format!(
            "S{n}: {{Type: Task, Resource: t, ResultPath: $.r{key}, Catch: [{{ErrorEquals: [E], ResultPath: $.e{key}, Next: S{next}}}], Next: S{next}}}\n"
        )
    };
    let tasks: String = (0..1000).map(task).collect();
    let states = format!(
        "A: {{Type: Pass, Result: {{id: 1}}, Next: S0}}\n{tasks}S1000: {{Type: Pass, InputPath: $.di, End: true}}"
    );
    let checked = run(&machine("JSONPath", &states), &Options::default());
    let codes: Vec<_> = checked.diagnostics.iter().map(|it| it.code).collect();
    assert_eq!(codes, [Code::UnmatchedPath]);
}
