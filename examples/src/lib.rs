//! What several examples share: a small shop, and its order workflow.

#[cfg(doctest)]
mod manual;
#[expect(missing_docs, reason = "the names say it all")]
pub mod shop;
