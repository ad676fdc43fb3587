//! Backing off from a service that throttles, or is away.

use std::time::Duration;

use asl_durable::Error;
use aws_sdk_swf::error::{ProvideErrorMetadata, SdkError};

use crate::engine_error;

/// With the pauses between them, these take 6 to 13 seconds.
const TRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

/// Why a call failed.
#[derive(Debug)]
pub struct Fault {
    code: String,
    is_passing: bool,
    error: Error,
}

/// Sends a request, and again for a while if the fault may pass.
///
/// The SDK's futures are large, so they are boxed.
pub async fn call<T, E, F>(send: impl Fn() -> F) -> Result<T, Fault>
where
    F: Future<Output = Result<T, SdkError<E>>>,
    E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
{
    let mut failures = 0;
    loop {
        match Box::pin(send()).await.map_err(|error| Fault::of(&error)) {
            Err(fault) if fault.is_passing && failures + 1 < TRIES => pause(failures).await,
            result => return result,
        }
        failures += 1;
    }
}

/// Like [`call`], for as long as the fault may pass.
pub async fn insist<T, E, F>(send: impl Fn() -> F) -> Result<T, Fault>
where
    F: Future<Output = Result<T, SdkError<E>>>,
    E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
{
    let mut failures = 0;
    loop {
        match Box::pin(send()).await.map_err(|error| Fault::of(&error)) {
            Err(fault) if fault.is_passing => {
                tracing::warn!(error = %fault.error, "SWF is busy or away");
            }
            result => return result,
        }
        pause(failures).await;
        failures = failures.saturating_add(1);
    }
}

/// Doubles with each failure. Half is left to chance, so that workers do not return in step.
pub async fn pause(failures: u32) {
    let half = FIRST_PAUSE
        .saturating_mul(2u32.saturating_pow(failures))
        .min(LONGEST_PAUSE)
        / 2;
    let chance = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
    tokio::time::sleep(half + half.mul_f64(chance)).await;
}

impl Fault {
    pub fn is(&self, code: &str) -> bool {
        self.code == code
    }

    /// Whether the task or execution is closed, or never was.
    pub fn is_gone(&self) -> bool {
        self.is("UnknownResourceFault")
    }

    fn of<E>(error: &SdkError<E>) -> Self
    where
        E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
    {
        let code = error.code().unwrap_or_default().to_owned();
        let is_passing = match error {
            SdkError::ServiceError(reply) => {
                let status = reply.raw().status();
                code.starts_with("Throttling") || status.is_server_error() || status.as_u16() == 429
            }
            SdkError::DispatchFailure(failure) => failure.is_io() || failure.is_timeout(),
            SdkError::ConstructionFailure(_) => false,
            _ => true,
        };
        let message = if code.is_empty() {
            let first: &dyn std::error::Error = error;
            let causes = std::iter::successors(Some(first), |&error| error.source());
            causes
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(": ")
        } else {
            format!("{code}: {}", error.message().unwrap_or_default())
        };
        let error = engine_error(format!("a call to SWF failed: {message}"));
        Self {
            code,
            is_passing,
            error,
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.error
    }
}
