//! Every difference, at run time, between the specification and the AWS service.

use std::time::Duration;

use crate::Limits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Spec,
    Aws,
}

/// A fault in a state's data that the two name differently.
#[derive(Clone, Copy)]
pub(crate) enum DataFault {
    TemplatePath,
    ResultPath,
    Intrinsic,
    NoChoiceMatched,
}

impl Dialect {
    pub(crate) fn error_name(self, fault: DataFault) -> &'static str {
        match (self, fault) {
            (Self::Spec, DataFault::TemplatePath) => "States.ParameterPathFailure",
            (Self::Spec, DataFault::ResultPath) => "States.ResultPathMatchFailure",
            (Self::Spec, DataFault::Intrinsic) => "States.IntrinsicFailure",
            (Self::Spec, DataFault::NoChoiceMatched) => "States.NoChoiceMatched",
            (Self::Aws, DataFault::ResultPath) => "States.ReferencePathConflict",
            (Self::Aws, _) => "States.Runtime",
        }
    }

    pub(crate) fn matches_branch_failed(self) -> bool {
        self == Self::Spec
    }

    /// Whether `TaskStateAborted` follows the uncaught error of a Task in a Parallel's branch.
    pub(crate) fn aborts_failed_task(self) -> bool {
        self == Self::Aws
    }

    /// Whether `WaitStateAborted` precedes the end of an execution that is stopped in a top-level Wait.
    pub(crate) fn aborts_stopped_wait(self) -> bool {
        self == Self::Spec
    }

    /// Whether `States.JsonMerge` takes `true`.
    pub(crate) fn merges_deeply(self) -> bool {
        self == Self::Spec
    }

    /// Whether a Choice rule can read an input that is `null`.
    pub(crate) fn tests_null_input(self) -> bool {
        self == Self::Spec
    }

    /// Whether a template's path gives `null` for an index past the end of an array.
    pub(crate) fn pads_arrays_with_null(self) -> bool {
        self == Self::Aws
    }

    /// Whether intrinsic functions write floats as Java does.
    pub(crate) fn writes_java_floats(self) -> bool {
        self == Self::Aws
    }

    /// Whether JSONata gives AWS's results for `$string` and `$parseInteger`.
    #[cfg(feature = "jsonata")]
    pub(crate) fn has_aws_jsonata(self) -> bool {
        self == Self::Aws
    }

    /// A time in the context object.
    pub(crate) fn context_time(self, millis: i64) -> String {
        let digits = if self == Self::Aws && millis % 1000 == 0 {
            0
        } else {
            3
        };
        asl_timestamp::format_nanos(i128::from(millis) * 1_000_000, digits)
    }

    /// Tasks that are meant to take long are spared the specification's minute.
    #[inline]
    pub(crate) fn default_timeout_seconds(self, long_running: bool) -> Option<u64> {
        (self == Self::Spec && !long_running).then_some(60)
    }

    /// `jitter` is a random share, from 0 to 1.
    pub(crate) fn retry_delay(self, seconds: f64, jitter: Option<f64>) -> Duration {
        let (share, whole) = (jitter.unwrap_or(1.0), seconds.floor());
        Duration::from_secs_f64(match self {
            Self::Spec => seconds * share,
            // Each whole number up to the delay is as likely as any other.
            Self::Aws => ((whole + 1.0) * share).floor().min(whole),
        })
    }

    /// Says what is wrong with a name for a new execution. The specification has no rule, so there
    /// it need only be one that every engine can carry.
    pub fn check_execution_name(self, name: &str) -> Result<(), String> {
        let (length, longest, unit) = match self {
            Self::Spec => (name.len(), 255, "bytes"),
            Self::Aws => (name.chars().count(), 80, "characters"),
        };
        if !(1..=longest).contains(&length) {
            return Err(format!(
                "An execution's name must have 1 to {longest} {unit}, but this one has {length}."
            ));
        }
        let aws_refuses = |c: char| c.is_whitespace() || r##"<>{}[]?*"#%\^|~`$&,;:/"##.contains(c);
        let is_refused = |&c: &char| c.is_control() || (self == Self::Aws && aws_refuses(c));
        match name.chars().find(is_refused) {
            Some(c) => Err(format!(
                "An execution's name cannot contain {c:?}, as {name:?} does."
            )),
            None => Ok(()),
        }
    }

    pub fn default_limits(self) -> Limits {
        match self {
            Self::Spec => Limits::default(),
            Self::Aws => Limits::aws(),
        }
    }
}
