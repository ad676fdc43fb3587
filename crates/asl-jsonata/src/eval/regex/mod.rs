//! Regular expressions, and the matcher functions that can stand in for them.

mod search;

use std::ops::Range;

use ecow::EcoString;

pub use search::Pattern;
pub(crate) use search::Search;

use super::function::Closure;
use super::item::ListKind;
use super::{Error, Evaluation, Item, Result, number};

pub(crate) struct Match<'a> {
    /// In bytes.
    pub range: Range<usize>,
    /// Where it starts in UTF-16 units, which is what expressions see.
    pub index: usize,
    pub text: Item<'a>,
    pub groups: Item<'a>,
}

/// The matches of a regular expression or of a matcher function in a string.
pub(crate) struct Matches<'i, 'a> {
    text: &'i str,
    source: Source<'a>,
    /// The start of the last match, in bytes and in UTF-16 units.
    start: (usize, usize),
    /// The end of the last match, once there has been one.
    end: Option<usize>,
}

enum Source<'a> {
    Pattern(&'static dyn Search),
    /// The function that gives the next match.
    Function(Item<'a>),
}

impl<'a> Evaluation<'a> {
    /// `/pattern/`, which is a function from a string to its first match.
    pub fn regex(&self, pattern: &'static Pattern) -> Result<Item<'a>> {
        let mut closure = Closure::new(
            2,
            0,
            Box::new(move |run, arguments| {
                let Some(text) = arguments.string(0) else {
                    return Ok(Item::Undefined);
                };
                run.allocate(text.len())?;
                let units = arguments
                    .whole(1)
                    .and_then(|units| units.try_into().ok())
                    .unwrap_or(0);
                let start = seek(text, (0, 0), units);
                run.match_object(pattern, &text.into(), start, None)
            }),
        );
        closure.pattern = Some(pattern);
        self.closure(closure)
    }

    /// The match that follows the given position, with a function that gives the next.
    fn match_object(
        &self,
        pattern: &'static dyn Search,
        text: &EcoString,
        start: (usize, usize),
        end: Option<usize>,
    ) -> Result<Item<'a>> {
        self.scan(text.len())?;
        let mut matches = Matches {
            text,
            source: Source::Pattern(pattern),
            start,
            end,
        };
        let Some(found) = matches.next(self)? else {
            return Ok(Item::Undefined);
        };
        let (text, start, end) = (text.clone(), matches.start, matches.end);
        let next = self.lambda(
            0,
            0,
            None,
            Box::new(move |run, _| run.match_object(pattern, &text, start, end)),
        )?;
        found.into_object(self, next)
    }
}

impl<'a> Match<'a> {
    /// The form in which a function gets or gives a match.
    pub fn into_object(self, run: &Evaluation<'a>, next: Item<'a>) -> Result<Item<'a>> {
        let end = self.index
            + self
                .text
                .as_str()
                .unwrap_or_default()
                .encode_utf16()
                .count();
        let values = [self.text, self.index.into(), end.into(), self.groups, next];
        run.object(&["match", "start", "end", "groups", "next"], &values)
    }
}

impl<'i, 'a> Matches<'i, 'a> {
    pub fn new(text: &'i str, matcher: &Item<'a>) -> Self {
        let pattern = if let Item::Closure(closure) = matcher {
            closure.pattern
        } else {
            None
        };
        let source = pattern.map_or_else(|| Source::Function(matcher.clone()), Source::Pattern);
        Self {
            text,
            source,
            start: (0, 0),
            end: None,
        }
    }

    pub fn next(&mut self, run: &Evaluation<'a>) -> Result<Option<Match<'a>>> {
        let found = match &self.source {
            Source::Pattern(pattern) => self.search(run, *pattern)?,
            Source::Function(function) => self.ask(run, &function.clone())?,
        };
        if let Some(found) = &found {
            (self.start, self.end) = ((found.range.start, found.index), Some(found.range.end));
        }
        Ok(found)
    }

    fn search(&self, run: &Evaluation<'a>, pattern: &dyn Search) -> Result<Option<Match<'a>>> {
        if self.end == Some(self.text.len()) {
            return Ok(None);
        }
        let Some((range, spans)) =
            pattern.search(run, self.text, self.end.unwrap_or(self.start.0))?
        else {
            return Ok(None);
        };
        if range.is_empty() && self.end.is_some() {
            return Err(Error::new(
                "D1004",
                "a regular expression matches the empty string, so it cannot advance",
            ));
        }
        let group = |span: Option<_>| {
            span.map_or(Ok(Item::Undefined), |span: Range<_>| {
                run.string(&self.text[span])
            })
        };
        run.allocate_items(spans.len())?;
        Ok(Some(Match {
            index: self.start.1 + self.text[self.start.0..range.start].encode_utf16().count(),
            text: run.string(&self.text[range.clone()])?,
            groups: run.list(
                spans.into_iter().map(group).collect::<Result<_>>()?,
                ListKind::Array,
            )?,
            range,
        }))
    }

    fn ask(&mut self, run: &Evaluation<'a>, function: &Item<'a>) -> Result<Option<Match<'a>>> {
        let subject = if self.end.is_none() {
            vec![run.string(self.text)?]
        } else {
            Vec::new()
        };
        let answer = run.call(function, &Item::NULL, &subject)?.settle();
        if answer.is_undefined() {
            return Ok(None);
        }
        let offset =
            |key| usize::try_from(number::truncate(answer.as_object()?.get(key).as_number()?)).ok();
        let (Some(members), Some(index), Some(end)) =
            (answer.as_object(), offset("start"), offset("end"))
        else {
            return Err(Error::bad_value(
                "T1010",
                "a matcher must give an object with `start` and `end`",
                &answer,
            ));
        };
        self.source = Source::Function(members.get("next"));
        // A match may not go back, so that the text between two of them is always a range.
        let previous_end = self.end.unwrap_or(0);
        let start = seek(self.text, self.start, index);
        let end = seek(self.text, start, end).0;
        run.scan(end - self.start.0)?;
        let range = start.0.max(previous_end)..end.max(previous_end);
        Ok(Some(Match {
            range,
            index,
            text: members.get("match"),
            groups: members.get("groups"),
        }))
    }
}

/// Moves a position, in bytes and in UTF-16 units, forward to `units`.
fn seek(text: &str, mut position: (usize, usize), units: usize) -> (usize, usize) {
    for character in text[position.0..].chars() {
        if position.1 >= units {
            break;
        }
        position = (
            position.0 + character.len_utf8(),
            position.1 + character.len_utf16(),
        );
    }
    position
}
