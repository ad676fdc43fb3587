//! A connection that has been checked, and what it adds to a request.

use asl_runtime::{TaskError, Value};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};

use super::oauth::OAuth;
use super::prefix::Prefix;
use super::{Connection, ConnectionError, Login, Pairs, Scheme, Secrets};
use crate::transport::Transport;

/// A shorter value is no usable secret, and redacting each `1` or `true` would spoil the reply.
const SHORTEST_SECRET: usize = 8;

/// A user's name of this length is taken for a key, unless it is an email address.
const SHORTEST_KEY: usize = 20;

pub struct Authorizer {
    pub prefix: Prefix,
    /// An object.
    pub query: Value,
    /// An object.
    pub body: Value,
    pub secrets: Secrets,
    headers: HeaderMap,
    oauth: Option<OAuth>,
}

impl Authorizer {
    pub fn new(connection: Connection) -> Result<Self, ConnectionError> {
        let Connection {
            prefix,
            scheme,
            mut headers,
            query,
            body,
        } = connection;
        let mut secrets = Secrets::default();
        let values = [&headers, &query, &body].into_iter().flatten();
        for (_, value) in values.filter(|it| it.1.len() >= SHORTEST_SECRET) {
            add_header_value(&mut secrets, value);
        }
        let mut oauth = None;
        match scheme {
            Scheme::Anonymous => {}
            Scheme::Basic(login) => {
                add_login(&mut secrets, &login);
                headers.push(("authorization".into(), format!("Basic {}", login.encoded())));
            }
            Scheme::ApiKey(name, key) => {
                add_header_value(&mut secrets, &key);
                headers.push((name, key));
            }
            Scheme::OAuth {
                token_url,
                client,
                parameters,
            } => {
                add_login(&mut secrets, &client);
                oauth = Some(OAuth::new(&token_url, &client, &parameters)?);
            }
        }
        let object = |pairs: Pairs| {
            pairs
                .into_iter()
                .map(|(key, it)| (key, it.into()))
                .collect()
        };
        let headers = headers.iter().map(|(name, it)| secret_header(name, it));
        Ok(Self {
            prefix: Prefix::new(&prefix)?,
            query: object(query),
            body: object(body),
            secrets,
            headers: headers.collect::<Result<_, _>>()?,
            oauth,
        })
    }

    /// Sets the connection's headers. Gives the OAuth token among them, if there is one.
    pub async fn authorize(
        &self,
        transport: &Transport,
        headers: &mut HeaderMap,
    ) -> Result<Option<String>, TaskError> {
        headers.extend(self.headers.clone());
        let Some(oauth) = &self.oauth else {
            return Ok(None);
        };
        let token = oauth.token(transport).await?;
        let (_, value) = secret_header("authorization", &format!("Bearer {token}"))?;
        headers.insert(AUTHORIZATION, value);
        Ok(Some(token))
    }

    pub async fn forget(&self, refused: &String) {
        if let Some(oauth) = &self.oauth {
            oauth.token.forget(refused).await;
        }
    }
}

/// A server may repeat `Bearer TOKEN` without its first word.
fn add_header_value(secrets: &mut Secrets, value: &str) {
    secrets.add(value);
    if let Some((_, rest)) = value
        .split_once(' ')
        .filter(|it| it.1.len() >= SHORTEST_SECRET)
    {
        secrets.add(rest);
    }
}

fn add_login(secrets: &mut Secrets, login: &Login) {
    secrets.add(&login.encoded());
    secrets.add(&login.password);
    // Some services take their key as the user, with no password or a fixed word such as `X`.
    let is_key = login.name.len() >= SHORTEST_KEY && !login.name.contains('@');
    if is_key || (login.password.len() < SHORTEST_SECRET && login.name.len() >= SHORTEST_SECRET) {
        secrets.add(&login.name);
    }
}

pub fn secret_header(
    name: &str,
    value: &str,
) -> Result<(HeaderName, HeaderValue), ConnectionError> {
    let name = HeaderName::try_from(name)
        .map_err(|_| ConnectionError("a connection has a header whose name is not valid".into()))?;
    let mut value = HeaderValue::from_str(value).map_err(|_| {
        ConnectionError(format!(
            "a connection's header `{name}` has a line break or another control character"
        ))
    })?;
    value.set_sensitive(true);
    Ok((name, value))
}
