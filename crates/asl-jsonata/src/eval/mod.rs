//! The language itself: items, operators, paths and function calls.

mod construct;
pub(crate) mod entries;
mod error;
mod evaluation;
mod function;
pub(crate) mod item;
pub(crate) mod number;
mod operators;
pub(crate) mod path;
pub(crate) mod regex;
mod signature;
mod sort;
mod stream;
mod stringify;
mod transform;

pub use error::{Error, Result};
pub use evaluation::{Evaluation, Host, Slot, evaluate};
pub use function::{Arguments, BuiltIn};
pub use item::{Item, float, integer, text, unsigned, variable};
pub use number::{add, divide, multiply, negate, remainder, subtract};
pub use path::select;
pub use regex::Pattern;
pub use signature::Parameter;
pub use sort::Direction;
pub use stream::{Binding, Stream, Tuple};
