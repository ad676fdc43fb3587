//! What the generated `mock` functions call.

use serde::Serialize;

use super::json;
use super::mock::{Method, Mock};
use crate::definition::Definition;
use crate::{ErrorNames, TaskError, Value};

pub trait IntoTaskError {
    fn convert(self) -> TaskError;
}

impl IntoTaskError for TaskError {
    fn convert(self) -> TaskError {
        self
    }
}

impl<E: ErrorNames> IntoTaskError for E {
    fn convert(self) -> TaskError {
        self.into_task_error()
    }
}

/// A mock that serves only the Tasks that call one method of `machine`.
pub fn typed_mock(
    machine: &'static Definition,
    index: u32,
    name: &'static str,
    function: impl FnMut(&Value) -> Result<Value, TaskError> + Send + 'static,
) -> Mock {
    Mock::of_function(
        function,
        Some(Method {
            machine,
            index,
            name,
        }),
    )
}

pub fn reply(result: Result<impl Serialize, impl IntoTaskError>) -> Result<Value, TaskError> {
    result
        .map(|output| json(&output))
        .map_err(IntoTaskError::convert)
}
