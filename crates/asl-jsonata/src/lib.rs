//! What compiled JSONata expressions call. It is part of `asl-runtime`, and has no stable API.
//!
//! An expression becomes a function over [`Item`]s, which [`evaluate`] calls with an [`Evaluation`]. Its
//! operators and paths are its methods, and its built-in functions are statics, so that
//! the linker drops those that no expression names.

mod construct;
mod entries;
mod error;
mod evaluation;
mod function;
mod item;
mod library;
mod number;
mod operators;
mod path;
mod picture;
mod regex;
mod shortcuts;
mod signature;
mod sort;
mod stream;
mod stringify;
mod transform;

pub use error::{Error, Result};
pub use evaluation::{Evaluation, Host, Slot, evaluate};
pub use function::{Arguments, BuiltIn};
pub use item::{Item, float, integer, text, unsigned, variable};
pub use library::*;
pub use number::{add, divide, multiply, negate, remainder, subtract};
pub use path::select;
pub use regex::Pattern;
pub use shortcuts::{Comparison, Test};
pub use signature::Parameter;
pub use sort::Direction;
pub use stream::{Binding, Stream, Tuple};
