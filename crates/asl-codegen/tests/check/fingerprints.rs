//! Stored executions name their definition by its fingerprint, so no value here may ever change.

use asl_codegen::__private::Options;

use crate::{aws, machine, one_state, substituting};

const JSON: &str = r#"{
    "Comment": "Takes a payment",
    "StartAt": "Charge",
    "States": {
        "Charge": {
            "Type": "Task",
            "Resource": "${ChargeArn}",
            "Parameters": { "table": "${Table}", "Comment": "data", "amount.$": "$.total" },
            "Retry": [{ "ErrorEquals": ["States.ALL"], "BackoffRate": 1.5, "Comment": "Twice" }],
            "ResultPath": null,
            "End": true
        }
    }
}"#;

const YAML: &str = "
States:
  Charge:
    End: true
    ResultPath: ~
    Retry:
      - { BackoffRate: 1.50, ErrorEquals: [States.ALL] }
    Parameters:
      amount.$: $.total
      Comment: data
      table: ${Table}
    Resource: ${ChargeArn}
    Type: Task
StartAt: Charge
";

fn fingerprint(text: &str, options: &Options) -> String {
    machine(text, options).fingerprint()
}

fn pass_with(result: &str) -> String {
    one_state(&format!(
        r#""Type": "Pass", "Result": {result}, "End": true"#
    ))
}

#[test]
fn each_dialect_has_one_fingerprint_for_json_and_yaml() {
    for text in [JSON, YAML] {
        assert_eq!(
            fingerprint(text, &Options::default()),
            "fcbbafe515d6e1a8871fd09c33a82902"
        );
        assert_eq!(
            fingerprint(text, &aws()),
            "f47178b096702412c0fe89aaf5580a6a"
        );
    }
}

#[test]
fn a_placeholder_counts_as_its_value_or_else_as_written() {
    let filled = substituting(&[("ChargeArn", "charge"), ("Table", "orders")]);
    let as_text = Options {
        ignore_placeholders: true,
        ..Options::default()
    };
    for text in [JSON, YAML] {
        assert_eq!(
            fingerprint(text, &filled),
            "9f0ac75c04629aad0c3d0735d3c10c00"
        );
        assert_eq!(
            fingerprint(text, &as_text),
            fingerprint(text, &Options::default())
        );
    }
}

#[test]
fn numbers_keep_their_spelling() {
    let integers = "[0, -0, -1, 18446744073709551615, 18446744073709551616, -9223372036854775808]";
    assert_eq!(
        fingerprint(&pass_with(integers), &Options::default()),
        "f1d20c7eed58d12fc1f638a0ce090236"
    );
    let floats = "[0.0, 1.0, 1e2, 0.1, -2.50, 1e15, 1e16, 1.25e21, 1e-5, 1.5e-6, 5e-324, 1.7e308]";
    assert_eq!(
        fingerprint(&pass_with(floats), &Options::default()),
        "ef371df1f97a35614459e591194995b3"
    );
}

#[test]
fn strings_keep_their_escapes_and_keys_their_order() {
    let strings = r#"["\"\\\/", "\b\f\n\r\t", "\u0000\u001f\u007f", "é\u00e9\u2028😀"]"#;
    assert_eq!(
        fingerprint(&pass_with(strings), &Options::default()),
        "6e3809817a0971e6ce2301929520dbac"
    );
    // UTF-8 orders the last two keys the other way round from UTF-16.
    let keys = r#"{"b": {}, "a": [], "B": 1, "": 2, "😀": 3, "\uff21": 4}"#;
    assert_eq!(
        fingerprint(&pass_with(keys), &Options::default()),
        "5adee7f95ce4470b5723a2bbe5b2f844"
    );
}
