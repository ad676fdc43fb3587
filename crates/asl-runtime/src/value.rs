//! The JSON value that flows through a workflow.

pub(crate) use asl_value::__private::{MAX_DEPTH, ObjectInternals, ValueInternals};
#[doc(inline)]
pub use asl_value::{Error, Number, Object, Value, View, from_value, to_value};
