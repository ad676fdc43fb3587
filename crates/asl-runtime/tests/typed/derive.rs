//! `derive(Shape)` takes any type, whatever the typed code can do with it. Most of this file passes
//! by compiling.

#![deny(warnings)]
#![allow(dead_code, reason = "the types are only compiled")]
#![allow(clippy::type_complexity, reason = "an alias would hide the lifetimes")]

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use asl_runtime::Shape;
use asl_runtime::testing::{Mock, Test};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Cx, Reply, both, run_typed};

macro_rules! with_serde {
    ($($item:item)*) => { $(#[derive(Serialize, Deserialize, Shape)] $item)* };
}

macro_rules! without_serde {
    ($($item:item)*) => { $(#[derive(Shape)] $item)* };
}

type Name = &'static str;

with_serde! {
    struct Generic<T> { item: T }
    struct Counted<const N: usize> { count: u8 }
    struct Bounded<T> where T: Clone { item: T }
    struct Borrows<'a> { text: &'a str, #[serde(borrow)] cow: Cow<'a, str>, bytes: &'a [u8] }
    struct Nests<'x> { #[serde(borrow)] inner: Vec<Borrows<'x>>, next: Option<Box<Self>> }
    struct Two<'a, 'b: 'a> { first: &'a str, second: &'b str }
    struct Static { text: &'static str, maybe: Option<&'static str> }
    struct Owns { text: Cow<'static, str>, all: Vec<Cow<'static, str>> }
    struct Tree { children: Vec<Tree>, next: Option<Box<Self>>, named: HashMap<String, Tree> }
    struct Pair(u8, String);
    struct Newtype(String);
    struct Unit;
    struct Empty {}
    enum Never {}
    enum Raw { r#Type, None, Some }
    struct r#Keywords { r#type: String, r#match: u8 }
    struct Locals { from: u8, name: u8, part: u8, member: u8, build: u8, __depth: u8, __from: u8 }
    struct Drops { text: String }
    #[repr(C, packed)] struct Packed { small: u8, large: u64 }
    struct Old { #[deprecated] count: u8 }

    #[serde(rename = "x", rename_all = "camelCase", deny_unknown_fields, expecting = "x")]
    struct Fields {
        #[serde(rename(serialize = "a", deserialize = "b"), alias = "c")] renamed: u8,
        #[serde(default = "one", skip_serializing_if = "is_one")] defaulted: u8,
        #[serde(skip)] skipped: Cell<u8>,
        #[serde(skip_deserializing, default = "one")] written: u8,
        #[serde(skip_serializing)] read: u8,
        #[serde(with = "Remote")] custom: std::ops::Range<u8>,
    }
    #[serde(remote = "std::ops::Range<u8>")] struct Remote { start: u8, end: u8 }
    #[serde(transparent)] struct Clear { text: String, #[serde(skip)] mark: PhantomData<u8> }
    #[serde(tag = "kind")] struct Tagged { #[serde(flatten)] rest: Empty }
    #[derive(Clone)] #[serde(from = "u8", into = "u8")] struct Proxied(u8);
    #[serde(tag = "t", content = "c")] enum Adjacent { One(u8), #[serde(other)] Other }
    enum Variants { #[serde(skip)] Hidden, #[serde(alias = "b")] A, #[serde(untagged)] Rest(u8) }
}

without_serde! {
    struct Aliased { name: Name, names: Vec<Name>, held: Static, nested: Borrows<'static>, last: Name }
    struct Mixed<'a> { name: Name, text: &'a str, lent: &'a mut Vec<u8>, call: fn(&'a str) }
    struct Headers<'a> { all: Vec<(&'static str, &'a str)>, one: (Name, Cow<'a, str>) }
    struct Local { shared: Rc<str>, cell: RefCell<u8>, atomic: Arc<Tree>, raw: *const u8 }
    struct Calls { boxed: Box<dyn Fn(&str) -> &str>, plain: fn(&str) }
    struct Impossible { never: std::convert::Infallible, count: u8 }
    struct Text(str);
    struct HoldsText(Text);
    struct Tail { count: u8, rest: [u8] }
    struct File<'a> { name: &'a str, path: std::path::Path }
    struct System(std::ffi::OsStr);
}

#[derive(Serialize, Shape)]
struct OnlyWritten {
    #[serde(default = "missing", deserialize_with = "missing")]
    count: u8,
    #[serde(default)]
    name: Newtype,
}

#[derive(Deserialize, Shape)]
struct OnlyRead {
    #[serde(skip_serializing_if = "missing")]
    count: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    no_option: u8,
    #[serde(serialize_with = "missing")]
    name: String,
}

fn one() -> u8 {
    1
}

#[expect(
    clippy::trivially_copy_pass_by_ref,
    reason = "serde passes a reference"
)]
fn is_one(count: &u8) -> bool {
    *count == 1
}

impl Drop for Drops {
    fn drop(&mut self) {}
}

impl From<u8> for Proxied {
    fn from(count: u8) -> Self {
        Self(count)
    }
}

impl From<Proxied> for u8 {
    fn from(proxied: Proxied) -> Self {
        proxied.0
    }
}

pub mod private {
    #[derive(asl_runtime::Shape)]
    struct Hidden(u8);

    #[derive(asl_runtime::Shape)]
    pub struct Shown {
        hidden: Hidden,
    }
}

#[forbid(unused_variables)]
#[allow(non_camel_case_types, reason = "they shadow primitive types")]
mod shadowed {
    struct Option;
    struct Some;
    struct None;
    struct Result;
    struct Sized;
    struct str;
    struct u8;

    #[derive(asl_runtime::Shape)]
    struct Record {
        #[serde(default)]
        count: u32,
        kind: Kind,
    }

    #[derive(asl_runtime::Shape)]
    enum Kind {
        Plain,
    }
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct Marked<T> {
    text: Cow<'static, str>,
    #[serde(skip)]
    mark: PhantomData<fn() -> T>,
}

struct Statics;

both! {
    [] { "StartAt": "Name", "States": {
        "Name": { "Type": "Task", "Resource": "name", "Next": "Own" },
        "Own": { "Type": "Task", "Resource": "own", "Next": "Mark" },
        "Mark": { "Type": "Task", "Resource": "mark", "Next": "Hold" },
        "Hold": {
            "Type": "Task", "Resource": "hold",
            "Parameters": { "text.$": "$.text", "all.$": "States.Array($.text)" }, "End": true
        }
    } };
    {
        type Input = &'static str;
        type Output = Cow<'static, str>;
        fn name(Cow<'static, str>) -> &'static str;
        fn own(String) -> Static;
        fn mark(Marked<(Box<dyn Fn(&str) -> &str>, fn(&u8))>) -> Owns;
        fn hold(Owns) -> Cow<'static, str>;
    }
    impl Statics {
        async fn name(&self, text: Cow<'static, str>, _: Cx<'_>) -> Reply<&'static str> {
            Ok(if text == "in" { "named" } else { "other" })
        }

        async fn own(&self, text: String, _: Cx<'_>) -> Reply<Static> {
            Ok(Static { text: text.leak(), maybe: None })
        }

        async fn mark(&self, it: Marked<(Box<dyn Fn(&str) -> &str>, fn(&u8))>, _: Cx<'_>) -> Reply<Owns> {
            Ok(Owns { text: it.text, all: Vec::new() })
        }

        async fn hold(&self, it: Owns, _: Cx<'_>) -> Reply<Cow<'static, str>> {
            Ok(format!("{} {:?}", it.text, it.all).into())
        }
    }
}

#[tokio::test]
async fn a_declared_type_may_have_lifetimes_that_borrow_nothing() {
    assert_eq!(run_typed!(Statics, "in").unwrap(), r#"named ["named"]"#);
}

#[test]
fn a_checked_mock_may_stand_in_for_a_static_result() {
    let test = Test::<typed::Machine>::new().check_mocks();
    let outcome = test
        .mock("Name", Mock::returns("named"))
        .mock("Own", Mock::returns(json!({ "text": "a", "maybe": "b" })))
        .mock("Mark", Mock::returns(json!({ "text": "a", "all": [] })))
        .mock("Hold", Mock::returns("held"))
        .run("in");
    assert_eq!(outcome.output(), "held");
}

#[forbid(deprecated, unreachable_code)]
mod strict {
    #[derive(asl_runtime::Shape)]
    struct Plain {
        id: u64,
    }

    #[derive(asl_runtime::Shape)]
    enum Empty {}
}
