//! Replaces `${Key}` as text, remembering how to get back to the text as written.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::{Quoting, Text, offsets};
use crate::diagnostic::{Code, Diagnostic, Report, suggest};
use crate::ir::{Span, placeholders};
use crate::options::Options;
use crate::source::{Format, MAX_DEFINITION_BYTES, Source, too_large};

/// A definition after substitution.
pub(crate) struct Substituted<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    pub(super) format: Format,
    /// The definition before substitution.
    written: &'a str,
    pub(super) text: String,
    /// In order.
    replacements: Vec<Replacement>,
    /// The key of each placeholder that was reported for having no value.
    unfilled: RefCell<BTreeSet<String>>,
}

struct Replacement {
    written: Range<usize>,
    filled: Range<usize>,
}

impl<'a> Substituted<'a> {
    pub fn new(source: &'a Source, options: &'a Options, report: &mut Report) -> Option<Self> {
        let embedded = source.embedded();
        let written = embedded.map_or(source.text(), |it| it.definition.text());
        if written.len() > MAX_DEFINITION_BYTES {
            report.add(Code::LimitExceeded, Span::default(), too_large());
            return None;
        }
        let given = (options.substitutions.iter())
            .filter(|_| !options.ignore_placeholders)
            .map(|(key, value)| (key, value));
        let values: HashMap<_, _> = (embedded.iter().flat_map(|it| &it.values))
            .chain(given)
            .map(|(key, value)| (key.trim(), value))
            .collect();
        let is_escaped = |spelling| embedded.is_some_and(|it| it.escaped.contains(spelling));
        let mut text = String::with_capacity(written.len());
        let mut replacements = Vec::new();
        let mut done = 0;
        for (range, key) in placeholders(written) {
            let Some(value) = values
                .get(key)
                .filter(|_| !is_escaped(&written[range.clone()]))
            else {
                continue;
            };
            text += &written[done..range.start];
            done = range.end;
            let filled = text.len()..text.len() + value.len();
            if filled.end + (written.len() - done) > MAX_DEFINITION_BYTES {
                let message = format!("after substitution, {}", too_large());
                report.add(Code::LimitExceeded, in_file(source, range), message);
                return None;
            }
            text += value;
            replacements.push(Replacement {
                written: range,
                filled,
            });
        }
        text += &written[done..];
        Some(Self {
            source,
            options,
            format: embedded.map_or(source.format(), |it| it.format),
            written,
            text,
            replacements,
            unfilled: RefCell::default(),
        })
    }

    /// Where a range of the substituted text was written. Part of a value gives its placeholder.
    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.written_offset(range.start, |written| written.start);
        let end = self.written_offset(range.end, |written| written.end);
        in_file(self.source, start..end.max(start))
    }

    /// Where each byte of `text`, and its end, lie in the substituted text.
    pub fn offsets(&self, text: &Text) -> Vec<usize> {
        offsets::align(text, &self.text)
    }

    /// `text` with its placeholders back in place of their values.
    pub fn as_written(&self, text: &Text) -> String {
        let first = (self.replacements).partition_point(|it| it.filled.start < text.raw.start);
        let inside = self.replacements[first..]
            .iter()
            .take_while(|it| it.filled.end <= text.raw.end);
        let offsets = self.offsets(text);
        let index = |offset| offsets[..text.value.len()].partition_point(|&it| it < offset);
        let mut written = String::new();
        let mut done = 0;
        for replacement in inside {
            written += &text.value[done..index(replacement.filled.start)];
            written += &self.written[replacement.written.clone()];
            done = index(replacement.filled.end);
        }
        written + &text.value[done..]
    }

    /// Reports a placeholder that stands where its value is needed at compile time.
    pub fn unfilled(&self, key: &str, span: Span, report: &mut Report) {
        self.unfilled.borrow_mut().insert(key.to_owned());
        let message = format!("the placeholder `${{{key}}}` needs a value at compile time");
        report.add_with(Code::UnfilledPlaceholder, span, message, |it| {
            let given = self
                .options
                .substitutions
                .iter()
                .map(|(key, _)| key.as_str());
            it.did_you_mean(suggest(key, given)).help(format!(
                "give it one with `substitute(\"{key}\" = \"...\")`, or `--substitute {key}=...`"
            ))
        });
    }

    /// The template's default for each placeholder that was reported, and has not had it yet.
    pub fn missing_defaults(&self) -> Vec<(String, String)> {
        let mut unfilled = self.unfilled.take();
        for (key, _) in &self.options.substitutions {
            unfilled.remove(key);
        }
        let defaults = self
            .source
            .embedded()
            .into_iter()
            .flat_map(|it| &it.defaults);
        (defaults.filter(|(key, _)| unfilled.contains(*key)))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    pub(super) fn string(&self, value: String, raw: Range<usize>, quoting: Quoting) -> Text {
        Text {
            value,
            span: self.span(raw.clone()),
            raw,
            quoting,
        }
    }

    /// Points out that a mistake at `offset` came with a substituted value, if it did.
    pub(super) fn note_substitution<'d>(
        &self,
        offset: usize,
        it: &'d mut Diagnostic,
    ) -> &'d mut Diagnostic {
        if self
            .replacements
            .iter()
            .any(|it| it.filled.contains(&offset))
        {
            it.label("in the value given for this placeholder")
                .help("a value is inserted as it is, so its quotes and backslashes need escaping");
        }
        it
    }

    fn written_offset(&self, offset: usize, edge: fn(&Range<usize>) -> usize) -> usize {
        let earlier = (self.replacements).partition_point(|it| it.filled.start < offset);
        match self.replacements[..earlier].last() {
            None => offset,
            Some(last) if offset < last.filled.end => edge(&last.written),
            Some(last) => last.written.end + (offset - last.filled.end),
        }
    }
}

/// Where a range of the definition, before substitution, lies in its file.
fn in_file(source: &Source, Range { start, end }: Range<usize>) -> Span {
    match source.embedded() {
        Some(embedded) => embedded.definition.span(start..end),
        None => Span { start, end },
    }
}
