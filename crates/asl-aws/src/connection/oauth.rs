//! Fetches a token with OAuth's grant for client credentials (RFC 6749, section 4.4).

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use asl_runtime::{TaskError, Value};
use aws_smithy_runtime_api::http::Request;
use aws_smithy_types::body::SdkBody;
use http::HeaderValue;
use url::Url;

use super::authorizer::secret_header;
use super::{ConnectionError, Login, Pairs, prefix};
use crate::cache::Cache;
use crate::common::{parse_or_text, text};
use crate::form::{self, Arrays};
use crate::transport::{HTTP_BOUNDS, Transport, USER_AGENT, body};

pub struct OAuth {
    url: Url,
    authorization: HeaderValue,
    form: String,
    pub token: Cache<String>,
}

impl OAuth {
    pub fn new(url: &str, client: &Login, parameters: &Pairs) -> Result<Self, ConnectionError> {
        let given = parameters.iter().map(|(name, it)| (&**name, it.into()));
        let grant = [("grant_type", Value::from("client_credentials"))];
        Ok(Self {
            url: prefix::private_url("token URL", url)?,
            authorization: secret_header("authorization", &format!("Basic {}", client.encoded()))?
                .1,
            form: form::encode(&grant.into_iter().chain(given).collect(), Arrays::Repeat),
            token: Cache::default(),
        })
    }

    pub async fn token(&self, transport: &Transport) -> Result<String, TaskError> {
        self.token.get(self.fetch(transport)).await
    }

    /// It follows no redirect, and its errors quote nothing of the reply.
    async fn fetch(
        &self,
        transport: &Transport,
    ) -> Result<(String, Option<SystemTime>), TaskError> {
        let request = http::Request::post(self.url.as_str())
            .header("authorization", &self.authorization)
            .header("accept", "application/json")
            .header("content-type", "application/x-www-form-urlencoded")
            .header("user-agent", USER_AGENT)
            .body(SdkBody::from(self.form.clone()));
        let request = Request::try_from(request.map_err(refused)?).map_err(refused)?;
        let response = transport.send(request, HTTP_BOUNDS).await;
        let response = response.map_err(|fault| fault.named("States.Http.Socket"))?;
        if !response.status().is_success() {
            return Err(refused(format_args!("its status is {}", response.status())));
        }
        let reply = parse_or_text(body(&response));
        let token = (reply["access_token"].as_str())
            .filter(|token| HeaderValue::from_str(token).is_ok())
            .ok_or_else(|| refused("the reply has no `access_token`"))?;
        // Some servers write the number as a string.
        let lifetime = text(&reply["expires_in"]).parse().map(Duration::from_secs);
        let expiry = (lifetime.ok()).and_then(|it| SystemTime::now().checked_add(it));
        Ok((token.to_owned(), expiry))
    }
}

fn refused(reason: impl Display) -> TaskError {
    let cause = format!("The connection's token URL gave no token: {reason}.");
    TaskError::new("States.Permissions", cause)
}
