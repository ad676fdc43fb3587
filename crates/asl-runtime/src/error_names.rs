//! Errors that a handler declares as an enum.

use std::error::Error;
use std::fmt::Display;
use std::marker::PhantomData;

use crate::error::TaskError;
use crate::shape::{Fallback, Form};

/// An enum whose variants are the names of a handler's errors.
///
/// Name it in `#[errors(...)]` above the handler's `fn` line. The handler then fails with this enum,
/// and each name in the `Retry` and `Catch` of its Tasks is checked against the variants.
///
/// ```
/// use asl_runtime::ErrorNames;
///
/// #[derive(ErrorNames)]
/// enum ChargeError {
///     CardDeclined,
///     #[error_name = "Gateway.Busy"]
///     Busy { queued: u32 },
/// }
///
/// let error = ChargeError::Busy { queued: 7 }.into_task_error();
/// assert_eq!(error.name(), Some("Gateway.Busy"));
/// ```
///
/// Only the derive can implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is declared as a handler's errors, but does not derive `ErrorNames`",
    label = "add `#[derive(asl_runtime::ErrorNames)]` to this enum"
)]
pub trait ErrorNames {
    #[doc(hidden)]
    const NAMES: &'static Form;

    /// The error with the variant's name. Its cause is the enum's `Display` text, followed by its
    /// sources if it is an [`Error`], and is empty if it is neither.
    fn into_task_error(self) -> TaskError;
}

/// The names of a declared enum. Without the derive they are unknown, as the handler's call says why.
pub struct DeclaredErrors<T>(PhantomData<T>);

impl<T: ErrorNames> DeclaredErrors<T> {
    pub const NAMES: &'static Form = T::NAMES;
}

impl<T> Fallback for DeclaredErrors<T> {}

/// `(&&&Cause(&error)).text()` uses the first of the traits below that applies to the error.
pub struct Cause<'a, T>(pub &'a T);

pub trait CauseOfError {
    fn text(&self) -> String;
}

impl<T: Error> CauseOfError for &&Cause<'_, T> {
    fn text(&self) -> String {
        let sources = std::iter::successors(self.0.source(), |&error| error.source());
        sources.fold(self.0.to_string(), |text, source| {
            format!("{text}: {source}")
        })
    }
}

pub trait CauseOfDisplay {
    fn text(&self) -> String;
}

impl<T: Display> CauseOfDisplay for &Cause<'_, T> {
    fn text(&self) -> String {
        self.0.to_string()
    }
}

pub trait NoCause {
    fn text(&self) -> String {
        String::new()
    }
}

impl<T> NoCause for Cause<'_, T> {}
