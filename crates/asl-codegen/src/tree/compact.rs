//! A definition as JSON text, whatever form it was written in.

use serde_json::Value as Json;

use super::{Node, Value};

/// Compact JSON, with members in the order written.
pub(crate) fn compact(node: &Node) -> String {
    let quote = |text: &str| Json::from(text).to_string();
    match &node.value {
        Value::Null => "null".to_owned(),
        Value::Bool(value) => value.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quote(&text.value),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(compact).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(members) => {
            let members: Vec<_> = (members.iter())
                .map(|member| format!("{}:{}", quote(&member.key.value), compact(&member.node)))
                .collect();
            format!("{{{}}}", members.join(","))
        }
    }
}
