//! Workflows and handlers for the tests of the engines, and for the worker processes of those.

pub mod probe;
pub mod swf;
#[expect(missing_docs, reason = "the tests say what each is for")]
pub mod workflows;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/temporal.md")]
struct TemporalManual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/swf.md")]
struct SwfManual;
