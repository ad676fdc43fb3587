//! What can go wrong around a durable execution.

use std::fmt;
use std::sync::Arc;

use asl_runtime::ExecutionError;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Why an operation on durable executions failed.
///
/// It serialises as a map of its `kind`, such as `not_found`, the variant's content as `detail`, and
/// its `message`. Of an engine's own error only the text is kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The execution ended without success, or its input or output does not fit its type.
    Execution(ExecutionError),
    /// No execution has this id.
    NotFound(String),
    /// The execution with this id was started with another input, data or context.
    AlreadyExists(String),
    /// The execution with this id is running or has succeeded, so it cannot be redriven.
    NotRedrivable(String),
    /// The execution needs a definition that is not served here. It has been left as it was.
    #[non_exhaustive]
    NotServed {
        /// The workflow's name.
        workflow: String,
        /// The fingerprint that the execution is pinned to.
        fingerprint: String,
        /// The fingerprints that are served under this name.
        served: Vec<String>,
    },
    /// Something stored is damaged, is another program's, or comes from a newer release.
    Format(String),
    /// The engine has been shut down.
    Closed,
    /// The database or the service failed.
    Engine(Arc<dyn std::error::Error + Send + Sync>),
    /// A new execution cannot have the name that it was given, for this reason.
    InvalidName(String),
    /// The request cannot be carried out, for this reason. Nothing has changed.
    Refused(String),
    /// The store was opened only to read.
    ReadOnly,
    /// The text is not the cursor of a page in this order.
    InvalidCursor,
}

/// A copy of [`Error`]'s definition, so that its derived form can be given a `message`.
#[derive(Serialize, Deserialize)]
#[serde(
    remote = "Error",
    tag = "kind",
    content = "detail",
    rename_all = "snake_case"
)]
enum Form {
    Execution(ExecutionError),
    NotFound(String),
    AlreadyExists(String),
    NotRedrivable(String),
    NotServed {
        workflow: String,
        fingerprint: String,
        served: Vec<String>,
    },
    Format(String),
    Closed,
    #[serde(serialize_with = "to_text", deserialize_with = "from_text")]
    Engine(Source),
    InvalidName(String),
    Refused(String),
    ReadOnly,
    InvalidCursor,
}

type Source = Arc<dyn std::error::Error + Send + Sync>;

fn to_text<S: Serializer>(error: &Source, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

fn from_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Source, D::Error> {
    Ok(Box::<dyn std::error::Error + Send + Sync>::from(String::deserialize(deserializer)?).into())
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct WithMessage<'a> {
            #[serde(flatten, serialize_with = "Form::serialize")]
            error: &'a Error,
            message: String,
        }

        let (error, message) = (self, self.to_string());
        WithMessage { error, message }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Form::deserialize(deserializer)
    }
}

#[cfg(feature = "store")]
impl Error {
    pub(crate) fn engine(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Engine(Arc::new(error))
    }

    /// Puts what was being done before the message.
    pub(crate) fn context(self, action: String) -> Self {
        #[derive(Debug)]
        struct Context(String, Error);

        impl fmt::Display for Context {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, "{}: {}", self.0, self.1)
            }
        }

        impl std::error::Error for Context {
            fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
                self.1.source()
            }
        }

        match self {
            Self::Format(fault) => Self::Format(format!("{action}: {fault}")),
            error => Self::engine(Context(action, error)),
        }
    }
}

impl From<ExecutionError> for Error {
    fn from(error: ExecutionError) -> Self {
        Self::Execution(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Execution(error) => error.fmt(formatter),
            Self::NotFound(id) => write!(formatter, "there is no execution `{id}`"),
            Self::AlreadyExists(id) => write!(
                formatter,
                "the execution `{id}` exists, and was started with another input, data or context"
            ),
            Self::NotRedrivable(id) => write!(
                formatter,
                "the execution `{id}` cannot be redriven: it is running, or has succeeded"
            ),
            Self::NotServed {
                workflow, served, ..
            } if served.is_empty() => {
                write!(formatter, "the workflow `{workflow}` is not served here")
            }
            Self::NotServed {
                workflow,
                fingerprint,
                served,
            } => write!(
                formatter,
                "the execution is pinned to the definition of `{workflow}` with the fingerprint \
                 {fingerprint}, but only {} is served here; serve the old definition beside the new",
                served.join(", ")
            ),
            Self::Format(fault) | Self::InvalidName(fault) | Self::Refused(fault) => {
                formatter.write_str(fault)
            }
            Self::ReadOnly => formatter.write_str("the store was opened read-only"),
            Self::InvalidCursor => formatter.write_str("the cursor is not one that this list gave"),
            Self::Closed => formatter.write_str("the engine has been shut down"),
            Self::Engine(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            // So that `?` in a handler finds its name.
            Self::Execution(error) => Some(error),
            // Its own message is shown already.
            Self::Engine(error) => error.source(),
            _ => None,
        }
    }
}
