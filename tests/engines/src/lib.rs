//! Workflows and handlers for the tests of the engines, and for the worker processes of those.
#![expect(clippy::missing_panics_doc, reason = "a panic is how a test fails")]

pub mod faults;
pub mod machines;
pub mod probe;
pub mod proxy;
pub mod queues;
pub mod sagas;
pub mod swf;
#[expect(missing_docs, reason = "the tests say what each is for")]
pub mod workflows;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/temporal.md")]
struct TemporalManual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/swf.md")]
struct SwfManual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/engines.md")]
struct EnginesManual;
