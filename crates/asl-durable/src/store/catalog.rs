//! What the store tells about definitions.

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::forms;
use crate::ExecutionStatus;

/// A definition that has been served from the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoredDefinition {
    /// The name of the workflow's module.
    pub workflow: String,
    /// A hash of the definition that ignores comments and layout.
    pub fingerprint: String,
    /// Its state machine's ARN, with the region and the account that it was last served with.
    pub arn: String,
    /// `spec` or `aws`. Like `text`, it is `None` if the definition was last served in format 1.
    pub dialect: Option<String>,
    /// The definition as JSON. Settings that are filled at run time are still placeholders.
    pub text: Option<String>,
    /// When it was first served.
    #[serde(with = "forms::time")]
    pub first_seen: SystemTime,
    /// Whether it was its workflow's newest in the store that last opened the file to serve that
    /// workflow. A definition that is served only as another's child never is.
    pub is_current: bool,
    /// Whether any process serves it now.
    pub is_served: bool,
}

/// How many executions have one definition and status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Count {
    /// The name of the workflow's module.
    pub workflow: String,
    /// The definition's fingerprint.
    pub fingerprint: String,
    /// Their status.
    pub status: ExecutionStatus,
    /// How many there are.
    pub executions: u64,
}

/// Running executions that make no progress, since no process serves their definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unserved {
    /// The name of the workflow's module.
    pub workflow: String,
    /// The fingerprint that they are pinned to.
    pub fingerprint: String,
    /// If they are bound children: the workflow whose handlers they use, as `name@fingerprint`.
    /// They need that version of it too.
    pub bound_to: Option<String>,
    /// How many there are.
    pub executions: u64,
}

impl fmt::Display for Unserved {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            workflow,
            fingerprint,
            bound_to,
            executions,
        } = self;
        let root =
            (bound_to.as_ref()).map_or_else(String::new, |it| format!(" as a child of `{it}`"));
        let noun = if *executions == 1 {
            "execution"
        } else {
            "executions"
        };
        write!(
            formatter,
            "no process serves the definition of `{workflow}` with the fingerprint {fingerprint}{root}, \
             which has {executions} running {noun}"
        )
    }
}
