//! The built-in functions, each under its name in upper case.
//!
//! A body runs only after its arguments have matched its signature and, unless it is
//! `taking_undefined`, only if the first is defined.
#![expect(missing_docs, reason = "each is the JSONata function of its name")]

mod arrays;
mod encoding;
mod higher_order;
mod matching;
mod numbers;
mod objects;
mod strings;
mod time;

pub use arrays::*;
pub use encoding::*;
pub use higher_order::*;
pub use matching::*;
pub use numbers::*;
pub use objects::*;
pub use strings::*;
pub use time::*;

use super::Parameter;

const ANY: Parameter = Parameter::of("lbnsaofm");
const ARRAY: Parameter = Parameter::ARRAY;
const FLAG: Parameter = Parameter::of("bm");
const FUNCTION: Parameter = Parameter::of("f");
const NUMERIC: Parameter = Parameter::of("nm");
const OBJECT: Parameter = Parameter::of("om");
const TEXT: Parameter = Parameter::of("sm");
/// The string that a function works on.
const SUBJECT: Parameter = TEXT.or_context();
/// The number that a function works on.
const OPERAND: Parameter = NUMERIC.or_context();
