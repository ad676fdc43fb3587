//! Which name a misspelt one was meant to be, in a constant.

use super::each;
use super::form::{Form, Label, Object};
use super::warning::Hint;

/// A search gives up after this many names, to stay within what rustc allows a constant.
const MAX_CANDIDATES: usize = 128;

/// A search for the name that is nearest to a misspelt one.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    name: &'a [u8],
    /// A candidate has to be fewer edits away than this.
    edits: usize,
    candidates: usize,
}

impl<'a> Search<'a> {
    /// For a name that is known to be wrong.
    pub const fn new(name: &'a str) -> Self {
        Self::within(name, [0, 0, 1, 1, 1, 1, 2][min(name.len(), 6)])
    }

    /// For a name that may well be another one, such as `title` beside `tile`.
    pub const fn strict(name: &'a str) -> Self {
        Self::within(name, (name.len() > 5) as usize)
    }

    const fn within(name: &'a str, edits: usize) -> Self {
        Self {
            name: name.as_bytes(),
            edits: edits + 1,
            candidates: 0,
        }
    }

    /// Whether `candidate` is near enough, and nearer than any before it.
    pub const fn improves(&mut self, candidate: &str) -> bool {
        self.candidates += 1;
        if self.candidates > MAX_CANDIDATES {
            return false;
        }
        let distance = distance(self.name, candidate.as_bytes(), self.edits);
        let improves = distance < self.edits;
        self.edits = distance;
        improves
    }

    /// Takes over the count of candidates from a copy whose result is not wanted.
    pub const fn count_as(&mut self, copy: &Self) {
        self.candidates = copy.candidates;
    }

    /// The variant that is nearest, among those of the enums in `forms`.
    pub const fn variant(&mut self, forms: &[&'static Form]) -> Option<&'static Label> {
        let mut nearest = None;
        each!(form in forms => {
            let found = match form.present() {
                Form::Label(label) if self.improves(label.names[0]) => Some(label),
                Form::OneOf(_, variants) => self.variant(variants),
                Form::List(item) => self.variant(&[item]),
                _ => None,
            };
            if found.is_some() {
                nearest = found;
            }
        });
        nearest
    }
}

pub(super) const fn nearest_field(name: &str, object: &Object) -> Option<&'static str> {
    let (mut search, mut nearest) = (Search::new(name), None);
    each!(field in object.fields => {
        if search.improves(field.names[0]) {
            nearest = Some(field.names[0]);
        }
    });
    nearest
}

/// Names the variant that `text` was meant to be, or else all the variants.
pub(super) const fn suggest_variant(text: &str, forms: &[&'static Form]) -> Option<Hint> {
    match (Search::new(text).variant(forms), first_variant(forms)) {
        (Some(nearest), _) => Some(nearest.suggestion),
        (None, Some(first)) => Some(first.all_names),
        (None, None) => None,
    }
}

const fn first_variant(forms: &[&'static Form]) -> Option<&'static Label> {
    each!(form in forms => {
        let found = match form.present() {
            Form::Label(label) => Some(label),
            Form::OneOf(_, variants) => first_variant(variants),
            Form::List(item) => first_variant(&[item]),
            _ => None,
        };
        if found.is_some() {
            return found;
        }
    });
    None
}

/// How many insertions, deletions, substitutions or swaps make the two equal, or `limit` if it takes
/// that many. Case and the marks between words do not count.
const fn distance(mut left: &[u8], mut right: &[u8], limit: usize) -> usize {
    // Setting this bit makes an ASCII letter lower case, with no call for rustc to interpret.
    const LOWER: u8 = 0x20;
    loop {
        match (left, right) {
            ([b'_' | b'-' | b' ', rest @ ..], _) => left = rest,
            (_, [b'_' | b'-' | b' ', rest @ ..]) => right = rest,
            ([a, after_a @ ..], [b, after_b @ ..]) if *a | LOWER == *b | LOWER => {
                left = after_a;
                right = after_b;
            }
            ([], rest) | (rest, []) => return min(rest.len(), limit),
            _ if limit <= 1 => return limit,
            ([a, after_a @ ..], [b, after_b @ ..]) => {
                let mut fewest = limit - 1;
                if let ([c, after_c @ ..], [d, after_d @ ..]) = (after_a, after_b)
                    && *a | LOWER == *d | LOWER
                    && *b | LOWER == *c | LOWER
                {
                    fewest = distance(after_c, after_d, fewest);
                }
                fewest = distance(after_a, after_b, fewest);
                fewest = distance(after_a, right, fewest);
                return 1 + distance(left, after_b, fewest);
            }
        }
    }
}

const fn min(left: usize, right: usize) -> usize {
    if left < right { left } else { right }
}
