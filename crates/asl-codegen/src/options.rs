//! How a definition is read and judged.

use crate::diagnostic::{Code, Level, Report};
use crate::dialect::Dialect;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dialect: Dialect,
    /// Which of a deployment template's state machines to read.
    pub machine: Option<String>,
    /// The text for each `${Key}`. The last for a key wins.
    pub substitutions: Vec<(String, String)>,
    /// Whether `${Key}` is plain text rather than a placeholder.
    pub ignore_placeholders: bool,
    /// The services whose Tasks are built in, by the names that the setting `aws` takes.
    pub aws: Vec<String>,
    /// Whether the service integrations that are not built in are checked too, with warnings.
    pub checks_integrations: bool,
    /// The last for a code wins. Codes that are not lints stay errors.
    pub levels: Vec<(Code, Level)>,
    /// What becomes of every warning, as in `deny(warnings)`.
    pub warnings: Option<Level>,
}

impl Options {
    /// An empty report that applies these levels.
    pub(crate) fn report(&self) -> Report<'_> {
        Report::new(self.dialect, &self.levels, self.warnings)
    }
}
