//! Calls one operation of a service. A call is one request: repeating it is the job of `Retry`.

mod checksum;
mod endpoint;
mod read;
mod reply;
mod request;
mod role;
mod write;

use std::sync::Arc;
use std::time::Duration;

use asl_runtime::{TaskError, Value};
use aws_smithy_runtime_api::client::identity::Identity;

pub use endpoint::is_label;
pub use reply::{Reply, status};
pub use role::{Role, Sessions};

use crate::model::{Operation, string};
use crate::sign::{Scope, sign};
use crate::transport::{Bounds, Fault, Transport};

const BOUNDS: Bounds = Bounds {
    // Room for the 25 MB that Bedrock's integration passes through S3.
    bytes: 32 << 20,
    // A Lambda function may take 15 minutes to answer.
    time: Duration::from_mins(16),
};

/// Makes the calls of one attempt, as the Task's role if it has one.
#[derive(Clone)]
pub struct Client {
    pub transport: Arc<Transport>,
    pub role: Option<Role>,
}

pub struct Error {
    pub error: TaskError,
    /// Whether the same call may succeed later.
    pub is_transient: bool,
}

impl Client {
    pub async fn call(&self, operation: &'static Operation, input: &Value) -> Result<Reply, Error> {
        self.call_with(operation, input, None).await
    }

    /// `payload` is the request's body, for an operation whose body is bytes.
    pub async fn call_with(
        &self,
        operation: &'static Operation,
        input: &Value,
        payload: Option<Vec<u8>>,
    ) -> Result<Reply, Error> {
        let identity = self.identity(client_error(operation));
        send(&self.transport, operation, input, payload, identity).await
    }

    /// `error_name` is for the lack of any credentials.
    pub async fn identity(&self, error_name: &str) -> Result<Identity, Error> {
        match &self.role {
            Some(role) => role.identity(&self.transport).await,
            None => own_identity(&self.transport, error_name).await,
        }
    }
}

async fn own_identity(transport: &Transport, error_name: &str) -> Result<Identity, Error> {
    (transport.identity().await).map_err(|fault| Error::no_reply(error_name, &fault))
}

/// `identity` is awaited only if the operation is signed.
async fn send(
    transport: &Transport,
    operation: &'static Operation,
    input: &Value,
    payload: Option<Vec<u8>>,
    identity: impl Future<Output = Result<Identity, Error>>,
) -> Result<Reply, Error> {
    let (mut request, region) = request::build(transport, operation, input, payload)?;
    if let Some(service) = operation.description["signingName"].as_str() {
        let scope = Scope {
            service,
            region: region.as_deref(),
        };
        sign(&mut request, &identity.await?, &scope, transport.now())
            .map_err(|error| Error::unsendable(operation, error.to_string()))?;
    }
    let timeouts = transport.config.timeout_config().into_iter();
    let timeouts = timeouts.flat_map(|it| [it.operation_timeout(), it.operation_attempt_timeout()]);
    let bounds = Bounds {
        time: timeouts.flatten().min().unwrap_or(BOUNDS.time),
        ..BOUNDS
    };
    match transport.send(request, bounds).await {
        Ok(response) => Reply::new(operation, response),
        Err(fault) => Err(Error::no_reply(client_error(operation), &fault)),
    }
}

fn client_error(operation: &Operation) -> &'static str {
    string(&operation.description["clientError"])
}

impl Error {
    fn no_reply(name: &str, fault: &Fault) -> Self {
        Self {
            error: fault.named(name),
            is_transient: !matches!(fault, Fault::TooLarge(_)),
        }
    }

    fn unsendable(operation: &Operation, reason: String) -> Self {
        Fault::Other(reason).named(client_error(operation)).into()
    }
}

impl From<TaskError> for Error {
    fn from(error: TaskError) -> Self {
        Self {
            error,
            is_transient: false,
        }
    }
}

impl From<Error> for TaskError {
    fn from(error: Error) -> Self {
        error.error
    }
}
