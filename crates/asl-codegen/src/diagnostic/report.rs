//! Collects diagnostics, applying lint levels and a cap on their number.

use super::{Code, Diagnostic, Level, Severity};
use crate::dialect::Dialect;
use crate::ir::{Model, Span};

/// The most errors, and the most warnings, that one definition gets.
const MAX_DIAGNOSTICS: usize = 100;

pub(crate) struct Report<'a> {
    dialect: Dialect,
    levels: &'a [(Code, Level)],
    /// What becomes of every warning.
    level_of_warnings: Option<Level>,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl<'a> Report<'a> {
    pub fn new(
        dialect: Dialect,
        levels: &'a [(Code, Level)],
        level_of_warnings: Option<Level>,
    ) -> Self {
        Self {
            dialect,
            levels,
            level_of_warnings,
            diagnostics: Vec::new(),
            errors: 0,
            warnings: 0,
        }
    }

    pub fn add(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.add_with(code, span, message, |diagnostic| diagnostic);
    }

    /// `decorate` runs only if the diagnostic will be shown, so the search for a suggestion is made
    /// a bounded number of times.
    pub fn add_with(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        decorate: impl FnOnce(&mut Diagnostic) -> &mut Diagnostic,
    ) {
        self.add_at(self.level(code), code, span, message, decorate);
    }

    /// As `add_with`, at a level that the caller has worked out.
    pub fn add_at(
        &mut self,
        level: Level,
        code: Code,
        span: Span,
        message: impl Into<String>,
        decorate: impl FnOnce(&mut Diagnostic) -> &mut Diagnostic,
    ) {
        let (severity, count) = match level {
            Level::Allow => return,
            Level::Warn => (Severity::Warning, &mut self.warnings),
            Level::Deny => (Severity::Error, &mut self.errors),
        };
        *count += 1;
        if *count <= MAX_DIAGNOSTICS {
            let mut diagnostic = Diagnostic::new(code, span, message);
            diagnostic.severity = severity;
            decorate(&mut diagnostic);
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn level(&self, code: Code) -> Level {
        self.level_in(self.dialect, code)
    }

    /// The level of a mistake about a Task's call. Unless the user has chosen one, it is an error in
    /// a Task that is built in, where it is certain.
    pub fn level_for(&self, model: Model, code: Code) -> Level {
        if model == Model::BuiltIn && !self.levels.iter().any(|(it, _)| *it == code) {
            Level::Deny
        } else {
            self.level(code)
        }
    }

    /// The level that `code` would have in `dialect`, with the user's choices.
    pub fn level_in(&self, dialect: Dialect, code: Code) -> Level {
        let Some(default) = code.default_level(dialect) else {
            return Level::Deny;
        };
        let chosen = self.levels.iter().rfind(|(it, _)| *it == code);
        match chosen.map_or(default, |&(_, level)| level) {
            Level::Warn => self.level_of_warnings.unwrap_or(Level::Warn),
            level => level,
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn error_spans(&self) -> impl Iterator<Item = Span> {
        (self.diagnostics.iter().filter(|it| it.is_error())).map(|it| it.span)
    }

    /// Puts one error in place of all that has been reported, which it explains.
    pub fn replace_with(&mut self, error: Diagnostic) {
        (self.diagnostics, self.errors, self.warnings) = (vec![error], 1, 0);
    }

    /// Whether further errors will only be counted.
    pub fn is_full(&self) -> bool {
        self.errors >= MAX_DIAGNOSTICS
    }

    /// The diagnostics, in the order of their places.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|it| it.span.start);
        // A YAML alias repeats its anchor's mistakes, at the same place.
        self.diagnostics.dedup();
        let hidden = self.errors.saturating_sub(MAX_DIAGNOSTICS)
            + self.warnings.saturating_sub(MAX_DIAGNOSTICS);
        if let Some(last) = self.diagnostics.last().filter(|_| hidden > 0) {
            let message = format!("{hidden} more diagnostics are not shown");
            let mut notice = Diagnostic::new(Code::LimitExceeded, last.span, message);
            if self.errors == 0 {
                notice.severity = Severity::Warning;
            }
            self.diagnostics.push(notice);
        }
        self.diagnostics
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub(crate) fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Edit distance is quadratic in the length of the names, so both they and the search are bounded.
    const MAX_NAME_BYTES: usize = 128;
    const MAX_COMPARED_PAIRS_OF_BYTES: usize = 200_000;
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let name = name.to_lowercase();
    let tolerance = name.chars().count().max(3) / 3;
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance + 1)
        .take(MAX_COMPARED_PAIRS_OF_BYTES / (name.len() + 1).pow(2))
        .map(|it| (strsim::osa_distance(&name, &it.to_lowercase()), it))
        .filter(|&(distance, _)| distance <= tolerance && distance < name.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
