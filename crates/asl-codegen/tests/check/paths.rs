use asl_codegen::__private::{Code, Expr, ExprKind, Filter, Options, Path, Step};
use expect_test::{Expect, expect};
use serde_json::json;

use crate::{aws, check_states, one_state, run, source, summary};

/// Shows each string as parsed in a `.$` field, or its mistake.
#[track_caller]
#[expect(
    clippy::needless_pass_by_value,
    reason = "callers write `expect!` in place"
)]
fn check_values(values: &[&str], options: &Options, expected: Expect) {
    let lines = values.iter().map(|value| {
        let text = one_state(&format!(
            r#""Type": "Pass", "End": true, "Assign": {{"v.$": {}}}"#,
            json!(value)
        ));
        let checked = run(&text, options);
        // Only the syntax matters here, not whether there is anything to read.
        if (checked.diagnostics.iter()).all(|it| it.code == Code::UnmatchedPath) {
            show(&checked.machine.unwrap().states[0].exit.assign[0].value) + "\n"
        } else {
            summary(&source(&text), options)
        }
    });
    expected.assert_eq(&lines.collect::<String>());
}

fn show(expr: &Expr) -> String {
    let list = |exprs: &[Expr]| exprs.iter().map(show).collect::<Vec<_>>().join(", ");
    match &expr.kind {
        ExprKind::Path(path) => show_path(path),
        ExprKind::Call(call) => {
            let template = call
                .template
                .as_ref()
                .map(|it| format!(" around {}", list(it)));
            format!(
                "{:?}({}){}",
                call.function,
                list(&call.arguments),
                template.unwrap_or_default()
            )
        }
        ExprKind::Number(number) => number.to_string(),
        ExprKind::String(text) => format!("{text:?}"),
        other => format!("{other:?}"),
    }
}

fn show_path(path: &Path) -> String {
    path.steps
        .iter()
        .fold(format!("{:?}", path.root), |shown, step| match step {
            Step::Member(name) => format!("{shown}/{name}"),
            Step::Filter(filter) => format!("{shown}/?{}", show_filter(filter)),
            other => format!("{shown}/{other:?}"),
        })
}

fn show_filter(filter: &Filter) -> String {
    match filter {
        Filter::And(a, b) => format!("({} and {})", show_filter(a), show_filter(b)),
        Filter::Or(a, b) => format!("({} or {})", show_filter(a), show_filter(b)),
        Filter::Not(a) => format!("not {}", show_filter(a)),
        Filter::Exists(path) => show_path(path),
        Filter::Compare(a, order, b) => format!("{} {order:?} {}", show(a), show(b)),
        Filter::NotEqual(a, b) => format!("{} NotEqual {}", show(a), show(b)),
        Filter::Regex(path, pattern) => format!("{} matches {pattern}", show_path(path)),
    }
}

#[test]
fn paths() {
    check_values(
        &[
            "$",
            "$$.Map.Item.Value  ",
            "$v.a-b.0.é",
            "$.['a b'][0][-1]['x', 'y'][0, 2]",
            "$[1:][:-1][ 1 : 2 ][*].*",
            "$..a..[0]..*",
            "$[(@.length-1)].length()",
            "$[?(@.a == 'x' || !@.b && (@ <= -1.5 || @.c != $.d))]",
            r"$[?(@.a==bare word && @.b =~ /a\/b/i && @.c>=null)]",
        ],
        &Options::default(),
        expect![[r#"
            Input
            Context/Map/Item/Value
            Variable("v")/a-b/0/é
            Input/a b/Index(0)/Index(-1)/Members(["x", "y"])/Indexes([0, 2])
            Input/Slice(Some(1), None)/Slice(None, Some(-1))/Slice(Some(1), Some(2))/Wildcard/Wildcard
            Input/Descend/a/Descend/Index(0)/Descend/Wildcard
            Input/FromEnd(1)/length()
            Input/?(Current/a Equal "x" or (not Current/b and (Current LessOrEqual -1.5 or Current/c NotEqual Input/d)))
            Input/?((Current/a Equal "bare word" and Current/b matches (?i)a\/b) and Current/c GreaterOrEqual Null)
        "#]],
    );
}

#[test]
fn bad_paths() {
    check_values(
        &[
            "",
            "a.b",
            "$.",
            "$...",
            "$$23",
            "$.a b",
            "$[",
            "$['a",
            r#"$["a"]"#,
            "$[0..1]",
            "$[0:4:2]",
            "$[99999999999]",
            "$[?(@.a in [1])]",
            "$[?(@.a = 1)]",
            r#"$[?(@.a == "x")]"#,
            r"$.a\",
        ],
        &Options::default(),
        expect![[r#"
            invalid-path «» this is neither a path nor an intrinsic call | a path starts with `$`, and a call with `States.`
            invalid-path «a.b» this is neither a path nor an intrinsic call | a path starts with `$`, and a call with `States.`
            invalid-path «» expected a name, found the end of the string
            invalid-path «.» expected a name, found `.`
            invalid-path «2» expected `.`, `[` or the end of the path, found `2`
            invalid-path « » expected `.`, `[` or the end of the path, found a space | a name with spaces or punctuation needs brackets, as in `['a b']`
            invalid-path «» expected an index, a quoted name, `*` or `?`, found the end of the string
            invalid-path «» expected a closing `'`, found the end of the string
            invalid-path «\"» expected an index, a quoted name, `*` or `?`, found `"` | names take single quotes, as in `['name']`
            invalid-path «0..1» `..` is not a range, though the 2016 specification used it as one | write `[0:2]`
            invalid-path «:» expected `]`, found `:`
            invalid-path «99999999999» `99999999999` is not a 32-bit integer
            invalid-path «i» expected an operator, found `i` | filters have `==`, `!=`, `<`, `<=`, `>`, `>=` and `=~`
            invalid-path «=» expected an operator, found `=` | filters have `==`, `!=`, `<`, `<=`, `>`, `>=` and `=~`
            warning double-quoted-operand «\"x\"» these double quotes are part of the text that the filter looks for | use single quotes
            invalid-path «» expected a character after the backslash, found the end of the string
        "#]],
    );
}

#[test]
fn escapes_depend_on_the_dialect() {
    check_values(
        &[r"$.v1\.2"],
        &Options::default(),
        expect![[r#"
        Input/v1.2
    "#]],
    );
    check_values(
        &[r"$.v1\.2"],
        &aws(),
        expect![[r#"
        Input/v1\/2
    "#]],
    );
}

#[test]
fn some_fields_take_only_reference_paths() {
    check_states(
        &[
            r#""Type": "Pass", "End": true, "ResultPath": "$.a[*]""#,
            r#""Type": "Pass", "End": true, "ResultPath": "$$.a""#,
            r#""Type": "Pass", "End": true, "ResultPath": "$v""#,
            r#""Type": "Pass", "End": true, "ResultPath": "result""#,
            r#""Type": "Wait", "End": true, "SecondsPath": "$..s""#,
            r#""Type": "Fail", "CausePath": "States.MathAdd(1, 2)""#,
        ],
        expect![[r#"
            invalid-path «[*]» this field takes a reference path, which names one value | only `.name`, `['name']` and `[0]` are allowed
            invalid-path «$$.a» `ResultPath` cannot write to the context object | start the path with a single `$`
            invalid-path «$v» `ResultPath` cannot write to a variable | set variables with `Assign`
            invalid-path «result» a path starts with `$` | did you mean `$.result`?
            invalid-path «..s» this field takes a reference path, which names one value | only `.name`, `['name']` and `[0]` are allowed
            invalid-intrinsic «States.MathAdd(1, 2)» `CausePath` takes only a function that gives a string | wrap the call in `States.JsonToString` or `States.Format`
        "#]],
    );
}

#[test]
fn calls() {
    check_values(
        &[
            "States.UUID( ) ",
            "States.Array(1, -2.5e1, true, null, 'a,)', $.a[0,1],$$.b, States.Array())",
            r"States.Format('a{}\{\}\'\\{}', $.a, $.b)",
            "States.Format('{', 1)",
            "States.Format($.template, 1)",
            "States.Format('${Url}/{}', 1)",
        ],
        &Options::default(),
        expect![[r#"
            Uuid()
            Array(1, -25.0, Bool(true), Null, "a,)", Input/a/Indexes([0, 1]), Context/b, Array())
            Format("a{}{}'\\{}", Input/a, Input/b) around "a", "{}'\\", ""
            Format("{", 1)
            Format(Input/template, 1)
            Format(Text([Setting("Url"), Literal("/{}")]), 1) around Text([Setting("Url"), Literal("/")]), ""
        "#]],
    );
}

#[test]
fn bad_calls() {
    check_values(
        &[
            " States.UUID()",
            "States.Fromat('')",
            "JsonToString($)",
            "States.UUID",
            "States.MathAdd(1)",
            "States.Array(1 2)",
            "States.Array(1,)",
            r#"States.Array("a")"#,
            r"States.Array('\n')",
            "States.Array('a",
            "States.Array()[0]",
        ],
        &Options::default(),
        expect![[r#"
            invalid-intrinsic « » expected a path or an intrinsic call, found a space
            invalid-intrinsic «States.Fromat» no intrinsic function named `States.Fromat` | did you mean `States.Format`?
            invalid-intrinsic «JsonToString» no intrinsic function named `JsonToString` | did you mean `States.JsonToString`?
            invalid-intrinsic «» expected `(`, found the end of the string
            invalid-intrinsic «States.MathAdd» `States.MathAdd` takes 2 arguments, but has 1
            invalid-intrinsic «2» expected `,` or `)`, found `2`
            invalid-intrinsic «)» expected an argument, found `)` | a 'string' in single quotes, a number, `true`, `false`, `null`, a path or a call
            invalid-intrinsic «\"» expected an argument, found `"` | a 'string' in single quotes, a number, `true`, `false`, `null`, a path or a call
            invalid-intrinsic «\\n» a backslash here escapes only `'`, `{`, `}` or `\`
            invalid-intrinsic «» expected a closing `'`, found the end of the string
            invalid-intrinsic «[» expected nothing after the call, found `[`
        "#]],
    );
}
