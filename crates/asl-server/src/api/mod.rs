//! The Step Functions API: AWS's JSON protocol, and the table of operations.

mod activities;
mod arguments;
mod arn;
mod executions;
mod history;
mod machines;
mod paging;
mod start;
mod tokens;

use std::sync::Arc;
use std::time::SystemTime;

use asl_runtime::Value;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};

use self::arguments::Arguments;
use self::machines::Catalog;
use crate::app::App;
use crate::random;
use crate::refusal::Refusal;

/// The operations that a read-only server refuses.
const CHANGES: [&str; 8] = [
    "GetActivityTask",
    "RedriveExecution",
    "SendTaskFailure",
    "SendTaskHeartbeat",
    "SendTaskSuccess",
    "StartExecution",
    "StartSyncExecution",
    "StopExecution",
];

struct Api {
    app: Arc<App>,
    catalog: Catalog,
    polls: activities::Polls,
}

type Reply = Result<Value, Refusal>;

pub(crate) fn route(app: Arc<App>) -> MethodRouter<Arc<App>> {
    let api = Api {
        app,
        catalog: Catalog::default(),
        polls: activities::Polls::default(),
    };
    post(answer).with_state(Arc::new(api))
}

async fn answer(State(api): State<Arc<Api>>, headers: HeaderMap, body: Bytes) -> Response {
    let request_id = random::uuid();
    let reply_headers = [
        (header::CONTENT_TYPE.as_str(), "application/x-amz-json-1.0"),
        ("x-amzn-requestid", &request_id),
    ];
    let reply = api.call(&headers, &body).await;
    (reply_headers, reply.map(|reply| reply.to_string())).into_response()
}

impl Api {
    async fn call(&self, headers: &HeaderMap, body: &[u8]) -> Reply {
        let target = headers.get("x-amz-target").and_then(|it| it.to_str().ok());
        let Some(operation) = target.and_then(|it| it.strip_prefix("AWSStepFunctions.")) else {
            return Err(Refusal::new(
                "UnknownOperationException",
                "The header X-Amz-Target must be AWSStepFunctions.OPERATION.",
            ));
        };
        if self.app.is_read_only && CHANGES.contains(&operation) {
            return Err(Refusal::read_only());
        }
        let arguments = Arguments::parse(body)?;
        match operation {
            "DescribeActivity" => self.describe_activity(&arguments).await,
            "DescribeExecution" => self.describe_execution(&arguments).await,
            "DescribeStateMachine" => self.describe_machine(&arguments).await,
            "DescribeStateMachineForExecution" => self.describe_machine_of(&arguments).await,
            "GetActivityTask" => self.get_activity_task(&arguments).await,
            "GetExecutionHistory" => self.get_history(&arguments).await,
            "ListActivities" => self.list_activities(&arguments).await,
            "ListExecutions" => self.list_executions(&arguments).await,
            "ListStateMachines" => self.list_machines(&arguments).await,
            "ListTagsForResource" => self.list_tags(&arguments).await,
            "RedriveExecution" => self.redrive(&arguments).await,
            "SendTaskFailure" => self.send_failure(&arguments).await,
            "SendTaskHeartbeat" => self.send_heartbeat(&arguments).await,
            "SendTaskSuccess" => self.send_success(&arguments).await,
            "StartExecution" => self.start(&arguments).await,
            "StartSyncExecution" => self.start_sync(&arguments).await,
            "StopExecution" => self.stop(&arguments).await,
            _ => Err(Refusal::new(
                "UnknownOperationException",
                format!(
                    "This server does not have the operation {operation}. It runs compiled \
                     workflows, so it cannot create, change, tag, test or validate state machines \
                     and activities, and it has no versions, aliases or Map Runs."
                ),
            )),
        }
    }
}

/// An error for which the operation has no code of its own.
impl From<asl_durable::Error> for Refusal {
    fn from(error: asl_durable::Error) -> Self {
        use asl_durable::Error::{Closed, Engine, InvalidCursor, ReadOnly};
        let message = error.to_string();
        // Clients retry a 5xx, which is of use only if the store may recover.
        match error {
            Closed | Engine(_) => unavailable(message),
            InvalidCursor => paging::invalid_token(),
            ReadOnly => Self::read_only(),
            _ => Self::new("ConflictException", message),
        }
    }
}

fn unavailable(message: String) -> Refusal {
    Refusal::new("ServiceUnavailable", message).with_status(StatusCode::SERVICE_UNAVAILABLE)
}

/// An object of the members that are not `null`, since AWS leaves absent ones out.
fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let members = members.into_iter();
    members.filter(|(_, value)| !value.is_null()).collect()
}

/// Seconds since the Unix epoch, to the millisecond, as the events of a history have them.
fn timestamp(time: SystemTime) -> Value {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    let millis = since.unwrap_or_default().as_millis();
    let rounded = std::time::Duration::from_millis(millis.try_into().unwrap_or(u64::MAX));
    rounded.as_secs_f64().into()
}
