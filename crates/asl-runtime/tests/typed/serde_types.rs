//! Types as programs write them give the results that serde would.

use std::collections::{BTreeMap, HashMap};
use std::net::Ipv4Addr;

use asl_runtime::Shape;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Cx, Reply, both, run_typed};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Debug, Serialize, Deserialize, Shape)] $item)* };
}

types! {
    #[serde(rename_all = "camelCase")]
    struct Customer {
        account_id: Id,
        tier: Tier,
        nick_name: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        phone: Option<String>,
        #[serde(default, skip_serializing_if = "is_zero")]
        visits: u32,
        score: f32,
        host: Ipv4Addr,
        stock: HashMap<u32, bool>,
        by_id: BTreeMap<Id, Tier>,
        payment: Payment,
        amount: Amount,
        extra: serde_json::Value,
        open: Open,
        settings: Settings,
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Id(String);

    #[serde(rename_all = "snake_case")]
    enum Tier { Basic, GoldPlus }

    #[serde(tag = "type")]
    enum Payment { Card { last4: String }, Cash }

    #[serde(untagged)]
    enum Amount { Cents(u64), Text(String) }

    struct Open { name: String, #[serde(flatten)] rest: BTreeMap<String, i32> }

    #[serde(default)]
    struct Settings {
        #[serde(skip_serializing_if = "Option::is_none")]
        retries: Option<u8>,
    }

    #[serde(deny_unknown_fields)]
    struct Summary {
        id: String,
        tier: String,
        nick: Option<Id>,
        score: f64,
        host: String,
        kind: String,
        amount: Amount,
        deep: serde_json::Value,
        more: i64,
        #[serde(default = "seven", alias = "other")]
        absent: u8,
    }

    struct View<'a> {
        id: &'a str,
        tier: Tier,
        score: f32,
        stock: HashMap<u32, bool>,
        by_id: BTreeMap<Id, Tier>,
        whole: u128,
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { retries: Some(3) }
    }
}

fn seven() -> u8 {
    7
}

#[expect(
    clippy::trivially_copy_pass_by_ref,
    reason = "serde passes a reference"
)]
fn is_zero(count: &u32) -> bool {
    *count == 0
}

struct Echo;

both! {
    [] { "StartAt": "Sum", "States": {
        "Sum": { "Type": "Task", "Resource": "sum", "ResultPath": "$.summary", "Next": "View", "Parameters": {
            "id.$": "$.accountId", "tier.$": "$.tier", "nick.$": "$.nickName", "score.$": "$.score", "host.$": "$.host",
            "kind.$": "$.payment.type", "amount.$": "$.amount", "deep.$": "$.extra.list[1]", "more.$": "$.open.more"
        } },
        "View": { "Type": "Task", "Resource": "view", "ResultPath": "$.view", "Next": "Settings", "Parameters": {
            "id.$": "$.accountId", "tier.$": "$.tier", "score.$": "$.score", "stock.$": "$.stock", "by_id.$": "$.byId", "whole": 2.0
        } },
        "Settings": { "Type": "Task", "Resource": "retries", "InputPath": "$.settings", "ResultPath": "$.retries", "Next": "Known" },
        "Known": { "Type": "Choice", "Default": "New", "Choices": [{ "Next": "Old", "And": [
            { "Variable": "$.phone", "IsPresent": true }, { "Variable": "$.visits", "IsPresent": true },
            { "Variable": "$.nickName", "IsNull": false }
        ] }] },
        "New": { "Type": "Pass", "Result": false, "ResultPath": "$.known", "End": true },
        "Old": { "Type": "Pass", "Result": true, "ResultPath": "$.known", "End": true }
    } };
    {
        type Input = Customer;
        fn sum(Summary) -> Summary;
        fn view(View<'_>) -> String;
        fn retries(&Settings) -> Option<u8>;
    }
    impl Echo {
        async fn sum(&self, summary: Summary, _: Cx<'_>) -> Reply<Summary> {
            Ok(summary)
        }

        async fn view(&self, view: View<'_>, _: Cx<'_>) -> Reply<String> {
            Ok(serde_json::to_string(&view).unwrap())
        }

        async fn retries(&self, settings: &Settings, _: Cx<'_>) -> Reply<Option<u8>> {
            Ok(settings.retries)
        }
    }
}

fn customer() -> Customer {
    Customer {
        account_id: Id("c1".into()),
        tier: Tier::GoldPlus,
        nick_name: Some("Bo".into()),
        phone: Some("555".into()),
        visits: 2,
        score: 0.1,
        host: Ipv4Addr::LOCALHOST,
        stock: HashMap::from([(4, true)]),
        by_id: BTreeMap::from([(Id("c2".into()), Tier::Basic)]),
        payment: Payment::Card {
            last4: "4000".into(),
        },
        amount: Amount::Cents(250),
        extra: json!({ "list": [1, { "a": null }] }),
        open: Open {
            name: "n".into(),
            rest: BTreeMap::from([("more".into(), -1)]),
        },
        settings: Settings { retries: Some(1) },
    }
}

async fn run(customer: impl Fn() -> Customer) -> serde_json::Value {
    serde_json::to_value(run_typed!(Echo, customer()).unwrap()).unwrap()
}

#[tokio::test]
async fn paths_and_templates_see_what_serde_writes() {
    let output = run(customer).await;
    assert_eq!(
        output["summary"],
        json!({
            "id": "c1", "tier": "gold_plus", "nick": "Bo", "score": 0.1, "host": "127.0.0.1", "kind": "Card",
            "amount": 250, "deep": { "a": null }, "more": -1, "absent": 7
        })
    );
    assert_eq!(
        output["view"],
        r#"{"id":"c1","tier":"gold_plus","score":0.1,"stock":{"4":true},"by_id":{"c2":"basic"},"whole":2}"#
    );
    assert_eq!(
        (&output["known"], &output["retries"]),
        (&json!(true), &json!(1))
    );
}

#[tokio::test]
async fn a_skipped_field_is_absent_and_none_is_null() {
    let changes: [fn() -> Customer; 3] = [
        || Customer {
            phone: None,
            ..customer()
        },
        || Customer {
            visits: 0,
            ..customer()
        },
        || Customer {
            nick_name: None,
            payment: Payment::Cash,
            amount: Amount::Text("all".into()),
            ..customer()
        },
    ];
    for changed in changes {
        assert_eq!(run(changed).await["known"], false);
    }
}

#[tokio::test]
async fn a_skipped_none_comes_back_as_its_structs_default() {
    let output = run(|| Customer {
        settings: Settings { retries: None },
        ..customer()
    })
    .await;
    assert_eq!(output["retries"], 3);
}
