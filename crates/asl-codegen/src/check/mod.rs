//! From the text of a definition to a checked machine.

pub(crate) mod dialect;

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::ir::{Machine, Span};
use crate::options::Options;
use crate::source::Source;

#[derive(Clone, Debug)]
pub struct Checked {
    /// If there are errors, this is at best a sketch: its states and Tasks are there and its ids
    /// are in range, but it must not be run.
    pub machine: Option<Machine>,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
}

impl Checked {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Reads a definition and reports every mistake in it.
pub fn check(_source: &Source, options: &Options) -> Checked {
    let mut report = Report::new(options);
    report.add(
        Code::Syntax,
        Span::default(),
        "definitions cannot be read yet",
    );
    Checked {
        machine: None,
        diagnostics: report.finish(),
    }
}
