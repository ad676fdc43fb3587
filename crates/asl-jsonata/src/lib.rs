//! What compiled JSONata expressions call. It is part of `asl-runtime`, and has no stable API.
//!
//! An expression becomes a function over [`Item`]s, which [`evaluate`] calls with an
//! [`Evaluation`]. Operators and paths are the evaluation's methods. Built-in functions are statics,
//! so that the linker drops those that no expression names.

mod eval;
mod library;
mod picture;
mod shortcuts;

pub use eval::{
    Arguments, Binding, BuiltIn, Direction, Error, Evaluation, Host, Item, Parameter, Pattern,
    Result, Slot, Stream, Tuple, add, divide, evaluate, float, integer, multiply, negate,
    remainder, select, subtract, text, unsigned, variable,
};
pub use library::*;
pub use shortcuts::{Comparison, Test};
