//! One spelling for all the ways of writing the same definition.

use serde_json::Value as Json;

use super::{Member, Node, Value};

/// Compact JSON with sorted keys, without the members whose values `omit` picks.
pub(crate) fn canonical(root: &Node, omit: &dyn Fn(&Node) -> bool) -> String {
    to_json(root, omit).to_string()
}

fn to_json(node: &Node, omit: &dyn Fn(&Node) -> bool) -> Json {
    match &node.value {
        Value::Null => Json::Null,
        Value::Bool(value) => Json::Bool(*value),
        Value::Number(number) => Json::Number(number.clone()),
        Value::String(text) => Json::String(text.value.clone()),
        Value::Array(items) => items.iter().map(|item| to_json(item, omit)).collect(),
        Value::Object(members) => {
            let mut kept: Vec<&Member> = members.iter().filter(|it| !omit(&it.node)).collect();
            // Another crate in the user's build may have turned on `preserve_order`.
            kept.sort_by_key(|member| &member.key.value);
            kept.iter()
                .map(|member| (member.key.value.clone(), to_json(&member.node, omit)))
                .collect()
        }
    }
}
