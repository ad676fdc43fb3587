//! Where rustc shows a check that fails: at a token of the definition, or with a snippet of its text.
//!
//! Every check gets its text in advance, whether it fails or not. So snippets are laid out here, at
//! a small cost each, and not by the renderer of diagnostics.

use std::collections::{BTreeSet, HashMap};

use crate::interface::Interface;
use crate::ir::Span;
use crate::source::Source;

/// How much of a line is shown on each side of a span, and of the span itself.
const CONTEXT_BYTES: usize = 60;
const SPAN_BYTES: usize = 100;

pub struct Locator<'a> {
    source: &'a Source,
    interface: &'a Interface,
    /// The line and the column of the start of each span.
    positions: HashMap<usize, (usize, usize)>,
}

pub struct Location {
    /// For the code that fails or warns.
    pub span: proc_macro2::Span,
    /// Lines to follow the message. Empty where `span` is the definition's own token.
    pub snippet: String,
}

impl<'a> Locator<'a> {
    /// `spans` are all that it will be asked for.
    pub fn new(
        source: &'a Source,
        interface: &'a Interface,
        spans: impl Iterator<Item = Span>,
    ) -> Self {
        let starts: BTreeSet<_> = spans.map(|span| span.start).collect();
        let positions = source.lines_and_columns(starts.iter().copied());
        let positions = starts.iter().copied().zip(positions).collect();
        Self {
            source,
            interface,
            positions,
        }
    }

    pub fn at(&self, span: Span) -> Location {
        let tokens = &self.interface.token_spans;
        let earlier = tokens.partition_point(|(start, _)| *start <= span.start);
        match tokens[..earlier].last() {
            Some(&(_, token)) => Location {
                span: token,
                snippet: String::new(),
            },
            None => Location {
                span: self.interface.name.span(),
                snippet: self.snippet(span),
            },
        }
    }

    fn snippet(&self, span: Span) -> String {
        let text = |start, end| self.source.excerpt(start, end);
        let (from, before) = text(span.start.saturating_sub(CONTEXT_BYTES), span.start);
        let (cut, before) = match before.rsplit_once('\n') {
            Some((_, line)) => ("", line),
            None => (if from > 0 { "..." } else { "" }, before),
        };
        let end = span.end.min(span.start + SPAN_BYTES);
        let marked = text(span.start, end).1.lines().next().unwrap_or_default();
        let rest = text(span.start + marked.len(), end + CONTEXT_BYTES).1;
        let after = rest.lines().next().unwrap_or_default();
        let more = if after.len() >= CONTEXT_BYTES {
            "..."
        } else {
            ""
        };
        let shown = format!("{cut}{before}{marked}{after}{more}").replace(char::is_control, " ");

        let (line, column) = self.positions[&span.start];
        let gutter = " ".repeat(line.to_string().len());
        let indent = " ".repeat(cut.len() + before.chars().count());
        let carets = "^".repeat(marked.chars().count().max(1));
        let file = self.source.name();
        format!(
            "\n{gutter}--> {file}:{line}:{column}\n{gutter} |\n{line} | {shown}\n{gutter} | {indent}{carets}"
        )
    }
}
