//! A built-in Task: what generated code declares, and what one attempt of it is given.

use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

use asl_runtime::__private::{self as runtime, BoxFuture};
use asl_runtime::{TaskContext, TaskError, Value};
use sha2::{Digest, Sha256};

use crate::Aws;
use crate::api::{Client, Reply};
use crate::common::{TaskResult, invalid, required, with};
use crate::model::{Operation, Protocol};

pub type Performing<'a> = BoxFuture<'a, TaskResult>;

/// Generated code names the function for each of its Tasks, so that the others are not linked.
type Perform = for<'a> fn(Attempt<'a>) -> Performing<'a>;

pub struct Integration {
    perform: Perform,
    waits_for_token: bool,
    /// The operation that the Task's `Resource` names, if it names one, and then any others that
    /// it needs.
    descriptions: &'static [(Protocol, &'static str)],
    operations: OnceLock<Vec<Operation>>,
}

pub struct Attempt<'a> {
    pub(crate) aws: &'a Aws,
    pub(crate) client: Client,
    pub(crate) operations: Operations,
    pub(crate) input: Value,
    pub(crate) cx: TaskContext<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Operations(&'static [Operation]);

impl Integration {
    pub const fn new(
        perform: Perform,
        waits_for_token: bool,
        descriptions: &'static [(Protocol, &'static str)],
    ) -> Self {
        Self {
            perform,
            waits_for_token,
            descriptions,
            operations: OnceLock::new(),
        }
    }

    fn operations(&'static self) -> Operations {
        let read = |&(protocol, description)| Operation::new(protocol, description);
        Operations((self.operations).get_or_init(|| self.descriptions.iter().map(read).collect()))
    }
}

/// Takes a Task's whole effective input, and gives its whole result.
pub fn call<'a>(
    integration: &'static Integration,
    input: Value,
    cx: TaskContext<'a>,
) -> Performing<'a> {
    Box::pin(async move {
        let aws = (runtime::aws(cx).and_then(|it| it.downcast_ref::<Aws>()))
            .ok_or_else(|| invalid("This Task is built in: give the workflow's builder `aws`."))?;
        let operations = integration.operations();
        let role = (cx.credentials().map(|it| required(it, "RoleArn"))).transpose()?;
        let client = Client {
            transport: aws.transport.clone(),
            role: role.map(|arn| aws.sessions.role(arn, operations.of("STS", "AssumeRole"))),
        };
        let attempt = Attempt {
            aws,
            client,
            operations,
            input,
            cx,
        };
        let result = (integration.perform)(attempt).await?;
        if integration.waits_for_token {
            cx.defer_to_callback();
        }
        Ok(result)
    })
}

impl Operations {
    /// The one that the Task's `Resource` names.
    pub fn own(self) -> &'static Operation {
        &self.0[0]
    }

    /// One of the others. The compiler lists those that each function here asks for.
    pub fn of(self, service: &str, name: &str) -> &'static Operation {
        // From the end, since the Task's own may be the same operation with other names.
        (self.0.iter().rev())
            .find(|it| it.service == service && it.name == name)
            .expect("the compiler describes each operation that the integration needs")
    }
}

impl Attempt<'_> {
    /// Calls the Task's own operation.
    pub(crate) async fn call(&self, input: &Value) -> Result<Reply, TaskError> {
        let (operation, input) = (self.operations.own(), self.with_client_token(input));
        Ok(self.client.call(operation, &input).await?)
    }

    pub(crate) fn waits_for_token(&self) -> bool {
        self.cx.resource().ends_with(".waitForTaskToken")
    }

    /// Fills in the token by which a service drops a repeated request, as the SDKs do.
    pub(crate) fn with_client_token(&self, input: &Value) -> Value {
        let mut members = self.operations.own().input().members.iter();
        match members.find(|member| member.is("token") && member.find(input).is_none()) {
            Some(member) if input.as_object().is_some() => with(input, member.key, self.id()),
            _ => input.clone(),
        }
    }

    /// A UUID that differs for each retry and redrive. That of a `.sync` Task stays the same when a
    /// durable engine runs the attempt again after a crash, and any other is random.
    pub(crate) fn id(&self) -> String {
        // Two stores may each have an execution of one name, so the key alone is not unique.
        let scheduled = runtime::durable_attempt(self.cx).and_then(|it| it.scheduled);
        let unique = scheduled.map_or_else(|| RandomState::new().hash_one(()), i64::cast_unsigned);
        let digest = Sha256::digest(format!("{}/{unique}", runtime::attempt_key(self.cx)));
        runtime::engine::uuid(u128::from_be_bytes(std::array::from_fn(|at| digest[at])))
    }
}
