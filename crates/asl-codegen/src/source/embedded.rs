//! A definition that was taken out of a deployment template, and the way back to the file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Format;
use crate::ir::Span;

#[derive(Debug)]
pub(crate) struct Embedded {
    /// The name of the template, which is not that of the source if the definition has a file of
    /// its own.
    pub template: String,
    pub machine: String,
    /// The definition, with a placeholder for each value that only a deployment knows.
    pub definition: Mapped,
    pub format: Format,
    /// The substitutions that the template gives. The user's override them.
    pub values: BTreeMap<String, String>,
    /// The values for those placeholders that turn out to need one at compile time.
    pub defaults: BTreeMap<String, String>,
    /// What is spelled like a placeholder, but is plain text, as `${!Key}` leaves it.
    pub escaped: BTreeSet<String>,
    /// What the Serverless Framework puts before a function's key, such as `shop-dev-`.
    pub function_prefixes: Vec<String>,
}

/// A text in which each byte knows where in the file it came from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mapped {
    text: String,
    origins: Vec<Span>,
}

impl Mapped {
    /// A text that came from `origin` as a whole.
    pub fn new(text: &str, origin: Span) -> Self {
        let mut mapped = Self::default();
        mapped.push(text, origin);
        mapped
    }

    /// A text whose bytes start at `offsets`, the last of which is its end.
    pub fn aligned(text: &str, offsets: &[usize]) -> Self {
        let mut mapped = Self::default();
        for (at, character) in text.char_indices() {
            let next = at + character.len_utf8();
            let (start, end) = (offsets[at], offsets[next]);
            mapped.push(&text[at..next], Span { start, end });
        }
        mapped
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn push(&mut self, text: &str, origin: Span) {
        self.text += text;
        self.origins.resize(self.text.len(), origin);
    }

    pub fn push_part(&mut self, other: &Self, part: Range<usize>) {
        self.text += &other.text[part.clone()];
        self.origins.extend(&other.origins[part]);
    }

    pub fn append(&mut self, other: &Self) {
        self.push_part(other, 0..other.text.len());
    }

    /// Where a range of the text came from.
    pub fn span(&self, range: Range<usize>) -> Span {
        let end_of_text = self.origins.last().map_or(0, |it| it.end);
        let start = (self.origins.get(range.start)).map_or(end_of_text, |it| it.start);
        let last = self.origins.get(range).and_then(<[_]>::last);
        Span {
            start,
            end: last.map_or(start, |it| it.end.max(start)),
        }
    }
}
