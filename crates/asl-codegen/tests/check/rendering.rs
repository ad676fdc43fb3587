use asl_codegen::__private::{Code, Level, Options};
use asl_codegen::Dialect;
use expect_test::expect;

use crate::{one_state, run, source};

fn render(text: &str) -> String {
    let diagnostics = run(text, &Options::default()).diagnostics;
    diagnostics
        .iter()
        .map(|it| it.render(&source(text), false) + "\n")
        .collect()
}

#[test]
fn labels_help_and_other_places() {
    let text = r#"{
  "StartAt": "Pack",
  "States": {
    "Pack": {
      "Type": "Wait",
      "Seconds": 1,
      "SecondsPath": "$.delay",
      "comment": "Größe",
      "Next": "Shp"
    },
    "Ship": { "Type": "Fail", "Error": "States.Mine" }
  }
}"#;
    expect![[r#"
        error[conflicting-fields]: `SecondsPath` cannot be used with `Seconds`
         --> test:7:7
          |
        7 |       "SecondsPath": "$.delay",
          |       ^^^^^^^^^^^^^
          |
        6 |       "Seconds": 1,
          |       --------- keep only one of the two
        error[unknown-field]: a Wait state has no field `comment`
         --> test:8:7
          |
        8 |       "comment": "Größe",
          |       ^^^^^^^^^ did you mean `Comment`?
          |
          = help: field names are case-sensitive
        error[unknown-state]: no state named `Shp`
         --> test:9:15
          |
        9 |       "Next": "Shp"
          |               ^^^^^ did you mean `Ship`?
        warning[reserved-error-name]: the language has no error named `States.Mine`
          --> test:11:40
           |
        11 |     "Ship": { "Type": "Fail", "Error": "States.Mine" }
           |                                        ^^^^^^^^^^^^^
           |
           = help: names that start with `States.` are reserved
    "#]]
    .assert_eq(&render(text));
    assert_eq!(render(&text.replace('\n', "\r\n")), render(text));
}

#[test]
fn a_minified_definition_is_cut_short() {
    let padding = "é".repeat(5000);
    let fields = format!(
        r#""Type": "Pass", "Comment": "{padding}", "Next": "\u001b[2J", "Result": "{padding}""#
    );
    expect![[r#"
        error[unknown-state]: no state named `\u{1b}[2J`
         --> test:1:5074
          |
        1 | ...éééééééééééééééééééééééé", "Next": "\u001b[2J", "Result": "ééééééééééééééééééééééé...
          |                                       ^^^^^^^^^^^
    "#]]
    .assert_eq(&render(&one_state(&fields)));
}

#[test]
fn names_lead_back_to_codes() {
    for code in Code::all() {
        assert_eq!(Code::from_name(&code.name().replace('-', "_")), Some(code));
    }
}

/// Run with `UPDATE_EXPECT=1` after changing the table of codes.
#[test]
fn the_manual_lists_every_code() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/diagnostics.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let rule = "|---|---|---|---|\n";
    let (prose, _) = manual.rsplit_once(rule).unwrap();
    let row = |code: Code| {
        let [spec, aws] = [Dialect::Spec, Dialect::Aws].map(|it| match code.default_level(it) {
            None => "error",
            Some(Level::Deny) => "deny",
            Some(Level::Warn) => "warn",
            Some(Level::Allow) => "allow",
        });
        format!(
            "| `{}` | {spec} | {aws} | {} |\n",
            code.name(),
            code.explanation()
        )
    };
    let rows: String = Code::all().map(row).collect();
    expect_test::expect_file![path].assert_eq(&format!("{prose}{rule}{rows}"));
}
