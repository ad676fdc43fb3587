//! The credentials of `http:invoke`, which on AWS an `EventBridge` connection holds.

mod authorizer;
mod oauth;
mod prefix;
mod secrets;

use std::fmt;

pub use authorizer::Authorizer;
pub use secrets::Secrets;

/// The credentials for the URLs under one prefix, for [`Aws::connection`](crate::Aws::connection).
///
/// A Task's `ApiEndpoint` can be computed from data, so a Task that names the connection can reach
/// only that prefix, redirects included. The prefix is HTTPS, or else HTTP on loopback. Where a
/// reply repeats a secret, the Task's result or error has `[redacted]` instead.
///
/// ```
/// use asl_aws::{Aws, Connection, SdkConfig};
///
/// # fn main() -> Result<(), asl_aws::ConnectionError> {
/// # let (config, key) = (SdkConfig::builder().build(), "a key");
/// let shop = Connection::api_key("https://shop.example/v2/", "x-api-key", key).header("x-tenant", "7");
/// let aws = Aws::new(&config).connection("shop", shop)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Connection {
    prefix: String,
    scheme: Scheme,
    headers: Pairs,
    query: Pairs,
    body: Pairs,
}

type Pairs = Vec<(String, String)>;

#[derive(Clone)]
enum Scheme {
    Anonymous,
    Basic(Login),
    ApiKey(String, String),
    OAuth {
        token_url: String,
        client: Login,
        parameters: Pairs,
    },
}

#[derive(Clone)]
struct Login {
    name: String,
    password: String,
}

impl Connection {
    /// One without credentials, or whose credentials are in its query or body.
    pub fn new(prefix: impl Into<String>) -> Self {
        Self::with(prefix, Scheme::Anonymous)
    }

    /// HTTP's Basic authentication.
    pub fn basic(
        prefix: impl Into<String>,
        user: impl Into<String>,
        password: impl Into<String>,
    ) -> Self {
        Self::with(prefix, Scheme::Basic(Login::new(user, password)))
    }

    /// A key in a header. For a bearer token, give `Authorization` and `Bearer TOKEN`.
    pub fn api_key(
        prefix: impl Into<String>,
        header: impl Into<String>,
        key: impl Into<String>,
    ) -> Self {
        Self::with(prefix, Scheme::ApiKey(header.into(), key.into()))
    }

    /// OAuth's grant for client credentials. `parameters`, such as `scope`, go into the request to
    /// `token_url`. The token is kept until it expires or is refused.
    pub fn oauth(
        prefix: impl Into<String>,
        token_url: impl Into<String>,
        client_id: impl Into<String>,
        client_secret: impl Into<String>,
        parameters: &[(&str, &str)],
    ) -> Self {
        let parameters = parameters.iter();
        let scheme = Scheme::OAuth {
            token_url: token_url.into(),
            client: Login::new(client_id, client_secret),
            parameters: parameters
                .map(|&(name, it)| (name.into(), it.into()))
                .collect(),
        };
        Self::with(prefix, scheme)
    }

    /// Adds a header to every request, in place of a Task's own. Like those of [`query`](Self::query)
    /// and [`body`](Self::body), its value counts as a secret if it has 8 bytes or more.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a parameter to every request's query, in place of a Task's own.
    pub fn query(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.query.push((name.into(), value.into()));
        self
    }

    /// Adds a member to every request's body, in place of a Task's own.
    pub fn body(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.body.push((name.into(), value.into()));
        self
    }

    fn with(prefix: impl Into<String>, scheme: Scheme) -> Self {
        Self {
            prefix: prefix.into(),
            scheme,
            headers: Vec::new(),
            query: Vec::new(),
            body: Vec::new(),
        }
    }
}

impl Login {
    fn new(name: impl Into<String>, password: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            password: password.into(),
        }
    }

    /// What follows `Basic` in the header.
    fn encoded(&self) -> String {
        aws_smithy_types::base64::encode(format!("{}:{}", self.name, self.password))
    }
}

/// Shows nothing, since even a prefix may have been given with a password in it.
impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Connection").finish_non_exhaustive()
    }
}

/// A connection has a URL or a header that cannot be used. The message holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectionError(String);

impl fmt::Display for ConnectionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ConnectionError {}
