//! What the compiler has to say about a definition, as data.

mod code;
mod render;
mod report;

pub use code::{Code, Level};
pub(crate) use report::{Report, suggest};

use crate::ir::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// Shown under the span.
    pub label: Option<String>,
    /// Shown after the snippet.
    pub help: Option<String>,
    /// Other places that bear on it, each with its label.
    pub secondary: Vec<(Span, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

impl Diagnostic {
    /// An error, until the levels in force say otherwise.
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            span,
            message: message.into(),
            label: None,
            help: None,
            secondary: Vec::new(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn label(&mut self, label: impl Into<String>) -> &mut Self {
        self.label = Some(label.into());
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    pub fn secondary(&mut self, span: Span, label: impl Into<String>) -> &mut Self {
        self.secondary.push((span, label.into()));
        self
    }

    /// Labels the span with the suggestion, if there is one.
    pub fn did_you_mean(&mut self, suggestion: Option<impl std::fmt::Display>) -> &mut Self {
        match suggestion {
            Some(name) => self.label(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}
