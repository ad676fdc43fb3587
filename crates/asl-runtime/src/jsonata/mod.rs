//! What compiled JSONata expressions call.

mod error;

pub use error::{Error, Result};
