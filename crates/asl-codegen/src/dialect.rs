//! The two readings of the language.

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
