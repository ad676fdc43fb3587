//! The JSON value that flows through a workflow. Use it as `asl_runtime::Value`.

mod de;
mod error;
#[doc(hidden)]
pub mod projection;
mod read;
mod scan;
mod ser;
mod slice_builder;
mod value;

pub use de::from_value;
pub use error::Error;
pub use ser::to_value;
pub use value::{Number, Object, Value, View};

/// What the sibling crates need. Not a stable API.
#[doc(hidden)]
pub mod __private {
    pub use crate::read::parse_record;
    pub use crate::slice_builder::SliceBuilder;
    pub use crate::value::{
        MAX_DEPTH, Member, NumberRepr, ObjectInternals, ValueInternals, quoted_len,
    };
}
