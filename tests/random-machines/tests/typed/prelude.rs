//! What the random modules name.

pub use std::borrow::Cow;
pub use std::collections::BTreeMap;

pub use asl_runtime::{Shape, TaskContext, TaskError, Value};
pub use serde::{Deserialize, Serialize};

pub use crate::Pair;
pub use crate::script::Script;

#[derive(Clone, Debug, Serialize, Deserialize, Shape)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Gold,
    Plain,
}

#[derive(Clone, Debug, Serialize, Deserialize, Shape)]
pub struct Id(String);

#[derive(Clone, Debug, Serialize, Deserialize, Shape)]
#[serde(tag = "kind")]
pub enum Tagged {
    One { a: i32 },
    Two { a: i32, b: String },
}

#[allow(dead_code, reason = "the random types may not use it")]
pub fn as_it_is<T: Serialize, S: serde::Serializer>(
    value: &T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    value.serialize(serializer)
}
