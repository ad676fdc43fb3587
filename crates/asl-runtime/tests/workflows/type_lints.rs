//! Which definitions the lints against Rust types report. `ui/mistakes.rs` pins how.
//!
//! Such a lint is a use of something deprecated, so each case is checked as this file compiles.

#![deny(deprecated, unfulfilled_lint_expectations)]
#![allow(dead_code, reason = "these types are only described")]

use std::collections::HashMap;
use std::net::IpAddr;
use std::{error, fmt, io};

use asl_runtime::{ErrorNames, Shape, TaskContext, Value, asl};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
struct Order {
    id: u64,
    tier: Tier,
    past_tiers: Vec<Tier>,
    last_tier: Option<Tier>,
    means: Means,
    loose: Loose,
    has_coupon: bool,
    coupon: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    address: Option<Address>,
    items: Vec<Item>,
    extras: Option<Vec<Item>>,
    plain: Plain,
    plains: Vec<Plain>,
    plain_tier: PlainTier,
    origin: Option<IpAddr>,
    hosts: HashMap<String, IpAddr>,
    any: Value,
    map: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize, Deserialize, Shape)]
#[serde(rename_all = "lowercase")]
enum Tier {
    Gold,
    Silver,
}

#[derive(Serialize, Deserialize, Shape)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Means {
    Card { number: String },
    GiftCard { code: Option<String> },
}

#[derive(Serialize, Deserialize, Shape)]
enum Loose {
    Known,
    #[serde(untagged)]
    Other(String),
}

#[derive(Serialize, Deserialize, Shape)]
struct Address {
    city: String,
}

#[derive(Serialize, Deserialize, Shape)]
struct Item {
    tier: Tier,
    code: Option<String>,
    gift_wrap: bool,
}

#[derive(Serialize, Deserialize)]
struct Plain {
    name: String,
}

#[derive(Serialize, Deserialize)]
enum PlainTier {
    Gold,
}

/// Each field is optional, so that a case gives only those that it is about.
#[derive(Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
struct Request {
    coupon: Option<String>,
    #[serde(default)]
    text: String,
    #[serde(default)]
    texts: Vec<String>,
    #[serde(default, alias = "qty")]
    quantity: u32,
    updated_at: Option<String>,
    code: Option<Code>,
    codes: Option<Vec<Code>>,
    wrapping: Option<Wrapping>,
    host: Option<Host>,
    plain: Option<Plain>,
    address: Option<Address>,
    any: Option<Value>,
}

#[derive(Deserialize, Shape)]
struct Code {
    code: String,
    batch: Option<u32>,
}

#[derive(Deserialize, Shape)]
#[serde(rename_all = "camelCase")]
struct Wrapping {
    gift_wrap: Option<bool>,
}

#[derive(Deserialize, Shape)]
struct Host {
    address: IpAddr,
}

#[derive(Serialize, Shape)]
struct Reply {
    done: bool,
    url: Option<String>,
    tier: Tier,
}

#[derive(Debug, ErrorNames)]
enum CallError {
    CardDeclined,
    #[error_name = "Gateway.Busy"]
    Busy(io::Error),
}

/// A machine of these states, which starts at `A` and may go on to `Call`, `Use` or `Done`. `Use`
/// gives the handler `$.coupon` as its required `text`.
macro_rules! machine {
    ($(#[$setting:meta])* $name:ident, { $($states:tt)* }) => {
        asl! {
            #[asl(allow(unreachable_state))]
            $(#[$setting])*
            mod $name = { "StartAt": "A", "States": {
                $($states)*,
                "Call": { "Type": "Task", "Resource": "call", "Next": "Done" },
                "Use": { "Type": "Task", "Resource": "call", "Parameters": { "text.$": "$.coupon" }, "Next": "Done" },
                "Done": { "Type": "Succeed" }
            } };
            type Input = Order;
            #[errors(CallError)]
            fn call(Request) -> Reply;
        }
    };
}

/// Each machine gets `$lint`, and no other.
macro_rules! reported {
    ($lint:ident: $($name:ident $states:tt)*) => {$(
        mod $name {
            use super::*;
            machine!(#[expect(deprecated)] found, $states);
            machine!(#[asl(allow($lint))] allowed, $states);
        }
    )*};
}

macro_rules! correct {
    ($($name:ident $states:tt)*) => {$(
        machine!($name, $states);
    )*};
}

reported! { impossible_value:
    wrong_case { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.tier", "StringEquals": "Gold", "Next": "Done" }] } }
    no_such_variant { "A": { "Type": "Choice", "Choices": [{ "Not": { "Variable": "$.lastTier", "StringEquals": "platinum" }, "Next": "Done" }] } }
    wrong_tag { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.means.kind", "StringEquals": "giftCard", "Next": "Done" }] } }
    wrong_pattern { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.tier", "StringMatches": "g*l", "Next": "Done" }] } }
    in_filter { "A": { "Type": "Pass", "InputPath": "$.items[?(@.tier == 'Gold')]", "End": true } }
    in_jsonata { "A": { "QueryLanguage": "JSONata", "Type": "Choice", "Choices": [{ "Condition": "{% 'Gold' != $states.input.tier %}", "Next": "Done" }] } }
    in_list { "A": { "QueryLanguage": "JSONata", "Type": "Succeed", "Output": "{% $states.input.tier in ['gold', 'sliver'] %}" } }
    among_items { "A": { "QueryLanguage": "JSONata", "Type": "Succeed", "Output": "{% 'Gold' in $states.input.pastTiers %}" } }
    in_predicate { "A": { "QueryLanguage": "JSONata", "Type": "Succeed", "Output": "{% $count($states.input.items[tier = 'Gold']) %}" } }
    through_variables {
        "A": { "Type": "Pass", "Assign": { "tier.$": "$.tier", "best": "Gold" }, "Next": "B" },
        "B": { "Type": "Choice", "Choices": [{ "Variable": "$tier", "StringEqualsPath": "$best", "Next": "Done" }] }
    }
    of_item { "A": { "Type": "Map", "ItemsPath": "$.items", "End": true, "ItemProcessor": { "StartAt": "B", "States": {
        "B": { "Type": "Choice", "Choices": [{ "Variable": "$.tier", "StringEquals": "Gold", "Next": "C" }] },
        "C": { "Type": "Succeed" }
    } } } }
    of_result {
        "A": { "Type": "Task", "Resource": "call", "Parameters": {}, "ResultSelector": { "rank.$": "$.tier" }, "Next": "B" },
        "B": { "Type": "Choice", "Choices": [{ "Variable": "$.rank", "StringEquals": "Gold", "Next": "Done" }] }
    }
}

correct! {
    right_values { "A": { "Type": "Choice", "Choices": [
        { "Variable": "$.tier", "StringEquals": "gold", "Next": "Done" },
        { "Variable": "$.tier", "StringMatches": "s*l*r", "Next": "Done" },
        { "Variable": "$.means.kind", "StringEquals": "gift_card", "Next": "Done" },
        { "Variable": "$.loose", "StringEquals": "anything", "Next": "Done" },
        { "Variable": "$.coupon", "StringEquals": "Gold", "Next": "Done" },
        { "Variable": "$.origin", "StringEquals": "::1", "Next": "Done" }
    ] } }
    value_of_another_route {
        "A": { "Type": "Choice", "Choices": [{ "Variable": "$.id", "NumericEquals": 1, "Next": "B" }], "Default": "C" },
        "B": { "Type": "Pass", "Result": "staff", "ResultPath": "$.tier", "Next": "C" },
        "C": { "Type": "Choice", "Choices": [{ "Variable": "$.tier", "StringEquals": "staff", "Next": "Done" }] }
    }
}

reported! { unchecked_type:
    path_into_plain { "A": { "Type": "Pass", "InputPath": "$.plain.nmae", "End": true } }
    jsonata_into_plain { "A": { "QueryLanguage": "JSONata", "Type": "Succeed", "Output": "{% $states.input.plains.name %}" } }
    plain_item { "A": { "Type": "Map", "ItemsPath": "$.plains", "End": true, "ItemProcessor": { "StartAt": "B", "States": {
        "B": { "Type": "Pass", "InputPath": "$.name", "End": true }
    } } } }
    plain_enum { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.plainTier", "StringEquals": "gold", "Next": "Done" }] } }
    template_for_plain { "A": { "Type": "Task", "Resource": "call", "Parameters": { "plain": { "name": "x" } }, "End": true } }
    plain_for_struct { "A": { "Type": "Task", "Resource": "call", "Parameters": { "address.$": "$.plain" }, "End": true } }
}

correct! {
    passed_on_whole { "A": { "Type": "Task", "Resource": "call", "Parameters": { "plain.$": "$.plain", "any.$": "$.plains[0]" }, "End": true } }
    free_form { "A": { "Type": "Pass", "Parameters": { "a.$": "$.any.x.y", "b.$": "$.map.x", "c.$": "$.hosts.main" }, "End": true } }
}

reported! { untested_option:
    option_for_required { "A": { "Type": "Pass", "Next": "Use" } }
    nested_option { "A": { "Type": "Task", "Resource": "call", "Parameters": { "codes": [{ "code.$": "$.coupon" }] }, "End": true } }
    option_in_jsonata { "A": { "QueryLanguage": "JSONata", "Type": "Task", "Resource": "call", "Arguments": { "text": "{% $states.input.coupon %}" }, "End": true } }
    omitted_by_jsonata { "A": { "QueryLanguage": "JSONata", "Type": "Task", "Resource": "call", "Arguments": "{% {'code': {'code': $states.input.note}} %}", "End": true } }
    option_in_variable {
        "A": { "Type": "Pass", "Assign": { "coupon.$": "$.coupon" }, "Next": "B" },
        "B": { "Type": "Task", "Resource": "call", "Parameters": { "text.$": "$coupon" }, "End": true }
    }
    option_in_item { "A": { "Type": "Map", "ItemsPath": "$.items", "ItemSelector": { "text.$": "$$.Map.Item.Value.code" }, "End": true,
        "ItemProcessor": { "StartAt": "B", "States": { "B": { "Type": "Task", "Resource": "call", "End": true } } }
    } }
    option_in_struct { "A": { "Type": "Task", "Resource": "call", "Parameters": { "codes.$": "$.items" }, "End": true } }
    options_in_list { "A": { "Type": "Task", "Resource": "call", "Parameters": { "texts.$": "$.items[*].code" }, "End": true } }
    option_of_foreign_type { "A": { "Type": "Task", "Resource": "call", "Parameters": { "host": { "address.$": "$.origin" } }, "End": true } }
    path_through_option { "A": { "Type": "Pass", "InputPath": "$.address.city", "End": true } }
    skipped_field { "A": { "Type": "Pass", "InputPath": "$.note", "End": true } }
    optional_items { "A": { "Type": "Map", "ItemsPath": "$.extras", "End": true, "ItemProcessor": { "StartAt": "B", "States": { "B": { "Type": "Succeed" } } } } }
    null_is_present { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.coupon", "IsPresent": true, "Next": "Use" }] } }
    null_exists { "A": { "QueryLanguage": "JSONata", "Type": "Choice", "Choices": [{ "Condition": "{% $exists($states.input.coupon) %}", "Next": "Use" }] } }
    wrong_way { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.coupon", "IsNull": true, "Next": "Use" }], "Default": "Done" } }
    both_ways { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.coupon", "IsNull": false, "Next": "Use" }], "Default": "Use" } }
    other_test { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.tier", "StringEquals": "gold", "Next": "Use" }] } }
}

correct! {
    option_for_option { "A": { "Type": "Task", "Resource": "call", "Parameters": { "coupon.$": "$.coupon", "any.$": "$.coupon", "address.$": "$.address" }, "End": true } }
    not_null { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.coupon", "IsNull": true, "Next": "Done" }], "Default": "Use" } }
    is_string { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.coupon", "IsString": true, "Next": "Use" }] } }
    flag { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.hasCoupon", "BooleanEquals": true, "Next": "Use" }] } }
    truthy { "A": { "QueryLanguage": "JSONata", "Type": "Choice", "Choices": [{ "Condition": "{% $states.input.coupon != null %}", "Next": "Use" }] } }
    given_a_default {
        "A": { "Type": "Choice", "Choices": [{ "Variable": "$.coupon", "IsNull": true, "Next": "B" }], "Default": "Use" },
        "B": { "Type": "Pass", "Result": "none", "ResultPath": "$.coupon", "Next": "Use" }
    }
    tested_in_place { "A": { "QueryLanguage": "JSONata", "Type": "Task", "Resource": "call", "End": true,
        "Arguments": "{% $states.input.coupon ? {'text': $states.input.coupon} : {} %}"
    } }
    tested_in_an_earlier_output {
        "A": { "QueryLanguage": "JSONata", "Type": "Pass", "Output": "{% $states.input.coupon ? {'text': $states.input.coupon} : {} %}", "Next": "Call" }
    }
    omitted_for_default { "A": { "QueryLanguage": "JSONata", "Type": "Task", "Resource": "call", "Arguments": "{% {'text': $states.input.note} %}", "End": true } }
    present_if_not_skipped {
        "A": { "Type": "Choice", "Choices": [{ "And": [{ "Variable": "$.note", "IsPresent": true }, { "Variable": "$.address.city", "IsPresent": true }], "Next": "B" }] },
        "B": { "Type": "Task", "Resource": "call", "Parameters": { "text.$": "$.note", "code": { "code.$": "$.address.city" } }, "End": true }
    }
    tested_in_the_rule { "A": { "Type": "Choice", "Choices": [
        { "And": [{ "Variable": "$.address", "IsNull": false }, { "Variable": "$.address.city", "StringEquals": "Oslo" }], "Next": "Done" }
    ] } }
    filtered { "A": { "Type": "Task", "Resource": "call", "Parameters": { "texts.$": "$.items[?(@.code != null)].code" }, "End": true } }
    polled_until_done {
        "A": { "Type": "Task", "Resource": "call", "Parameters": {}, "Next": "B" },
        "B": { "Type": "Choice", "Choices": [{ "Variable": "$.done", "BooleanEquals": true, "Next": "C" }], "Default": "A" },
        "C": { "Type": "Task", "Resource": "call", "Parameters": { "text.$": "$.url" }, "End": true }
    }
    ruled_out_by_the_type { "A": { "Type": "Choice", "Choices": [{ "Variable": "$.voucher", "IsPresent": true, "Next": "Use" }], "Default": "Done" } }
}

reported! { ignored_member:
    misspelt_option { "A": { "Type": "Task", "Resource": "call", "Parameters": { "coupn": "x" }, "End": true } }
    misspelt_default { "A": { "Type": "Task", "Resource": "call", "Parameters": { "Quantity.$": "$.id" }, "End": true } }
    misspelt_in_nested { "A": { "Type": "Task", "Resource": "call", "Parameters": { "codes": [{ "code": "x", "bacth": 1 }] }, "End": true } }
    misspelt_in_jsonata { "A": { "QueryLanguage": "JSONata", "Type": "Task", "Resource": "call", "Arguments": "{% {'updated_at': $now()} %}", "End": true } }
    misspelt_earlier { "A": { "Type": "Pass", "Parameters": { "coupn": "x" }, "Next": "Call" } }
    misspelt_in_variable {
        "A": { "Type": "Pass", "Assign": { "request": { "coupn": "x" } }, "Next": "B" },
        "B": { "Type": "Task", "Resource": "call", "InputPath": "$request", "End": true }
    }
    misspelt_in_selector { "A": { "Type": "Map", "ItemsPath": "$.items", "ItemSelector": { "coupn": "x" }, "End": true,
        "ItemProcessor": { "StartAt": "B", "States": { "B": { "Type": "Task", "Resource": "call", "End": true } } }
    } }
    renamed_on_one_side { "A": { "Type": "Task", "Resource": "call", "Parameters": { "wrapping.$": "$.items[0]" }, "End": true } }
}

correct! {
    other_members { "A": { "Type": "Task", "Resource": "call", "End": true,
        "Parameters": { "coupon": "x", "coupons": 2, "qty": 1, "createdAt": "today", "traceId": 7, "any": { "coupn": 1 } }
    } }
}

reported! { unknown_error:
    misspelt_in_catch { "A": { "Type": "Task", "Resource": "call", "Parameters": {}, "Catch": [{ "ErrorEquals": ["CardDeclned"], "Next": "Done" }], "End": true } }
    misspelt_in_retry { "A": { "Type": "Task", "Resource": "call", "Parameters": {}, "Retry": [{ "ErrorEquals": ["CardDeclined", "Gateway.Bussy"] }], "End": true } }
    never_raised { "A": { "Type": "Task", "Resource": "call", "Parameters": {}, "Retry": [{ "ErrorEquals": ["OutOfStock"] }], "End": true } }
    misspelt_around { "A": { "Type": "Parallel", "Retry": [{ "ErrorEquals": ["cardDeclined"] }], "End": true, "Branches": [
        { "StartAt": "B", "States": { "B": { "Type": "Task", "Resource": "call", "Parameters": {}, "End": true } } },
        { "StartAt": "C", "States": { "C": { "Type": "Task", "Resource": "other", "End": true } } }
    ] } }
}

correct! {
    known_errors { "A": { "Type": "Task", "Resource": "call", "Parameters": {}, "End": true,
        "Retry": [{ "ErrorEquals": ["CardDeclined", "Gateway.Busy", "States.Timeout", "Rust.Panic", "Lambda.Unknown"] }]
    } }
    errors_of_others { "A": { "Type": "Parallel", "Retry": [{ "ErrorEquals": ["OutOfStock", "CardDecline"] }], "End": true, "Branches": [
        { "StartAt": "B", "States": { "B": { "Type": "Task", "Resource": "call", "Parameters": {}, "End": true } } },
        { "StartAt": "C", "States": { "C": { "Type": "Task", "Resource": "other", "Next": "D" }, "D": { "Type": "Fail", "Error": "CardDecline" } } }
    ] } }
}

// A module that was built with `deny(warnings)` before these lints existed still builds.
machine!(#[asl(deny(warnings))] #[expect(deprecated)] denying, { "A": { "Type": "Pass", "Next": "Use" } });
machine!(#[asl(allow(warnings))] allowing, { "A": { "Type": "Pass", "Next": "Use" } });

impl fmt::Display for CallError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the call failed")
    }
}

impl error::Error for CallError {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        match self {
            Self::CardDeclined => None,
            Self::Busy(error) => Some(error),
        }
    }
}

asl! {
    mod paying = { "StartAt": "Pay", "States": {
        "Pay": { "Type": "Task", "Resource": "pay", "Catch": [{ "ErrorEquals": ["Gateway.Busy"], "Next": "Why" }], "End": true },
        "Why": { "Type": "Succeed", "OutputPath": "$.Cause" }
    } };
    #[errors(CallError)]
    fn pay(bool) -> u32;
}

#[tokio::test]
async fn a_declared_error_has_its_variants_name() {
    struct Bank;
    impl paying::Tasks for Bank {
        async fn pay(&self, is_busy: bool, _: TaskContext<'_>) -> Result<u32, CallError> {
            let busy = CallError::Busy(io::Error::other("queue full"));
            Err(if is_busy {
                busy
            } else {
                CallError::CardDeclined
            })
        }
    }
    let workflow = paying::Workflow::new(Bank);
    assert_eq!(
        workflow.run(true.into()).await.unwrap(),
        "the call failed: queue full"
    );
    let error = workflow.run(false.into()).await.unwrap_err();
    assert_eq!(error.name(), Some("CardDeclined"));
}

#[test]
fn the_cause_of_a_declared_error_is_its_text_if_it_has_one() {
    #[derive(ErrorNames)]
    enum Bare {
        Gone { id: u32 },
    }
    #[derive(ErrorNames)]
    enum Shown<T: fmt::Display> {
        Odd(T),
    }
    impl<T: fmt::Display> fmt::Display for Shown<T> {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            let Self::Odd(number) = self;
            write!(formatter, "{number} is odd")
        }
    }
    assert_eq!(Bare::Gone { id: 1 }.into_task_error().to_string(), "Gone: ");
    assert_eq!(Shown::Odd(3).into_task_error().to_string(), "Odd: 3 is odd");
}
