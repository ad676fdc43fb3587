//! `Value`, checked against `serde_json`.

use std::collections::BTreeMap;

use asl_runtime::value::{from_value, to_value};
use asl_runtime::{Value, asl};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::value;

fn any_json() -> impl Strategy<Value = Json> {
    let text = || "[a-c\"\\\\\n\u{1}é🚀 !#]{0,20}";
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        any::<u64>().prop_map(Json::from),
        any::<f64>().prop_map(Json::from),
        (-99_999..99_999, 0..7)
            .prop_map(|(digits, scale)| json!(f64::from(digits) / 10_f64.powi(scale))),
        text().prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 80, 60, move |part| {
        prop_oneof![
            prop::collection::vec(part.clone(), 0..5).prop_map(Json::from),
            prop::collection::vec((text(), part), 0..60).prop_map(Json::from_iter),
        ]
    })
}

asl! {
    mod write = {"StartAt": "A", "States": {
        "A": {"Type": "Pass", "InputPath": "$.b", "ResultPath": "$.a['x\"y'].z", "Next": "B"},
        "B": {"Type": "Pass", "InputPath": "$.a", "ResultPath": "$.b", "End": true}
    }};
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn text_and_length_agree_with_serde_json(json in any_json()) {
        let compact = json.to_string();
        for value in [value(&format!("{json:#}")), Value::from(json.clone()), to_value(&json).unwrap()] {
            prop_assert_eq!(value.json_len(), compact.len());
            prop_assert_eq!(value.to_string(), compact.as_str());
            prop_assert_eq!(from_value::<Json>(&value).unwrap(), json.clone());
        }
    }

    #[test]
    fn damaged_text_gets_the_verdict_of_serde_json(json in any_json(), place in any::<prop::sample::Index>(), patch in r#"[\[\]{}",:\\u0-9eE.+ -]{0,3}"#) {
        let mut text: Vec<char> = json.to_string().chars().collect();
        let at = place.index(text.len());
        text.splice(at..=at, patch.chars());
        let text: String = text.into_iter().collect();
        let ours = text.parse::<Value>();
        prop_assert_eq!(ours.is_ok(), serde_json::from_str::<Json>(&text).is_ok(), "{}", text);
        prop_assert!(ours.ok().is_none_or(|value| value.json_len() == value.to_string().len()));
    }

    #[test]
    fn writes_keep_the_length_exact_and_the_original_whole(a in any_json(), b in any_json()) {
        let json = json!({"a": if a.is_object() { a } else { json!({}) }, "b": b});
        let input = Value::from(json.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let output = runtime.block_on(write::Workflow::new(()).run(input.clone())).unwrap();
        prop_assert_eq!(output.json_len(), output.to_string().len());
        prop_assert_eq!(&output["b"]["x\"y"]["z"], &input["b"]);
        prop_assert_eq!(input, json);
    }
}

#[test]
fn numbers_are_read_exactly_and_compare_by_value() {
    let written = value(
        "[-0, 1.50, 1e2, 0.000001, 18446744073709551615, -9223372036854775808, 1e-400, 2.2250738585072011e-308]",
    );
    assert_eq!(
        written.to_string(),
        "[0,1.5,100.0,1e-6,18446744073709551615,-9223372036854775808,0.0,2.225073858507201e-308]"
    );
    assert_eq!(written.json_len(), written.to_string().len());
    assert_eq!(value("1.0"), value("1"));
    assert_eq!(value("1.5"), 1.5);
    assert_ne!(Value::NULL, f64::INFINITY);
    assert_ne!(value("9007199254740993"), value("9007199254740992.0"));
}

#[test]
fn what_is_not_json_is_refused() {
    let deep = "[".repeat(257) + &"]".repeat(257);
    for text in [
        "",
        "01",
        "1.",
        "-",
        "1e",
        "1e999",
        "[1,]",
        r#"{"a":1,}"#,
        r#""\ud800""#,
        r#""\u+123""#,
        "\"\t\"",
        "nul",
        "1 1",
        &deep,
    ] {
        assert!(text.parse::<Value>().is_err(), "{text}");
    }
    assert_eq!(
        value(r#"{"a": 1, "b": "\ud83d\ude80", "a": 2}"#).to_string(),
        r#"{"a":2,"b":"🚀"}"#
    );
}

#[test]
fn a_map_need_not_know_its_length() {
    #[derive(Serialize)]
    struct Flat {
        #[serde(flatten)]
        members: BTreeMap<usize, Vec<u8>>,
    }

    for length in [0, 1, 4, 5, 100] {
        let members = (0..length).map(|key| (key, vec![7; key])).collect();
        let flat = Flat { members };
        let text = serde_json::to_string(&flat).unwrap();
        let converted = to_value(&flat).unwrap();
        assert_eq!(
            (converted.json_len(), converted.to_string()),
            (text.len(), text)
        );
    }
}

#[test]
fn serde_types_convert_as_serde_json_has_them() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Form {
        Unit,
        Newtype(f32),
        Tuple(u8, Option<char>),
        Struct {
            by_number: BTreeMap<i32, Option<()>>,
        },
    }

    let forms = vec![
        Form::Unit,
        Form::Newtype(0.1),
        Form::Tuple(1, None),
        Form::Struct {
            by_number: [(-1, None)].into(),
        },
    ];
    let converted = to_value(&forms).unwrap();
    assert_eq!(
        converted.to_string(),
        serde_json::to_string(&forms).unwrap()
    );
    assert_eq!(from_value::<Vec<Form>>(&converted).unwrap(), forms);
    assert_eq!(from_value::<u8>(&value("2.0")).unwrap(), 2);
    let error = from_value::<Vec<Form>>(&value(r#"[{"Tuple": [256, null]}]"#)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "invalid value: integer `256`, expected u8 at $[0].Tuple[0]"
    );
}
