//! From a Task's `Resource` to an operation, and from an operation's errors to a Task's.

use crate::model::{Operation, Service, Shape};
use crate::names::{self, Family};
use crate::optimized::Optimized;

/// An operation, as one family of integrations offers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// What is called.
    pub operation: Operation,
    /// The optimized integration, unless it is an `aws-sdk:` call.
    pub optimized: Option<&'static Optimized>,
}

/// The part of a `Resource` that names nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The service.
    Service,
    /// The action, in a service that is known.
    Action,
}

impl Call {
    /// `arn:aws:states:::aws-sdk:SERVICE:ACTION`
    pub fn sdk(service: &str, action: &str) -> Result<Self, Unknown> {
        let service = Service::named(service).ok_or(Unknown::Service)?;
        Ok(Self {
            operation: service.action(action).ok_or(Unknown::Action)?,
            optimized: None,
        })
    }

    /// `arn:aws:states:::SERVICE:ACTION`, for the services of [`Optimized::ALL`].
    pub fn optimized(service: &str, action: &str) -> Result<Self, Unknown> {
        let optimized = Optimized::named(service).ok_or(Unknown::Service)?;
        if !optimized.actions.contains(&action) {
            return Err(Unknown::Action);
        }
        Ok(Self {
            optimized: Some(optimized),
            ..Self::sdk(optimized.service_of(action), action)?
        })
    }

    /// Its family, which decides the names of members.
    pub fn family(self) -> Family {
        self.optimized.map_or(Family::Sdk, |_| Family::Optimized)
    }

    /// What its errors start with, before the dot.
    pub fn error_prefix(self) -> &'static str {
        let service = self.operation.service();
        (self.optimized).map_or(service.error_prefix(), |it| it.error_prefix)
    }

    /// A Task's name for one of the operation's errors, such as `S3.NoSuchKeyException`.
    pub fn error_name(self, error: Shape) -> String {
        let name = names::exception(self.family(), error.name());
        format!("{}.{name}", self.error_prefix())
    }

    /// A Task's name for any error that the model does not list, such as `DynamoDb.DynamoDbException`.
    pub fn other_error(self) -> String {
        let prefix = self.error_prefix();
        match self.optimized {
            Some(optimized) => format!("{prefix}.{}", optimized.other_error),
            None => format!("{prefix}.{prefix}Exception"),
        }
    }

    /// A Task's name for a request that got no reply.
    pub fn client_error(self) -> String {
        format!("{}.SdkClientException", self.error_prefix())
    }

    /// The `Service` in an error's cause.
    pub fn cause_service(self) -> &'static str {
        (self.optimized).map_or(self.error_prefix(), |it| it.cause_service)
    }
}
