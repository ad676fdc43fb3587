use asl_codegen::__private::{ExprKind, Kind, Options, Piece};
use expect_test::expect;

use crate::{check_states, check_with, machine, one_state, substituting};

#[test]
fn where_a_placeholder_may_stay() {
    check_states(
        &[
            r#""Type": "Task", "Resource": "${R}", "Comment": "${C}", "Parameters": {"a": "${A}"}, "End": true"#,
            r#""Type": "Succeed", "QueryLanguage": "JSONata", "Output": "{% '${A}' %}""#,
            r#""Type": "Succeed", "QueryLanguage": "JSONata", "Output": "{% 1 + ${A} %}""#,
            r#""Type": "Pass", "Parameters": {"${K}": 1, "p.$": "$.${P}", "c.$": "States.Array('${S}', ${N})"}, "End": true"#,
            r#""Type": "Wait", "Seconds": "${ Delay }", "Next": "${Next}""#,
            r#""Type": "Wait", "Comment": "\"${C}", "Seconds": ${Delay}, "End": ${End}"#,
        ],
        expect![[r#"
            ok
            ok
            unfilled-placeholder «${A}» the placeholder `${A}` needs a value at compile time | give it one with `substitute("A" = "...")`, or `--substitute A=...`
            unfilled-placeholder «${K}» the placeholder `${K}` needs a value at compile time | give it one with `substitute("K" = "...")`, or `--substitute K=...`
            unfilled-placeholder «${P}» the placeholder `${P}` needs a value at compile time | give it one with `substitute("P" = "...")`, or `--substitute P=...`
            unfilled-placeholder «${N}» the placeholder `${N}` needs a value at compile time | give it one with `substitute("N" = "...")`, or `--substitute N=...`
            unfilled-placeholder «${ Delay }» the placeholder `${Delay}` needs a value at compile time | give it one with `substitute("Delay" = "...")`, or `--substitute Delay=...`
            unfilled-placeholder «${Next}» the placeholder `${Next}` needs a value at compile time | give it one with `substitute("Next" = "...")`, or `--substitute Next=...`
            unfilled-placeholder «${Delay}» the placeholder `${Delay}` needs a value at compile time | give it one with `substitute("Delay" = "...")`, or `--substitute Delay=...`
            unfilled-placeholder «${End}» the placeholder `${End}` needs a value at compile time | give it one with `substitute("End" = "...")`, or `--substitute End=...`
        "#]],
    );
}

#[test]
fn only_a_whole_placeholder_turns_a_string_into_a_number() {
    let options = substituting(&[("N", "5")]);
    let wait = |seconds| {
        one_state(&format!(
            r#""Type": "Wait", "Seconds": {seconds}, "End": true"#
        ))
    };
    for seconds in ["${N}", r#""${ N }""#] {
        let canonical = machine(&wait(seconds), &options).states.remove(0).kind;
        assert!(
            format!("{canonical:?}").contains("Number(5)"),
            "{canonical:?}"
        );
    }
    check_with(
        &wait(r#""1${N}""#),
        &options,
        expect![[r#"
        wrong-type «"1${N}"» `Seconds` must be a number, not a string | remove the quotes
    "#]],
    );
}

#[test]
fn spans_refer_to_the_text_as_written() {
    let options = substituting(&[
        ("Long", "a much longer value"),
        ("Empty", ""),
        ("Bad", "a b"),
        ("Quote", "\""),
    ]);
    let parameters = r#"{"a": "${Long}${Empty}", "b.$": "States.Array('${Long}', oops)", "c.$": "$.${Bad}", "${Bad}": 1, "a b": 2}"#;
    check_with(
        &one_state(&format!(
            r#""Type": "Pass", "End": true, "Parameters": {parameters}"#
        )),
        &options,
        expect![[r#"
            invalid-intrinsic «o» expected an argument, found `o` | a 'string' in single quotes, a number, `true`, `false`, `null`, a path or a call
            invalid-path «${Bad}» expected `.`, `[` or the end of the path, found a space | a name with spaces or punctuation needs brackets, as in `['a b']`
            warning colliding-keys «"a b"» after substitution, two keys are `a b`
        "#]],
    );
    check_with(
        &one_state(r#""Type": "Succeed", "Comment": "${Quote}x""#),
        &options,
        expect![[r#"
            syntax «x» invalid JSON: unexpected token
        "#]],
    );
}

#[test]
fn a_filled_yaml_scalar_is_a_string_where_one_is_wanted() {
    let yaml = "StartAt: A\nStates:\n  A:\n    Type: Task\n    Resource: ${N}\n    TimeoutSeconds: ${N}\n    End: true";
    let Kind::Task(task) = machine(yaml, &substituting(&[("N", "7")]))
        .states
        .remove(0)
        .kind
    else {
        panic!("not a Task");
    };
    assert_eq!(
        (&*task.resource.text, &*task.resource.written),
        ("7", "${N}")
    );
}

#[test]
fn a_literal_holds_settings_unless_placeholders_are_off() {
    let text = one_state(r#""Type": "Pass", "Result": "${}${HOME}", "End": true"#);
    let result = |options| match machine(&text, &options).states.remove(0).kind {
        Kind::Pass(Some(result)) => result.kind,
        other => panic!("{other:?}"),
    };
    let pieces = [Piece::Literal("${}".into()), Piece::Setting("HOME".into())];
    assert!(matches!(result(Options::default()), ExprKind::Text(it) if it == pieces));
    let off = Options {
        ignore_placeholders: true,
        ..Options::default()
    };
    assert!(matches!(result(off), ExprKind::String(it) if it == "${}${HOME}"));
}
