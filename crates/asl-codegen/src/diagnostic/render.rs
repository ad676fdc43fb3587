//! Diagnostics as text, in the manner of rustc.

use annotate_snippets::{
    AnnotationKind, Element, Group, Level, Origin, Padding, Renderer, Snippet,
};

use super::{Diagnostic, Severity};
use crate::ir::Span;
use crate::source::Source;

/// How much of a line is shown on each side of a span, and of the span itself.
const CONTEXT_BYTES: usize = 60;
const SPAN_BYTES: usize = 100;
/// Messages quote the definition, whose strings may be of any length.
const MESSAGE_BYTES: usize = 400;

impl Diagnostic {
    /// The message, the place and the snippet, without a final newline.
    pub fn render(&self, source: &Source, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let (line, column) = source.line_column(self.span.start);
        let origin = Origin::path(source.name()).line(line).char_column(column);
        let title = level.clone().primary_title(printable(&self.message));
        let mut groups = vec![title.id(self.code.name()).element(origin)];

        // A snippet with a path would count its column from the cut. One without needs a group of
        // its own, or it gets an empty heading.
        let primary = (self.span, AnnotationKind::Primary, self.label.as_deref());
        let secondary = (self.secondary.iter())
            .map(|(span, label)| (*span, AnnotationKind::Context, Some(&**label)));
        for (span, kind, label) in std::iter::once(primary).chain(secondary) {
            groups
                .push(Group::with_level(level.clone()).element(excerpt(source, span, kind, label)));
        }
        if let Some(help) = &self.help {
            let help = Level::HELP.message(printable(help));
            groups.push(Group::with_level(level).element(Padding).element(help));
        }
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        // The excerpts are already cut to size.
        let text = renderer.term_width(usize::from(u16::MAX)).render(&groups);
        // The heading ends with the empty gutter line that the first snippet starts with.
        let mut lines: Vec<&str> = text.lines().collect();
        lines.dedup();
        lines.join("\n")
    }
}

/// The first line of `span`, cut short on both sides, since a minified definition is one line.
fn excerpt(
    source: &Source,
    span: Span,
    kind: AnnotationKind,
    label: Option<&str>,
) -> Element<'static> {
    let text = source.text();
    let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let rest = rest.lines().next().unwrap_or_default();
    let length = span.end.saturating_sub(span.start).min(SPAN_BYTES);
    let (marked, after) = rest.split_at(rest.ceil_char_boundary(length));

    let cut = before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES));
    let mut shown = format!("{}{}", if cut > 0 { "..." } else { "" }, &before[cut..]);
    let range = shown.len()..shown.len() + marked.len();
    shown += marked;
    shown += &shortened(after, CONTEXT_BYTES);
    Snippet::source(shown)
        .line_start(source.line_column(span.start).0)
        .annotation(kind.span(range).label(label.map(printable)))
        .into()
}

/// `text` on one line, with no control characters for a terminal to obey.
fn printable(text: &str) -> String {
    let mut printable = String::new();
    for character in shortened(text, MESSAGE_BYTES).chars() {
        if character.is_control() {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

fn shortened(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    format!("{kept}{}", if kept.len() < text.len() { "..." } else { "" })
}
