//! Who gets in: the checks that a request passes before it reaches the API or the viewer.

mod body;
mod login;
mod signature;
mod site;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::rejection::ExtensionRejection;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

pub(crate) use self::login::routes as login_routes;
use self::signature::Signature;
pub(crate) use self::site::is_loopback;
use crate::refusal::Refusal;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types diagram";

/// What every reply has, unless its route has set the header.
const HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    // Under `no-referrer`, browsers would post the login form with `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

#[derive(Default)]
pub(crate) struct Access {
    /// Secrets, by the ids of their keys.
    pub keys: HashMap<String, String>,
    pub logins: login::Logins,
    pub hosts: site::Hosts,
    pub is_read_only: bool,
}

impl Access {
    pub fn has_credentials(&self) -> bool {
        !self.keys.is_empty() || !self.logins.is_empty()
    }
}

/// Checks where a request comes from, and tells browsers what the reply may do.
pub(crate) async fn guard_all(
    State(access): State<Arc<Access>>,
    peer: Result<ConnectInfo<SocketAddr>, ExtensionRejection>,
    request: Request,
    next: Next,
) -> Response {
    let check = || {
        if !access.has_credentials() {
            site::check_peer(peer.ok().map(|peer| peer.ip()), request.headers())?;
        }
        let host = access.hosts.check(&request, access.has_credentials())?;
        site::check_origin(&request, &host)
    };
    let mut response = match check() {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        let entry = response.headers_mut().entry(name);
        entry.or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Checks a call's signature. The API itself knows which operations a read-only server refuses.
pub(crate) async fn guard_api(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    // This comes first, so that no body is read for a stranger.
    let signature = (access.has_credentials())
        .then(|| Signature::of(request.headers(), &access.keys))
        .transpose()?;
    let (parts, body) = request.into_parts();
    let body = body::read(body).await?;
    if let Some(signature) = signature {
        signature.verify(&parts, &body)?;
    }
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}

/// Checks the viewer's session, and that a read-only server is only read.
pub(crate) async fn guard_viewer(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let path = request.uri().path();
    // The login page needs the style sheet.
    let is_public = request.method().is_safe() && path.starts_with("/ui/assets/");
    if access.has_credentials() && !is_public && !access.logins.has_session(request.headers()) {
        if path == "/ui/" {
            return Ok(Redirect::to("login").into_response());
        }
        return Err(Refusal::access_denied("Log in first.").with_status(StatusCode::UNAUTHORIZED));
    }
    if access.is_read_only && !request.method().is_safe() {
        return Err(Refusal::read_only());
    }
    body::buffer(request, next).await
}
