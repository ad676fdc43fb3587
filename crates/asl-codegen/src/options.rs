//! How a definition is read and judged.

use crate::diagnostic::Code;

/// Whose rules apply where the specification and the AWS service disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The Amazon States Language specification, and AWS where it is silent.
    #[default]
    Spec,
    /// The AWS Step Functions service, with its quotas.
    Aws,
}

/// What becomes of a lint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dialect: Dialect,
    /// The text for each `${Key}`. The last for a key wins.
    pub substitutions: Vec<(String, String)>,
    /// Whether `${Key}` is plain text rather than a placeholder.
    pub ignore_placeholders: bool,
    /// The last for a code wins. Codes that are not lints stay errors.
    pub levels: Vec<(Code, Level)>,
    /// What becomes of every warning, as in `deny(warnings)`.
    pub warnings: Option<Level>,
}
