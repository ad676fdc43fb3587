use std::io::{ErrorKind, repeat};

use asl_codegen::__private::{Code, MAX_DEFINITION_BYTES, Options, Source};

use crate::{one_state, run, substituting};

/// `inner`, wrapped `depth` times. A `#` in `open` becomes the level's number.
fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    let opens: String = (0..depth)
        .map(|level| open.replace('#', &level.to_string()))
        .collect();
    format!("{opens}{inner}{}", close.repeat(depth))
}

fn codes(text: &str, options: &Options) -> Vec<Code> {
    run(text, options)
        .diagnostics
        .iter()
        .map(|it| it.code)
        .collect()
}

/// Accepted at `limit`, and refused just past it and far past it, all on a 2 MB stack.
#[track_caller]
fn check_limit(limit: usize, code: Code, definition: impl Fn(usize) -> String) {
    for (size, expected) in [(limit, None), (limit + 1, Some(code)), (20_000, Some(code))] {
        let text = definition(size);
        let thread = std::thread::Builder::new().stack_size(2 << 20);
        let codes = thread
            .spawn(move || codes(&text, &Options::default()))
            .unwrap()
            .join()
            .unwrap();
        assert_eq!(codes, Vec::from_iter(expected), "at {size}");
    }
}

fn pass(field: &str, value: &str) -> String {
    one_state(&format!(
        r#""Type": "Pass", "End": true, "{field}": {value}"#
    ))
}

fn in_maps(depth: usize, body: &str) -> String {
    let open = r#"{"StartAt": "M#", "States": {"M#": {"Type": "Map", "End": true, "Iterator": "#;
    nest(open, body, "}}}", depth)
}

#[test]
fn values() {
    let json = |depth| pass("Result", &nest(r#"{"a":"#, "1", "}", depth));
    check_limit(128, Code::LimitExceeded, json);
    check_limit(128, Code::LimitExceeded, |depth| {
        format!("---\n{}", json(depth))
    });
    check_limit(128, Code::LimitExceeded, |depth| {
        let value = nest("- ", "1", "", depth);
        format!("StartAt: A\nStates:\n A:\n  Type: Pass\n  End: true\n  Result:\n   {value}")
    });
}

#[test]
fn bodies_even_with_the_deepest_of_everything_inside() {
    let filter = format!("$[?({})]", nest("@[?(", "@", ")]", 63));
    let call = nest("States.Array(", &filter, ")", 10);
    let inner = pass(
        "Parameters",
        &nest("[", &format!(r#"{{"a.$": "{call}"}}"#), "]", 96),
    );
    check_limit(32, Code::LimitExceeded, |depth| in_maps(depth, &inner));
}

#[test]
fn choice_rules() {
    check_limit(64, Code::LimitExceeded, |depth| {
        let rule = nest(
            r#""Not": {"#,
            r#""Variable": "$", "IsNull": true"#,
            "}",
            depth,
        );
        let choice = format!(r#"{{"Type": "Choice", "Choices": [{{{rule}, "Next": "B"}}]}}"#);
        format!(r#"{{"StartAt": "A", "States": {{"A": {choice}, "B": {{"Type": "Succeed"}}}}}}"#)
    });
}

#[test]
fn paths_and_calls() {
    let evaluating = |value: String| pass("Parameters", &format!(r#"{{"a.$": "{value}"}}"#));
    check_limit(128, Code::LimitExceeded, |steps| {
        evaluating(format!("${}", ".a".repeat(steps)))
    });
    check_limit(63, Code::LimitExceeded, |depth| {
        evaluating(format!("$[?({})]", nest("(", "@", ")", depth)))
    });
    check_limit(63, Code::LimitExceeded, |count| {
        evaluating(format!("$[?(@{})]", "&&@".repeat(count)))
    });
    check_limit(4094, Code::LimitExceeded, |bytes| {
        evaluating(format!("$.{}", "a".repeat(bytes)))
    });
    check_limit(10, Code::InvalidIntrinsic, |depth| {
        evaluating(nest("States.Array(", "", ")", depth))
    });
}

#[test]
fn aliases_cannot_multiply_or_deepen_a_definition() {
    let chain = |uses: usize, levels: usize| {
        let level = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n},").repeat(uses));
        format!("- &a0 x\n{}", (0..levels).map(level).collect::<String>())
    };
    assert_eq!(
        codes(&chain(10, 30), &Options::default()),
        [Code::LimitExceeded]
    );
    assert_eq!(
        codes(&chain(1, 300), &Options::default()),
        [Code::LimitExceeded]
    );
}

#[test]
fn size() {
    let endless = Source::from_reader(repeat(b' '), "endless");
    assert_eq!(endless.unwrap_err().kind(), ErrorKind::FileTooLarge);
    let large = " ".repeat(MAX_DEFINITION_BYTES + 1);
    assert_eq!(codes(&large, &Options::default()), [Code::LimitExceeded]);
    let growing = substituting(&[("K", &large[..1 << 20])]);
    assert_eq!(
        codes(&"${K}".repeat(100_000), &growing),
        [Code::LimitExceeded]
    );
}

#[test]
fn diagnostics_are_capped() {
    let fields: Vec<String> = (0..1000).map(|n| format!(r#""Field{n}": 1"#)).collect();
    let checked = run(
        &one_state(&format!(r#""Type": "Succeed", {}"#, fields.join(","))),
        &Options::default(),
    );
    assert_eq!(checked.diagnostics.len(), 101);
    assert_eq!(
        checked.diagnostics[100].message,
        "900 more diagnostics are not shown"
    );
}
