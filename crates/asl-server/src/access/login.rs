//! The viewer's users, their sessions, and the page on which they log in.

use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::rejection::ExtensionRejection;
use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::from_fn;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Router};
use serde::Deserialize;
use sha2::{Digest as _, Sha256};
use subtle::{Choice, ConstantTimeEq};
use tokio::time::Instant;

use super::{Access, body};
use crate::random;

const SESSION: Duration = Duration::from_hours(12);

/// After this many wrong passwords within [`FAILURE_PERIOD`], no more are tried: first of one user
/// from one address, so that a stale password keeps nobody else out, and then of all together.
const MAX_OWN_FAILURES: usize = 10;
const MAX_FAILURES: usize = 200;
const FAILURE_PERIOD: Duration = Duration::from_mins(1);

/// Secrets are compared as hashes, so that the time taken tells nothing of them, not even a length.
type Digest = [u8; 32];

#[derive(Default)]
pub(crate) struct Logins {
    /// Names and passwords. An empty password is `None`.
    users: Vec<(Digest, Option<Digest>)>,
    visits: Mutex<Visits>,
}

#[derive(Default)]
struct Visits {
    /// When each session ends.
    sessions: HashMap<Digest, Instant>,
    failures: VecDeque<(Instant, Source)>,
}

/// Where an attempt came from, if that is known, and its user.
type Source = (Option<IpAddr>, Digest);

#[derive(Deserialize)]
struct Attempt {
    user: String,
    password: String,
}

impl Logins {
    pub fn insert(&mut self, user: &str, password: &str) {
        let password = (!password.is_empty()).then(|| digest(password));
        self.users.push((digest(user), password));
    }

    pub fn is_empty(&self) -> bool {
        self.users.is_empty()
    }

    pub(super) fn has_session(&self, headers: &HeaderMap) -> bool {
        let (sessions, now) = (&self.visits().sessions, Instant::now());
        tokens(headers).any(|token| sessions.get(&token).is_some_and(|&end| now < end))
    }

    /// Gives the token of a new session, or the status and the words of a refusal.
    fn open_session(
        &self,
        peer: Option<IpAddr>,
        attempt: &Attempt,
    ) -> Result<String, (StatusCode, &'static str)> {
        let (mut visits, now) = (self.visits(), Instant::now());
        visits
            .failures
            .retain(|&(time, _)| now < time + FAILURE_PERIOD);
        let source = (peer, digest(&attempt.user));
        let own = visits.failures.iter().filter(|(_, other)| *other == source);
        if own.count() >= MAX_OWN_FAILURES || visits.failures.len() >= MAX_FAILURES {
            let words = "There have been too many wrong passwords. Try again in a minute.";
            return Err((StatusCode::TOO_MANY_REQUESTS, words));
        }
        if !self.accepts(attempt) {
            visits.failures.push_back((now, source));
            return Err((StatusCode::FORBIDDEN, "The user or the password is wrong."));
        }
        let token = random::secret();
        visits.sessions.retain(|_, &mut end| now < end);
        visits.sessions.insert(digest(&token), now + SESSION);
        Ok(token)
    }

    fn accepts(&self, attempt: &Attempt) -> bool {
        let (user, password) = (digest(&attempt.user), digest(&attempt.password));
        let matches = (self.users.iter())
            .filter_map(|(name, secret)| Some(name.ct_eq(&user) & (*secret)?.ct_eq(&password)));
        matches.fold(Choice::from(0), |any, one| any | one).into()
    }

    fn visits(&self) -> MutexGuard<'_, Visits> {
        self.visits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn routes() -> Router<Arc<Access>> {
    Router::new()
        .route("/ui/login", get(show).post(log_in))
        .route("/ui/logout", post(log_out))
        .route_layer(from_fn(body::buffer))
}

async fn show(State(access): State<Arc<Access>>, headers: HeaderMap) -> Response {
    if !access.has_credentials() || access.logins.has_session(&headers) {
        Redirect::to("./").into_response()
    } else if access.logins.is_empty() {
        let words = "Nobody can log in, since this server has access keys but no login.";
        page(StatusCode::FORBIDDEN, words)
    } else {
        page(StatusCode::OK, "")
    }
}

async fn log_in(
    State(access): State<Arc<Access>>,
    peer: Result<ConnectInfo<SocketAddr>, ExtensionRejection>,
    headers: HeaderMap,
    Form(attempt): Form<Attempt>,
) -> Response {
    match access
        .logins
        .open_session(peer.ok().map(|peer| peer.ip()), &attempt)
    {
        Ok(token) => back_with_cookie(&headers, &token, SESSION),
        Err((status, words)) => page(status, words),
    }
}

async fn log_out(State(access): State<Arc<Access>>, headers: HeaderMap) -> Response {
    for token in tokens(&headers) {
        access.logins.visits().sessions.remove(&token);
    }
    back_with_cookie(&headers, "", Duration::ZERO)
}

/// The words are static, so that nothing from a request can reach the markup.
fn page(status: StatusCode, words: &'static str) -> Response {
    let mut error = String::new();
    if !words.is_empty() {
        error = format!(r#"<p class="error" role="alert">{words}</p>"#);
    }
    let page = include_str!("login.html").replace("<!-- error -->", &error);
    (status, Html(page)).into_response()
}

/// The cookie has no `Path`, so the browser keeps it for the viewer's folder under any prefix.
fn back_with_cookie(headers: &HeaderMap, token: &str, lifetime: Duration) -> Response {
    let origin = headers.get(header::ORIGIN);
    let is_https = origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let cookie = format!(
        "{}={token}; Max-Age={}; HttpOnly; SameSite=Lax{}",
        cookie_name(headers),
        lifetime.as_secs(),
        if is_https { "; Secure" } else { "" },
    );
    ([(header::SET_COOKIE, cookie)], Redirect::to("./")).into_response()
}

/// Browsers share cookies among a host's ports, so each port's has a name of its own.
fn cookie_name(headers: &HeaderMap) -> String {
    let host = headers.get(header::HOST).and_then(|it| it.to_str().ok());
    let port = host.and_then(|host| host.rsplit_once(':')?.1.parse::<u16>().ok());
    format!("asl_session_{}", port.unwrap_or_default())
}

fn tokens(headers: &HeaderMap) -> impl Iterator<Item = Digest> {
    let name = cookie_name(headers);
    let lines = headers.get_all(header::COOKIE).into_iter();
    // Another application's cookie may be no text, so the line is split as bytes.
    let cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    cookies.filter_map(move |cookie| {
        let (key, token) = str::from_utf8(cookie).ok()?.trim().split_once('=')?;
        (key == name).then(|| digest(token))
    })
}

fn digest(text: &str) -> Digest {
    Sha256::digest(text).into()
}
