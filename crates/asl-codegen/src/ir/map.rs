//! The Map state.

use super::{Expr, ScopeId};

#[derive(Clone, Debug)]
pub struct Map {
    pub body: ScopeId,
    pub distributed: bool,
    pub label: Option<String>,
    /// `ItemsPath` or `Items`. Without it, the effective input.
    pub items: Option<Expr>,
    pub item_selector: Option<Expr>,
    pub max_concurrency: Option<Expr>,
    pub tolerated_failure_count: Option<Expr>,
    pub tolerated_failure_percentage: Option<Expr>,
    pub reader: Option<Reader>,
    pub batcher: Option<Batcher>,
    pub writer: Option<Writer>,
}

#[derive(Clone, Debug)]
pub struct Reader {
    pub resource: String,
    /// `Parameters` or `Arguments`.
    pub parameters: Option<Expr>,
    pub max_items: Option<Expr>,
    /// The rest of `ReaderConfig`: an object of checked literals, under their names in ASL.
    pub config: Expr,
}

#[derive(Clone, Debug)]
pub struct Batcher {
    pub max_items: Option<Expr>,
    pub max_bytes: Option<Expr>,
    pub batch_input: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Writer {
    /// `Parameters` or `Arguments`, present if it has a `Resource` and so exports.
    pub parameters: Option<Expr>,
    /// With the default filled in.
    pub transformation: Transformation,
    pub json_lines: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transformation {
    None,
    Compact,
    Flatten,
}
