//! Rust types as serde sees them, and the checks that rustc makes with that at compile time.
//!
//! A constant cannot depend on itself, so a type is described only to a certain [`Depth`], which
//! falls by one at each field. Below that it is unknown, and recursive types need no special care.

mod assert;
mod fields;
mod fit;
mod form;
mod lint;
mod message;
mod reach;
mod serde_checks;
mod spelling;
mod standard;
mod warning;

use std::marker::PhantomData;
use std::str::FromStr;

pub use assert::{Read, can_be, fits, only_if, reads};
pub use form::{Field, Form, Label, Object, Opaque, Step};
pub use lint::{Check, Lint, run};
pub use reach::Tested;
pub use serde_checks::{
    IfChecked, needs_borrowing_deserialize, needs_deserialize, needs_serialize,
};
pub use warning::{Findings, Hint, Key, Selects, Silent, select};

pub use crate::__warnings as warnings;
use crate::Value;

/// A type whose JSON form is known at compile time.
///
/// Derive it beside `Serialize` or `Deserialize` on a workflow's `Input` and `Output` and on the
/// types of its handlers. The build then fails if a path reads a field that the type lacks, or if
/// the definition cannot give a handler, or the caller, the type that it expects.
///
/// ```
/// #[derive(serde::Serialize, asl_runtime::Shape)]
/// #[serde(rename_all = "camelCase")]
/// struct Order {
///     order_id: String,
///     coupon: Option<String>,
/// }
/// ```
///
/// Only the derive can implement it. A type without it is unknown, and never causes an error. A
/// path that leads into one, from a type that has it, gets a warning.
pub trait Shape {
    /// Whether it is, or holds, a type with the derive, which is how a user asks for checks.
    #[doc(hidden)]
    const IS_DERIVED: bool;

    #[doc(hidden)]
    type At<D: Depth>: Described<D> + ?Sized;
}

pub trait Described<D: Depth> {
    /// What serializing gives.
    const WRITTEN: &'static Form;
    /// What deserializing takes.
    const READ: &'static Form;
}

/// How many more fields deep a description goes.
pub trait Depth {
    type Less: Depth;
    /// What describes a field of type `T`.
    type Field<T: Shape + ?Sized>: Described<Self::Less> + ?Sized;
}

pub struct Zero;
pub struct Deeper<D>(PhantomData<D>);
type FourDeeper<D> = Deeper<Deeper<Deeper<Deeper<D>>>>;
type Full = FourDeeper<FourDeeper<Zero>>;

impl Depth for Zero {
    type Less = Self;
    type Field<T: Shape + ?Sized> = Value;
}

impl<D: Depth> Depth for Deeper<D> {
    type Less = D;
    type Field<T: Shape + ?Sized> = T::At<D>;
}

/// The forms of a field's type. Where `T` is no `Shape`, the inherent constants do not apply and
/// those of [`Fallback`] are found instead.
pub struct Inner<T: ?Sized, D>(PhantomData<D>, PhantomData<T>);

impl<T: Shape + ?Sized, D: Depth> Inner<T, D> {
    pub const WRITTEN: &'static Form = <D::Field<T>>::WRITTEN;
    pub const READ: &'static Form = <D::Field<T>>::READ;
}

/// Like [`Inner`], for a type that a workflow declares.
pub struct Declared<T: ?Sized>(PhantomData<T>);

impl<T: Shape + ?Sized> Declared<T> {
    pub const WRITTEN: &'static Form = Self::if_derived(<T::At<Full>>::WRITTEN);
    pub const READ: &'static Form = Self::if_derived(<T::At<Full>>::READ);

    /// As written and as read, even if it holds no type with the derive.
    pub const BOTH: [&'static Form; 2] = [<T::At<Full>>::WRITTEN, <T::At<Full>>::READ];

    const fn if_derived(form: &'static Form) -> &'static Form {
        if T::IS_DERIVED { form } else { &Form::Unknown }
    }
}

/// Whether a type without the derive is parsed from text, as an id or a date is.
pub struct Parsed<T: ?Sized>(PhantomData<T>);

impl<T: FromStr> Parsed<T> {
    pub const FROM_TEXT: bool = true;
}

/// What is found where a type lacks the trait that the inherent constant of that name needs.
pub trait Fallback {
    const WRITTEN: &'static Form = &Form::Unknown;
    const READ: &'static Form = &Form::Unknown;
    const BOTH: [&'static Form; 2] = [&Form::Unknown; 2];
    const NAMES: &'static Form = &Form::Unknown;
    const FROM_TEXT: bool = false;
}

impl<T: ?Sized, D> Fallback for Inner<T, D> {
    const WRITTEN: &'static Form = &Form::Guess(&Form::Unknown);
    const READ: &'static Form = &Form::Guess(&Form::Unknown);
}

impl<T: ?Sized> Fallback for Declared<T> {}
impl<T: ?Sized> Fallback for Parsed<T> {}

/// `contains` is not yet `const`, and nor is `==`. rustc spends much of a check here, and is slow
/// at calls, so this makes as few as it can.
const fn is_among(name: &[u8], names: &[&str]) -> bool {
    each!(known in names => {
        let (mut left, mut right) = (known.as_bytes(), name);
        while let ([a, after_a @ ..], [b, after_b @ ..]) = (left, right) && *a == *b {
            left = after_a;
            right = after_b;
        }
        if let ([], []) = (left, right) {
            return true;
        }
    });
    false
}

/// `for` is not yet `const`.
macro_rules! each {
    ($item:ident in $slice:expr => $body:block) => {
        let mut rest = $slice;
        while let [$item, tail @ ..] = rest {
            rest = tail;
            $body
        }
    };
}
use each;
