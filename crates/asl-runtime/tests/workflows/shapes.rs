//! `Shape` agrees with serde, and definitions that agree with their types compile.

#![expect(
    dead_code,
    reason = "most of these types are only described and deserialized"
)]

use std::collections::HashMap;
use std::net::IpAddr;
use std::panic::catch_unwind;

use asl_runtime::__private::shape::{Declared, Field, Form, Read, Step, fits, reads};
use asl_runtime::value::{from_value, to_value};
use asl_runtime::{Shape, Value, asl};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
struct Account {
    user_id: u32,
    #[serde(rename(serialize = "out", deserialize = "in"), alias = "old", default)]
    renamed: bool,
    #[serde(skip)]
    secret: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<IpAddr>,
    #[serde(flatten)]
    page: Page<Id>,
    #[serde(default)]
    folders: HashMap<String, Folder>,
}

#[derive(Default, Serialize, Deserialize, Shape)]
struct Page<T> {
    first: Wrapper<T>,
}

#[derive(Default, Serialize, Deserialize, Shape)]
struct Wrapper<T>(T);

#[derive(Default, Serialize, Deserialize, Shape)]
#[serde(transparent)]
struct Id {
    text: String,
}

#[derive(Default, Serialize, Deserialize, Shape)]
struct Folder {
    files: Vec<File>,
    folders: Vec<Self>,
    links: Vec<Option<Box<Self>>>,
}

#[derive(Serialize, Deserialize, Shape)]
struct File {
    parent: Option<Box<Folder>>,
}

#[derive(Serialize, Deserialize, Shape)]
#[serde(rename_all = "lowercase")]
enum External {
    Unit,
    Pair(u8, String),
    Named { size: u8 },
}

#[derive(Serialize, Deserialize, Shape)]
#[serde(tag = "kind")]
enum Internal {
    Unit,
    Inner(Page<u8>),
    Named { size: u8 },
}

#[derive(Serialize, Deserialize, Shape)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Number(u8),
    #[serde(other)]
    Other,
}

#[derive(Serialize, Deserialize, Shape)]
#[serde(untagged)]
enum Untagged {
    Flag(bool),
    Named { size: u8 },
}

#[derive(Deserialize, Shape)]
#[serde(deny_unknown_fields)]
struct Strict {
    size: u8,
    ratio: Option<f32>,
}

#[derive(Deserialize, Shape)]
#[serde(from = "String")]
struct Converted(usize);

impl From<String> for Converted {
    fn from(text: String) -> Self {
        Self(text.len())
    }
}

#[derive(Serialize, Shape)]
struct Borrowed<'a, T: ?Sized, const N: usize> {
    items: [&'a str; 2],
    other: &'a T,
}

/// The form that the compiler gives a literal.
fn form_of(value: &'static serde_json::Value) -> &'static Form {
    use serde_json::Value as Json;
    Box::leak(Box::new(match value {
        Json::Null => Form::Null,
        Json::Bool(_) => Form::Bool,
        Json::Number(number) if number.is_f64() => Form::Fraction,
        Json::Number(_) => Form::Number,
        Json::String(text) => Form::Literal(text),
        Json::Array(items) => Form::Tuple(items.iter().map(form_of).collect::<Vec<_>>().leak()),
        Json::Object(members) => {
            let fields = (members.iter())
                .map(|(name, it)| Field::new(vec![&**name].leak(), form_of(it), false));
            Form::object(fields.collect::<Vec<_>>().leak(), &[])
        }
    }))
}

fn can_read(root: &'static Form, path: &'static str) -> bool {
    let steps = path
        .split('.')
        .map(|name| (name.parse().map_or(Step::Member(name), Step::Index), true));
    let steps = &*steps.collect::<Vec<_>>().leak();
    catch_unwind(|| reads("", "", &[Read { root, steps }])).is_ok()
}

#[test]
fn a_literal_fits_exactly_when_serde_takes_it() {
    let samples = r#"[
        null, true, 1, "unit", "Unit", {}, [1], [1, 0.5], [1, 2, 3], {"unit": null},
        {"pair": [1, "a"]}, {"pair": [1]}, {"pair": [1, 2]}, {"named": {"size": 1}}, {"named": {}},
        {"size": 1}, {"size": 1.5}, {"size": 1, "ratio": null}, {"size": 1, "ratio": "a"},
        {"kind": "Unit"}, {"kind": "unit"}, {"kind": "Named", "size": 1}, {"kind": "Named"},
        {"kind": "Inner", "first": 1}, {"kind": "Inner", "first": "a"},
        {"t": "Number", "c": 1}, {"t": "New"}, {"c": 1},
        {"userId": 1, "first": "a"}, {"user_id": 1, "first": "a"}, {"userId": 1}, {"userId": 1, "first": 1},
        {"userId": 1, "first": "a", "old": true, "out": 1, "secret": 1}, {"userId": 1, "first": "a", "in": 1},
        {"userId": 1, "first": "a", "folders": {"a": {"files": [{}], "folders": [], "links": [null]}}},
        {"userId": 1, "first": "a", "folders": {"a": {"files": [{"parent": {}}], "folders": [], "links": []}}}
    ]"#;
    let samples: Vec<serde_json::Value> = serde_json::from_str(samples).unwrap();
    for sample in &*samples.leak() {
        let (value, given) = (Value::from(sample.clone()), form_of(sample));
        macro_rules! agree {
            ($($type:ty),*) => {$(
                let is_passed = catch_unwind(|| fits("", "", Declared::<$type>::READ, &[given])).is_ok();
                assert_eq!(is_passed, from_value::<$type>(&value).is_ok(), "{sample} as {}", stringify!($type));
            )*};
        }
        agree!(
            Account,
            External,
            Internal,
            Adjacent,
            Strict,
            Converted,
            Option<Strict>
        );
        // Unlike other structs, an untagged variant takes no array. That mistake is missed.
        if !sample.is_array() {
            agree!(Untagged);
        }
    }
}

#[test]
fn what_serde_writes_can_be_read_and_nothing_else() {
    let account = Declared::<Account>::WRITTEN;
    let written = serde_json::Value::from(to_value(&Account::default()).unwrap());
    for name in written.as_object().unwrap().keys() {
        assert!(can_read(account, name.clone().leak()), "{name}");
    }
    let cases = [
        (
            account,
            &["address.any", "folders.any.files.0.parent.links.3.files"][..],
            &[
                "user_id",
                "in",
                "old",
                "secret",
                "page",
                "first.text",
                "folders.any.files.0.name",
            ][..],
        ),
        (
            Declared::<External>::WRITTEN,
            &["pair.1", "named.size"],
            &["unit", "pair.2", "size"],
        ),
        (
            Declared::<Internal>::WRITTEN,
            &["kind", "first", "size"],
            &["Named", "size.x"],
        ),
        (Declared::<Adjacent>::WRITTEN, &["t", "c"], &["Number"]),
        (Declared::<Untagged>::WRITTEN, &["size"], &["Named"]),
        (
            Declared::<Borrowed<'_, str, 1>>::WRITTEN,
            &["items.1", "other"],
            &["other.x"],
        ),
    ];
    for (form, present, absent) in cases {
        for path in present {
            assert!(can_read(form, path), "{path}");
        }
        for path in absent {
            assert!(!can_read(form, path), "{path}");
        }
    }
}

#[test]
fn a_flattened_map_need_not_hold_an_optional_field() {
    #[derive(Serialize, Shape)]
    struct Labelled {
        size: u8,
        #[serde(flatten)]
        labels: HashMap<String, String>,
    }
    fits(
        "",
        "",
        Declared::<Strict>::READ,
        &[Declared::<Labelled>::WRITTEN],
    );
}

#[derive(Serialize, Deserialize)]
struct Plain {
    id: u32,
}

asl! {
    #[asl(deny(warnings))]
    mod agreeing = {
        "StartAt": "Has Coupon?",
        "States": {
            "Has Coupon?": {
                "Type": "Choice",
                "Choices": [{ "Variable": "$.coupon", "IsPresent": true, "Next": "Redeem" }],
                "Default": "Copy"
            },
            "Redeem": {
                "Type": "Task", "Resource": "redeem", "Parameters": { "code.$": "$.coupon.code" },
                "ResultSelector": { "any.$": "$.unknown" }, "ResultPath": "$.redeemed", "Next": "Copy"
            },
            "Copy": { "Type": "Task", "Resource": "copy", "InputPath": "$.folders.home", "ResultPath": "$.added.copy", "Next": "Done" },
            "Done": { "Type": "Pass", "Parameters": { "size.$": "States.ArrayLength($.added.copy.files)" }, "End": true }
        }
    };
    type Input = Account;
    type Output = Strict;
    fn redeem(Plain) -> Plain;
    fn copy(Folder) -> Folder;
}

#[tokio::test]
async fn guards_recursion_and_types_without_the_derive_compile() {
    use asl_runtime::{TaskContext, TaskError};
    struct Echo;
    impl agreeing::Tasks for Echo {
        async fn redeem(&self, input: Plain, _: TaskContext<'_>) -> Result<Plain, TaskError> {
            Ok(input)
        }
        async fn copy(&self, input: Folder, _: TaskContext<'_>) -> Result<Folder, TaskError> {
            Ok(input)
        }
    }
    let mut account = Account::default();
    account.folders.insert("home".into(), Folder::default());
    assert_eq!(
        agreeing::Workflow::new(Echo)
            .run(account)
            .await
            .unwrap()
            .size,
        0
    );
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Shape)]
#[serde(deny_unknown_fields)]
struct Card {
    number: u32,
}

#[derive(Serialize, Deserialize, Shape)]
#[serde(tag = "type")]
enum Means {
    Card(Card),
}

#[derive(Serialize, Deserialize, Shape)]
struct Wallet {
    cards: HashMap<String, Card>,
}

// Each Choice has a way that the types rule out, and on which they would not fit.
asl! {
    #[asl(deny(warnings))]
    mod ruled_out = { "StartAt": "Chosen?", "States": {
        "Chosen?": {
            "Type": "Choice", "Default": "Each",
            "Choices": [{ "Variable": "$.number", "IsPresent": true, "Next": "Still?" }]
        },
        "Each": {
            "Type": "Map", "ItemsPath": "$.cards", "ResultPath": null, "Next": "Choose",
            "ItemProcessor": {
                "ProcessorConfig": { "Mode": "DISTRIBUTED", "ExecutionType": "STANDARD" },
                "StartAt": "Read",
                "States": { "Read": { "Type": "Pass", "InputPath": "$.Value.number", "End": true } }
            }
        },
        "Choose": {
            "Type": "Task", "Resource": "choose", "Next": "Chosen?",
            "Parameters": { "type": "Card", "number.$": "$.cards.main.number" }
        },
        "Still?": {
            "QueryLanguage": "JSONata", "Type": "Choice", "Default": "Done",
            "Choices": [{ "Condition": "{% $not($exists($states.input.number)) %}", "Next": "Never" }]
        },
        "Never": { "Type": "Pass", "InputPath": "$.cards", "End": true },
        "Done": { "Type": "Succeed" }
    } };
    type Input = Wallet;
    type Output = Card;
    fn choose(Means) -> Card;
}

#[tokio::test]
async fn what_cannot_happen_is_no_error() {
    use asl_runtime::{TaskContext, TaskError};
    struct Unwrap;
    impl ruled_out::Tasks for Unwrap {
        async fn choose(
            &self,
            Means::Card(card): Means,
            _: TaskContext<'_>,
        ) -> Result<Card, TaskError> {
            Ok(card)
        }
    }
    let cards = [("main".into(), Card { number: 7 })].into();
    let output = ruled_out::Workflow::new(Unwrap).run(Wallet { cards }).await;
    assert_eq!(output.unwrap(), Card { number: 7 });
}
