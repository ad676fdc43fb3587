//! How a definition is read and judged.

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

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dialect: Dialect,
    /// The text for each `${Key}`.
    pub substitutions: Vec<(String, String)>,
    /// Whether `${Key}` is plain text rather than a placeholder.
    pub ignore_placeholders: bool,
}
