//! Sending a request to SWF, and again if the error may pass.

use asl_durable::Error;
use asl_durable::engine::remote::engine_error;
use asl_durable::engine::{Backoff, retry};
use aws_sdk_swf::error::{ProvideErrorMetadata, SdkError};

/// Codes with a status of 400 that pass when credentials are refreshed or a clock is set right.
const TRANSIENT_CODES: [&str; 5] = [
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidSignatureException",
    "RequestExpired",
    "UnrecognizedClientException",
];

/// Which errors a request is sent again after.
#[derive(Clone, Copy)]
pub enum Retries {
    /// Throttling alone, for a request that must not take effect twice.
    Throttling,
    /// Throttling for minutes, and other transient errors for seconds. A caller is waiting.
    Limited,
    /// Every transient error, for as long as it lasts.
    Unlimited,
}

/// Why a call failed.
#[derive(Debug)]
pub struct CallError {
    code: String,
    kind: Kind,
    error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// SWF did not carry the request out.
    Throttled,
    /// SWF may or may not have carried it out.
    Transient,
    Permanent,
}

pub async fn call<T, E, F>(retries: Retries, send: impl Fn() -> F) -> Result<T, CallError>
where
    F: Future<Output = Result<T, SdkError<E>>>,
    E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
{
    let send = || async { send().await.map_err(|error| CallError::new(&error)) };
    retry(send, |error| error.tries(retries)).await
}

impl CallError {
    pub fn has_code(&self, code: &str) -> bool {
        self.code == code
    }

    /// Whether SWF knows no such open task or execution.
    pub fn is_unknown_resource(&self) -> bool {
        self.has_code("UnknownResourceFault")
    }

    pub fn is_transient(&self) -> bool {
        self.kind == Kind::Transient
    }

    fn tries(&self, retries: Retries) -> u32 {
        // For a poll this code means that too many are open, which lasts only until others end.
        let may_pass = self.kind != Kind::Permanent || self.has_code("LimitExceededFault");
        match (retries, self.kind) {
            (Retries::Unlimited, _) if may_pass => {
                tracing::warn!(error = %self.error, "SWF is busy or away");
                Backoff::FOREVER
            }
            (_, Kind::Throttled) => Backoff::PATIENTLY,
            (Retries::Limited, Kind::Transient) => Backoff::BRIEFLY,
            _ => 1,
        }
    }

    fn new<E>(error: &SdkError<E>) -> Self
    where
        E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
    {
        let code = error.code().unwrap_or_default().to_owned();
        let kind = match error {
            SdkError::ServiceError(reply) => match reply.raw().status().as_u16() {
                429 => Kind::Throttled,
                _ if code.starts_with("Throttling") => Kind::Throttled,
                408 | 500.. => Kind::Transient,
                _ if TRANSIENT_CODES.contains(&&*code) => Kind::Transient,
                _ => Kind::Permanent,
            },
            SdkError::ConstructionFailure(_) => Kind::Permanent,
            // A failure to resolve a name, to connect or to get credentials is among these.
            _ => Kind::Transient,
        };
        let message = if code.is_empty() {
            with_causes(error)
        } else {
            format!("{code}: {}", error.message().unwrap_or_default())
        };
        let error = engine_error(format!("a call to SWF failed: {message}"));
        Self { code, kind, error }
    }
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        error.error
    }
}

/// For a reply to a task, which is no longer needed if the task has timed out or its execution has
/// closed.
pub fn ignore_unknown_task<T>(result: Result<T, CallError>) -> Result<(), Error> {
    match result {
        Err(error) if !error.is_unknown_resource() => Err(error.into()),
        _ => Ok(()),
    }
}

/// An error's message, followed by those of its causes. The SDK's own says little more than that a
/// call failed.
fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let messages: Vec<_> = causes.map(ToString::to_string).collect();
    messages.join(": ")
}
