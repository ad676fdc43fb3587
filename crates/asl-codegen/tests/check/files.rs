use asl_codegen::__private::{Options, Source, check};
use expect_test::expect;

use crate::{machine, summary};

const JSON: &str = "{\n\"StartAt\": \"É\",\n\"States\": {\"É\": {\"Type\": \"Pass\", \"Result\": \"a\\nb\", \"End\": true}}\n}\n";
const YAML: &str =
    "StartAt: É\nStates:\n  É:\n    Type: Pass\n    Result: |-\n      a\n      b\n    End: true\n";

#[test]
fn encodings_and_line_endings_make_no_difference() {
    let clean = machine(JSON, &Options::default()).canonical;
    for (name, text) in [
        ("a.json", JSON),
        ("a b/c.YML", YAML),
        ("a.template", JSON),
        ("a.template", YAML),
    ] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 =
            |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for bytes in [
            text.into(),
            windows.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            let checked = check(&Source::from_bytes(name, &bytes), &Options::default());
            assert_eq!(checked.diagnostics, []);
            assert_eq!(checked.machine.unwrap().canonical, clean);
        }
    }
}

fn summaries(name: &str, files: &[&[u8]]) -> String {
    let summary = |bytes: &&[u8]| summary(&Source::from_bytes(name, bytes), &Options::default());
    files.iter().map(summary).collect()
}

#[test]
fn what_is_not_json_is_named() {
    expect![[r#"
        syntax «» the definition is empty
        syntax «» the file is not valid UTF-8 | save it as UTF-8
        syntax «» the file looks like UTF-16 without a byte-order mark | save it as UTF-8
        syntax «// a note» JSON does not allow comments | use a `Comment` field, or write the definition in YAML
        syntax «,» JSON does not allow a trailing comma | remove it
        syntax «'» invalid JSON: single-quoted strings are not allowed
        syntax «a» a key needs double quotes
        syntax «“» JSON does not allow typographic quotes | use `"`
        syntax «» invalid JSON: expected comma
        syntax «» invalid JSON: expected value after colon in object property
        wrong-type «[]» a state machine must be an object, not an array
        duplicate-key «"StartAt"» the key `StartAt` appears twice
        syntax «1e999» `1e999` is not a number that JSON can hold
        syntax «» a JSON string cannot hold a raw line break, tab or control character | escape it, as in `\n`, or close the string
    "#]].assert_eq(&summaries(
        "a.json",
        &[
            b" \n",
            b"{\"Comment\": \"caf\xe9\"}",
            b"{\0}\0",
            b"// a note\n{}",
            b"{\"a\": 1,}",
            b"{'a': 1}",
            b"{a: 1}",
            "{“a”: 1}".as_bytes(),
            b"{\"a\": 1 \"b\": 2}",
            b"{\"States\": ",
            b"[]",
            b"{\"StartAt\": \"A\", \"StartAt\": \"A\", \"States\": {\"A\": {\"Type\": \"Pass\", \"End\": true, \"Result\": [1e999, \"\n\"]}}}",
        ],
    ));
}

#[test]
fn what_is_not_plain_yaml_is_named() {
    expect![[r#"
        syntax «» the definition is empty
        syntax «» invalid YAML: unclosed bracket '['
        syntax «» the file holds more than one YAML document
        not-a-definition «F.Arn» the YAML tag `!GetAtt` has no meaning in a definition | if a deployment template includes this file, read that template instead
        syntax «{%» in YAML, a JSONata expression needs quotes
        syntax «<<» YAML 1.2 has no merge key: write the fields out, or quote `<<`
        syntax «*a» an alias cannot stand inside its own anchor
        syntax «[» a key must be a string: if this is `{{ }}`, quote it
        syntax «```» this is a Markdown code fence: remove it
        syntax « » YAML does not take a no-break space for a space
    "#]].assert_eq(&summaries(
        "a.yaml",
        &[
            b"# nothing\n",
            b"a: [",
            b"a: 1\n---\nb: 2",
            b"Resources:\n  M: !GetAtt F.Arn",
            b"Output: {% 1 %}",
            b"a: &a {b: 1}\nc: {<<: *a}",
            b"a: &a [*a]",
            b"? [a]\n: 1",
            b"```yaml\na: 1\n```",
            "StartAt:\u{a0}A\nStates: {}".as_bytes(),
        ],
    ));
}

#[test]
fn yaml_follows_the_core_schema_of_1_2() {
    let yaml = "
StartAt: Yes
States:
  Yes:
    Type: Pass
    Result: [No, ~, True, 0x10, 0o10, 010, +1, 1e3, .5, 1_000, 1.2.3, '1', !!str 1, 2030-01-01, {1: }]
    End: true
---
";
    expect![[r#"{"StartAt":"Yes","States":{"Yes":{"End":true,"Result":["No",null,true,16,8,10,1,1000.0,0.5,"1_000","1.2.3","1","1","2030-01-01",{"1":null}],"Type":"Pass"}}}"#]].assert_eq(&machine(yaml, &Options::default()).canonical);
}

#[test]
fn another_tools_template_is_named() {
    let files: [(&str, &str); 9] = [
        (
            "a.j2",
            r#"{"StartAt": "A", "TimeoutSeconds": {{ timeout }}}"#,
        ),
        ("a.json", "{\n{%- if retry %}\n}"),
        ("a.json", "{# A note #}\n{}"),
        ("a.yaml", "States:\n  A:\n    Resource: {{ arn }}\n"),
        (
            "a.tftpl",
            r#"{"Retry": [%{ for it in errors }"${it}"%{ endfor }]}"#,
        ),
        ("a.tpl", r#"{"Result": ${jsonencode(names)}}"#),
        (
            "main.txt",
            "resource \"aws_sfn_state_machine\" \"a\" {\n  definition = <<EOF\n{}\nEOF\n}",
        ),
        ("a.json", r#"{"Comment": "Dear {{ name }}",}"#),
        ("a.json", r#"{{"StartAt": "A"}}"#),
    ];
    let summaries: String = files
        .iter()
        .map(|(name, text)| summaries(name, &[text.as_bytes()]))
        .collect();
    expect![[r#"
        not-a-definition «{{» this is a Jinja template, which is not a definition until it is rendered | render it and use the result, or write a `${Key}` placeholder for each value
        not-a-definition «{%» this is a Jinja template, which is not a definition until it is rendered | render it and use the result, or write a `${Key}` placeholder for each value
        not-a-definition «{#» this is a Jinja template, which is not a definition until it is rendered | render it and use the result, or write a `${Key}` placeholder for each value
        not-a-definition «{{» this is a Jinja template, which is not a definition until it is rendered | render it and use the result, or write a `${Key}` placeholder for each value
        not-a-definition «%{» this is a Terraform template, whose directives and functions only Terraform evaluates | save what `templatefile` gives in `terraform console`, or keep to plain `${name}` placeholders
        not-a-definition «${jsonencode(» this is a Terraform template, whose directives and functions only Terraform evaluates | save what `templatefile` gives in `terraform console`, or keep to plain `${name}` placeholders
        not-a-definition «resource "aws_sfn_state_» this is a Terraform configuration, not a state machine definition | move the definition to a file with `${name}` placeholders, which both `templatefile` and this compiler read
        syntax «,» JSON does not allow a trailing comma | remove it
        syntax «{» invalid JSON: unexpected token in object
    "#]].assert_eq(&summaries);
}
