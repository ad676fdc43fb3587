//! What a workflow needs of a declared type, with errors that say how to give it that.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[diagnostic::on_unimplemented(
    message = "`{Self}` does not implement `Serialize`",
    label = "the workflow has to write this type as JSON",
    note = "add `#[derive(serde::Serialize)]` to it, or to the type that it holds"
)]
pub trait Writable {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Writable for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` does not implement `Deserialize`",
    label = "the workflow has to read this type from JSON",
    note = "add `#[derive(serde::Deserialize)]` to it, or to the type that it holds"
)]
pub trait Readable<Ownership> {}

/// It may borrow from the JSON for `'de`.
pub struct Borrowing<'de>(PhantomData<&'de ()>);
pub struct Owned;

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned> Readable<Owned> for T {}

#[diagnostic::do_not_recommend]
impl<'de, T: Deserialize<'de>> Readable<Borrowing<'de>> for T {}

pub const fn needs_serialize<T: Writable>() -> bool {
    true
}

pub const fn needs_deserialize<T: Readable<Owned>>() -> bool {
    true
}

pub const fn needs_borrowing_deserialize<'de, T: Readable<Borrowing<'de>>>() -> bool {
    true
}

/// Gives the type itself, by way of a constant that fails to compile if the type lacks a trait.
pub trait IfChecked<const PASSED: bool> {
    type Type;
}

impl<T, const PASSED: bool> IfChecked<PASSED> for T {
    type Type = T;
}
