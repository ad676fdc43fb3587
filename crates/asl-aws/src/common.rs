//! Small helpers for values and errors.

use std::borrow::Cow;
use std::fmt::Display;

use asl_runtime::value::Object;
use asl_runtime::{TaskError, Value};

pub type TaskResult = Result<Value, TaskError>;

pub const TASK_FAILED: &str = "States.TaskFailed";

/// What AWS makes of parameters that a Task cannot use. It ends the execution.
pub fn invalid(cause: impl Display) -> TaskError {
    TaskError::new("States.Runtime", cause)
}

pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flat_map(Object::iter)
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_default()
}

pub fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members.into_iter().collect()
}

pub fn without(value: &Value, keys: &[&str]) -> Value {
    let kept = members(value).filter(|(key, _)| !keys.contains(key));
    kept.map(|(key, member)| (key, member.clone())).collect()
}

/// `value` with this member added or replaced.
pub fn with(value: &Value, key: &str, member: impl Into<Value>) -> Value {
    let others = members(value).filter(|(known, _)| *known != key);
    let others = others.map(|(known, member)| (known, member.clone()));
    others.chain([(key, member.into())]).collect()
}

/// `value` with this member added, unless it has one.
pub fn with_default(value: &Value, key: &str, member: impl Into<Value>) -> Value {
    if value[key].is_null() {
        with(value, key, member)
    } else {
        value.clone()
    }
}

/// A string as it is, and anything else as JSON.
pub fn text(value: &Value) -> Cow<'_, str> {
    (value.as_str()).map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// JSON as a value, and anything else as a string.
pub fn parse_or_text(bytes: &[u8]) -> Value {
    let text = String::from_utf8_lossy(bytes);
    let json = text.strip_prefix('\u{feff}').unwrap_or(&text);
    json.parse().unwrap_or_else(|_| (*text).into())
}

/// A parameter that must be a string.
pub fn required<'a>(parameters: &'a Value, key: &str) -> Result<&'a str, TaskError> {
    (parameters[key].as_str())
        .ok_or_else(|| invalid(format_args!("The parameter `{key}` must be a string.")))
}
