//! Percent-encoding of values, for queries and forms.

use asl_runtime::Value;
use asl_runtime::value::View;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::common::{members, text};

/// All but what RFC 3986 calls unreserved.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// How an array is written: a Task's `ArrayFormat`.
#[derive(Clone, Copy)]
pub enum Arrays {
    /// `a[0]=x&a[1]=y`
    Indices,
    /// `a=x&a=y`
    Repeat,
    /// `a=x,y`
    Commas,
    /// `a[]=x&a[]=y`
    Brackets,
}

pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The members of an object as `a=1&b%5Bc%5D=2`. `null` counts as absent.
pub fn encode(object: &Value, arrays: Arrays) -> String {
    let mut pairs = Vec::new();
    for (key, value) in members(object) {
        add(&mut pairs, key, value, arrays);
    }
    pairs.join("&")
}

fn add(pairs: &mut Vec<String>, key: &str, value: &Value, arrays: Arrays) {
    match (value.view(), arrays) {
        (View::Null, _) => {}
        (View::Object(members), _) => {
            for (name, member) in members.iter() {
                add(pairs, &format!("{key}[{name}]"), member, arrays);
            }
        }
        (View::Array(items), Arrays::Commas) => {
            let items: Vec<_> = items.iter().map(|item| escape(&text(item))).collect();
            pairs.push(format!("{}={}", escape(key), items.join(",")));
        }
        (View::Array(items), _) => {
            for (index, item) in items.iter().enumerate() {
                let key = match arrays {
                    Arrays::Indices => format!("{key}[{index}]"),
                    Arrays::Brackets => format!("{key}[]"),
                    Arrays::Repeat | Arrays::Commas => key.to_owned(),
                };
                add(pairs, &key, item, arrays);
            }
        }
        _ => pairs.push(format!("{}={}", escape(key), escape(&text(value)))),
    }
}
