//! Finds the text near a span, for the parts of a definition whose own spans are not kept.

use super::Source;
use crate::ir::Span;

/// How far from its value a key, or from its path a pattern, is looked for.
const SEARCH_BYTES: usize = 160;

impl Source {
    /// The key `name` of the member whose value is at `value`.
    pub(crate) fn key_before(&self, value: Span, name: &str) -> Span {
        let (from, before) = self.excerpt(value.start.saturating_sub(SEARCH_BYTES), value.start);
        let found = before.rfind(name);
        found.map_or(value, |offset| span_of(from + offset, name))
    }

    /// The `pattern` of the rule whose `Variable` is at `path`.
    pub(crate) fn pattern_after(&self, path: Span, pattern: &str) -> Span {
        let (from, after) = self.excerpt(path.end, path.end + SEARCH_BYTES);
        let found = after.find(pattern);
        found.map_or(path, |offset| span_of(from + offset, pattern))
    }

    /// The whole characters in a range of the definition, with the offset of the first.
    pub(crate) fn excerpt(&self, start: usize, end: usize) -> (usize, &str) {
        let text = self.text();
        let [start, end] = [start, end.max(start)].map(|it| text.floor_char_boundary(it));
        (start, &text[start..end])
    }
}

fn span_of(start: usize, text: &str) -> Span {
    Span {
        start,
        end: start + text.len(),
    }
}
