//! Why an expression has no result.

use std::fmt::{self, Display};

use super::Item;

/// The outcome of an operation.
pub type Result<T> = std::result::Result<T, Error>;

/// An error that an expression threw, or a result that is not JSON.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    /// Empty for a result that is not JSON.
    code: &'static str,
    message: String,
}

impl Error {
    /// JSONata's code for it, such as `T2001`.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// Whether nothing was thrown, but the result is or holds a function.
    pub fn is_unsupported_result(&self) -> bool {
        self.0.code.is_empty()
    }

    #[cold]
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self(Box::new(Details {
            code,
            message: message.to_string(),
        }))
    }

    /// A value that is not what `rule` asks for.
    #[cold]
    pub(crate) fn bad_value(code: &'static str, rule: impl Display, item: &Item<'_>) -> Self {
        Self::new(code, format_args!("{rule}, but it is {}", item.describe()))
    }

    #[cold]
    pub(crate) fn limit(message: impl Display) -> Self {
        Self::new("U1001", message)
    }

    #[cold]
    pub(crate) fn unsupported_result() -> Self {
        Self::new("", "the result is or holds a function")
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Details { code: "", message } => formatter.write_str(message),
            Details { code, message } => write!(formatter, "{code}: {message}"),
        }
    }
}

impl std::error::Error for Error {}
