//! A Task's `Credentials`: the role that it assumes for its calls.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use asl_runtime::TaskError;
use aws_credential_types::Credentials;
use aws_smithy_runtime_api::client::identity::Identity;
use aws_smithy_types::DateTime;
use aws_smithy_types::date_time::Format;

use super::{Error, own_identity, send};
use crate::cache::Cache;
use crate::common::{TASK_FAILED, object};
use crate::model::Operation;
use crate::transport::Transport;

/// A role's ARN can be computed from data, so their number has no bound of its own.
const MOST_SESSIONS: usize = 1024;

/// The temporary credentials of each role, by its ARN.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<String, Arc<Cache<Identity>>>>);

#[derive(Clone)]
pub struct Role {
    arn: String,
    operation: &'static Operation,
    session: Arc<Cache<Identity>>,
}

impl Sessions {
    pub fn role(&self, arn: &str, operation: &'static Operation) -> Role {
        let mut sessions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if sessions.len() >= MOST_SESSIONS && !sessions.contains_key(arn) {
            sessions.clear();
        }
        Role {
            arn: arn.to_owned(),
            operation,
            session: sessions.entry(arn.to_owned()).or_default().clone(),
        }
    }
}

impl Role {
    pub(super) async fn identity(&self, transport: &Transport) -> Result<Identity, Error> {
        let identity = self.session.get(self.assume(transport)).await;
        identity.map_err(|failure| Error {
            error: TaskError::new(
                TASK_FAILED,
                format_args!(
                    "The role `{}` cannot be assumed: {}",
                    self.arn, failure.error
                ),
            ),
            ..failure
        })
    }

    async fn assume(&self, transport: &Transport) -> Result<(Identity, Option<SystemTime>), Error> {
        let input = object([
            ("RoleArn", self.arn.as_str().into()),
            ("RoleSessionName", "asl".into()),
        ]);
        let identity = own_identity(transport, "Sts.SdkClientException");
        let reply = send(transport, self.operation, &input, None, identity).await?;
        let output = reply.output()?;
        let part = |key: &str| {
            let missing = format!("The reply has no `{key}`.");
            (output["Credentials"][key].as_str())
                .ok_or_else(|| TaskError::new("Sts.SdkClientException", missing))
        };
        let expiry = DateTime::from_str(part("Expiration")?, Format::DateTime).ok();
        let expiry = expiry.and_then(|time| SystemTime::try_from(time).ok());
        let credentials = Credentials::new(
            part("AccessKeyId")?,
            part("SecretAccessKey")?,
            Some(part("SessionToken")?.to_owned()),
            expiry,
            "AssumeRole",
        );
        Ok((credentials.into(), expiry))
    }
}
