//! Why a value could not be read or converted.

use std::fmt::{self, Display};

use serde::de::{Expected, Unexpected};

/// Text that is not JSON, or a value that does not fit a Rust type.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    message: String,
    /// The steps that lead to the fault, such as `.items[2]`.
    path: String,
}

impl Error {
    #[cold]
    pub(super) fn new(message: impl Display) -> Self {
        Self(Box::new(Details {
            message: message.to_string(),
            path: String::new(),
        }))
    }

    #[cold]
    pub(super) fn in_member(mut self, key: &str) -> Self {
        self.0.path.insert_str(0, &format!(".{key}"));
        self
    }

    #[cold]
    pub(super) fn in_item(mut self, index: usize) -> Self {
        self.0.path.insert_str(0, &format!("[{index}]"));
        self
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, path } = &*self.0;
        if path.is_empty() {
            formatter.write_str(message)
        } else {
            write!(formatter, "{message} at ${path}")
        }
    }
}

impl std::error::Error for Error {}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }

    /// serde's own word for `null` is "unit value".
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = if found == Unexpected::Unit {
            Unexpected::Other("null")
        } else {
            found
        };
        Self::new(format_args!("invalid type: {found}, expected {expected}"))
    }
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}
