//! Searching with a regular expression, and counting the work as steps.
//!
//! `fancy-regex` limits backtracking, but not the scanning that it does in between, which can be
//! quadratic: `(?=a*b)` scans ahead from every position, and `a*b|a` does so for every match.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use fancy_regex::{Regex, RegexBuilder};
use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};

use crate::{Error, Evaluation, Result};

/// The engine does not tell how much it backtracked. So a search is tried under each of these
/// limits in turn, and pays for those that it reaches.
const BACKTRACK_LIMITS: [usize; 4] = [1 << 6, 1 << 11, 1 << 16, 1 << 21];
/// The same where each repetition counts as a backtrack.
const REPETITION_LIMITS: [usize; 6] = [1 << 6, 1 << 9, 1 << 13, 1 << 17, 1 << 21, 1 << 25];
/// In less text than this, scanning cannot cost enough to be worth counting.
const LONG_TEXT: usize = 1024;

/// A regular expression literal, compiled when it is first used.
pub struct Pattern {
    source: &'static str,
    engines: [Engine; BACKTRACK_LIMITS.len()],
    meter: OnceLock<Meter>,
}

type Engine = OnceLock<Result<Regex>>;

/// How a pattern's scanning is counted.
enum Meter {
    /// It needs no backtracking, so an automaton can tell how far a search reads.
    Automaton(Box<Mutex<(DFA, Cache)>>),
    /// It is rewritten by [`backtrack_on_repetition`].
    Rewritten(String, Box<[Engine; REPETITION_LIMITS.len()]>),
}

/// Keeps the engine out of programs that have no regular expression.
pub(crate) trait Search {
    /// The bytes of the first match from `start` on, and then those of its groups.
    fn search(&self, run: &Evaluation<'_>, text: &str, start: usize) -> Result<Option<Spans>>;
}

type Spans = (Range<usize>, Vec<Option<Range<usize>>>);

impl Pattern {
    /// `source` is in the syntax of `fancy-regex`.
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            engines: [const { OnceLock::new() }; BACKTRACK_LIMITS.len()],
            meter: OnceLock::new(),
        }
    }

    fn meter(&self) -> &Meter {
        self.meter.get_or_init(|| {
            let config = DFA::config().skip_cache_capacity_check(true);
            match DFA::builder().configure(config).build(self.source) {
                Ok(dfa) => {
                    let cache = dfa.create_cache();
                    Meter::Automaton(Box::new(Mutex::new((dfa, cache))))
                }
                Err(_) => Meter::Rewritten(backtrack_on_repetition(self.source), Box::default()),
            }
        })
    }
}

impl Search for Pattern {
    fn search(&self, run: &Evaluation<'_>, text: &str, start: usize) -> Result<Option<Spans>> {
        let (mut source, mut engines, mut limits) =
            (self.source, &self.engines[..], &BACKTRACK_LIMITS[..]);
        if text.len() >= LONG_TEXT && run.host.counts_scanning() {
            match self.meter() {
                // The caller has paid for reading the text once.
                Meter::Automaton(_) if start == 0 => {}
                Meter::Automaton(automaton) => {
                    let (dfa, cache) =
                        &mut *automaton.lock().unwrap_or_else(PoisonError::into_inner);
                    run.scan(bytes_read(dfa, cache, text, start).unwrap_or(text.len() - start))?;
                }
                Meter::Rewritten(rewritten, own) => {
                    (source, engines, limits) = (rewritten, &own[..], &REPETITION_LIMITS[..]);
                }
            }
        }
        for (engine, &limit) in engines.iter().zip(limits) {
            run.spend(limit / 2)?;
            let engine = engine.get_or_init(|| {
                let engine = RegexBuilder::new(source).backtrack_limit(limit).build();
                engine.map_err(|error| {
                    Error::limit(format_args!("unusable regular expression: {error}"))
                })
            });
            if let Ok(found) = engine
                .as_ref()
                .map_err(Error::clone)?
                .captures_from_pos(text, start)
            {
                return Ok(found.and_then(|captures| {
                    let mut spans = captures
                        .iter()
                        .map(|group| group.map(|group| group.range()));
                    Some((spans.next()??, spans.collect()))
                }));
            }
        }
        Err(Error::limit("a regular expression backtracks too much"))
    }
}

/// How far a search from `start` reads before its result is certain. `None` is to the end.
fn bytes_read(dfa: &DFA, cache: &mut Cache, text: &str, start: usize) -> Option<usize> {
    let mut state = dfa
        .start_state_forward(cache, &Input::new(text).range(start..))
        .ok()?;
    for (read, &byte) in text.as_bytes()[start..].iter().enumerate() {
        state = dfa.next_state(cache, state, byte).ok()?;
        if state.is_dead() {
            return Some(read);
        }
    }
    None
}

/// An equivalent pattern in which each repetition first tries an alternative that fails, so that
/// the engine counts it. The compiler escapes all literal punctuation, which keeps this simple.
fn backtrack_on_repetition(source: &str) -> String {
    let (mut out, mut rest) = (String::new(), source);
    // Where in `out` the last atom starts, and each open group.
    let (mut atom, mut groups) = (0, Vec::new());
    while let Some(first) = rest.chars().next() {
        let through = |end: char| rest.find(end).map_or(rest.len(), |at| at + 1);
        let (start, mut length) = (out.len(), first.len_utf8());
        match first {
            '(' => groups.push(start),
            ')' => atom = groups.pop().unwrap_or(0),
            '*' | '+' | '{' => {
                out.insert_str(atom, "(?:(?!)|");
                out.push(')');
                if first == '{' {
                    length = through('}');
                }
            }
            '[' => (atom, length) = (start, class_length(rest)),
            '\\' if rest.starts_with(r"\x{") => (atom, length) = (start, through('}')),
            _ => atom = start,
        }
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out
}

/// The length of the class that starts `text`. It may hold others, such as that for `\D`.
fn class_length(text: &str) -> usize {
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    });
    end.map_or(text.len(), |end| end + 1)
}
