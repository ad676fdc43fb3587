use expect_test::expect_file;
use serde_json::json;

use crate::{PASS, TYPO, asl};

fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|it| it.has_tag_name("text"));
    texts
        .map(|it| it.text().unwrap_or_default().to_owned())
        .collect()
}

#[test]
fn each_format_is_as_pinned() {
    let draw = |format| asl(&["graph", "--format", format, "order.asl.yaml"], "").stdout;
    expect_file!["data/order.mmd"].assert_eq(&draw("mermaid"));
    expect_file!["data/order.dot"].assert_eq(&draw("dot"));
    expect_file!["data/order.svg"].assert_eq(&draw("svg"));
}

#[test]
fn names_stay_text() {
    let name = "\"<b>&amp;\\N `$$` #;\u{0}%%";
    let definition = json!({"StartAt": name, "States": {name: {"Type": "Succeed"}}}).to_string();
    let draw = |format| asl(&["graph", "--format", format, "-"], &definition).stdout;
    assert_eq!(texts(&draw("svg"))[0], name.replace('\0', " "));
    assert!(draw("dot").contains(r#"label="\"<b>&amp;amp;\\N `$$` #; %%\nSucceed""#));
    let entities = "#34;#60;b#62;#38;amp#59;#92;N #96;#36;#36;#96; #35;#59; #37;#37;";
    assert!(draw("mermaid").contains(entities));
}

#[test]
fn a_history_marks_states_and_transitions() {
    let draw = |format| {
        asl(
            &[
                "graph",
                "--format",
                format,
                "--history",
                "history.json",
                "order.asl.yaml",
            ],
            "",
        )
        .stdout
    };
    let texts = texts(&draw("svg"));
    let caption = |name| &texts[texts.iter().position(|it| it == name).unwrap() + 1];
    assert_eq!(caption("Charge"), "Task · 2 visits · error caught");
    assert_eq!(caption("Pack"), "Task · failed");
    assert_eq!(caption("Each item"), "Map · failed");
    assert_eq!(caption("Fulfil"), "Parallel · failed");
    assert_eq!(caption("Cool off"), "Wait · unfinished");
    assert_eq!(caption("Declined"), "Fail · Declined");

    let dot = draw("dot");
    let is_bold = |label| {
        dot.lines()
            .find(|it| it.contains(label))
            .unwrap()
            .contains("penwidth=2")
    };
    assert!(is_bold("Busy") && is_bold("$.paid"));
    assert!(!is_bold("States.ALL") && !is_bold("default"));
}

#[test]
fn bad_input_draws_nothing() {
    let other = asl(&["graph", "--history", "history.json", "-"], PASS);
    assert_eq!((other.status, other.stdout.as_str()), (2, ""));
    assert!(
        other.stderr.contains("no state named \"Charge\""),
        "{}",
        other.stderr
    );
    assert_eq!(
        asl(&["graph", "--history", "order.mmd", "-"], PASS).status,
        2
    );
    assert_eq!(asl(&["graph", "-"], TYPO).status, 1);
}
