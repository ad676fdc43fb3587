//! A connection's secrets go only to its prefix, and into no result, error, event or log.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use asl_aws::Connection;
use asl_runtime::History;
use serde_json::json;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};

use crate::http::{Invoke, connected, post};
use crate::server::{Reply, Request, Server, failure, run, workflow};

const KEY: &str = "s3cr3t/+ \"key\"";

fn keyed(prefix: &str) -> Connection {
    Connection::api_key(prefix, "x-api-key", KEY).query("code", "s3cr3t query")
}

#[tokio::test]
async fn a_task_reaches_only_the_prefix() {
    let (server, other) = (Server::agreeable().await, Server::agreeable().await);
    let aws = connected(&server, keyed(&format!("{}/v2", server.url)));
    let other_host = other.url.trim_start_matches("http://");
    for url in [
        format!("{}/v2/a", other.url),
        format!("{}@{other_host}/v2/a", server.url),
        format!("{}/v2x", server.url),
        format!("{}/v2/../admin", server.url),
        format!("{}/v2/..%2Fadmin", server.url),
    ] {
        let (name, _) = failure::<Invoke>(&aws, post(&url, &json!({}))).await;
        assert_eq!(name, "States.Permissions", "{url}");
    }
    assert!(server.requests().is_empty() && other.requests().is_empty());

    run::<Invoke>(&aws, post(&format!("{}/v2/a", server.url), &json!({})))
        .await
        .unwrap();
    assert_eq!(server.last().header("x-api-key"), KEY);
}

#[tokio::test]
async fn a_redirect_is_followed_only_under_the_prefix() {
    let other = Server::agreeable().await;
    let elsewhere = format!("{}/v2/a", other.url);
    let server = Server::start(move |request| {
        let redirect = |status, to: &str| Reply::new(status, "").header("location", to);
        match request.target.split('?').next().unwrap() {
            "/v2/keep" => redirect(307, "get"),
            "/v2/get" => redirect(303, "/v2/end"),
            "/v2/host" => redirect(302, &elsewhere),
            "/v2/path" => redirect(308, "../admin"),
            "/v2/loop" => redirect(307, "loop"),
            _ => Reply::new(200, "end"),
        }
    });
    let server = server.await;
    let aws = connected(&server, keyed(&format!("{}/v2/", server.url)));
    let to = |path| {
        post(
            &format!("{}/v2/{path}", server.url),
            &json!({"RequestBody": "b"}),
        )
    };

    assert_eq!(
        run::<Invoke>(&aws, to("keep")).await.unwrap()["ResponseBody"],
        "end"
    );
    let line = |it: &Request| format!("{} {} {}", it.method, it.target, it.body);
    assert_eq!(
        server.requests().iter().map(line).collect::<Vec<_>>(),
        [
            "POST /v2/keep?code=s3cr3t%20query b",
            "POST /v2/get?code=s3cr3t%20query b",
            "GET /v2/end?code=s3cr3t%20query "
        ]
    );
    for (path, status, requests) in [("host", 302, 1), ("path", 308, 1), ("loop", 307, 6)] {
        let before = server.requests().len();
        let (name, _) = failure::<Invoke>(&aws, to(path)).await;
        assert_eq!(name, format!("States.Http.StatusCode.{status}"));
        assert_eq!(server.requests().len() - before, requests);
    }
    assert!(other.requests().is_empty());
}

/// Keeps every field of every span and event, of any crate and at any level.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl tracing::field::Visit for Log {
    fn record_debug(&mut self, _: &Field, value: &dyn std::fmt::Debug) {
        writeln!(self.0.lock().unwrap(), "{value:?}").unwrap();
    }
}

impl tracing::Subscriber for Log {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut self.clone());
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(&mut self.clone());
    }

    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut self.clone());
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

/// Repeats the request in its body and a header, with the status that the path names.
fn echo(request: &Request) -> Reply {
    if request.target.starts_with("/token") {
        return Reply::json(&json!({"access_token": "s3cr3t.token"}));
    }
    let sent = [request.header("x-api-key"), request.header("authorization")].concat();
    let body = json!({"target": request.target, "body": request.body, &sent: [sent]}).to_string();
    let body = match &request.target[4..5] {
        "j" => body.replace("s3", "\\u0073\\u0033"),
        _ => format!("<p>{} {sent} {body}", request.target),
    };
    Reply::new(request.target[1..4].parse().unwrap(), body).header("x-seen", sent)
}

#[tokio::test]
async fn a_secret_that_is_echoed_reaches_no_result_error_event_or_log() {
    let log = Log::default();
    let _guard = tracing::subscriber::set_default(log.clone());
    let server = Server::start(echo).await;
    let token_url = format!("{}/token", server.url);
    for connection in [
        keyed(&server.url).body("password", "s3cr3t body"),
        Connection::basic(&server.url, "", "s3cr3t"),
        Connection::oauth(&server.url, token_url, "id", "s3cr3t.client", &[]),
    ] {
        let shown = format!("{connection:?}");
        let aws = connected(&server, connection);
        for path in ["200json", "200text", "401json", "500text"] {
            let (workflow, history) = (workflow::<Invoke>(&aws), History::new());
            let input = post(&format!("{}/{path}", server.url), &json!({}));
            let result = workflow
                .execution()
                .observer(history.clone())
                .run(input.into())
                .await;
            let events = serde_json::to_string(&history).unwrap();
            let all = format!(
                "{result:?} {events} {shown} {aws:?} {}",
                log.0.lock().unwrap()
            );
            assert!(format!("{result:?}").contains("[redacted]"), "{result:?}");
            // The second is what Basic makes of the password.
            for secret in ["cr3t", "OnMzY3IzdA"] {
                assert!(!all.contains(secret), "{all}");
            }
        }
    }
    assert!(!log.0.lock().unwrap().is_empty(), "the HTTP client logs");
}

#[tokio::test]
async fn a_key_that_is_the_user_is_the_secret() {
    for (key, password) in [
        ("s3cr3t-key", "X"),
        ("a-s3cr3t-key-of-some-length", "api_token"),
    ] {
        let server = Server::start(move |_| Reply::new(200, format!("XML for {key}"))).await;
        let aws = connected(&server, Connection::basic(&server.url, key, password));
        let result = run::<Invoke>(&aws, post(&server.url, &json!({}))).await;
        assert_eq!(result.unwrap()["ResponseBody"], "XML for [redacted]");
    }
}

#[tokio::test]
async fn a_broken_connection_shows_no_secret() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let aws = crate::server::aws(&url)
        .connection("shop", keyed(&url))
        .unwrap();
    let hang_up = async { drop(listener.accept().await) };
    let ((name, cause), ()) =
        tokio::join!(failure::<Invoke>(&aws, post(&url, &json!({}))), hang_up);
    assert_eq!(name, "States.Http.Socket");
    assert!(!cause.contains("cr3t"), "{cause}");

    let with_line_break = Connection::api_key(&url, "x-api-key", "s3cr3t\n");
    assert_eq!(
        aws.connection("shop", with_line_break)
            .unwrap_err()
            .to_string(),
        "a connection's header `x-api-key` has a line break or another control character"
    );
}

#[tokio::test]
async fn an_oauth_token_is_kept_until_it_is_refused() {
    let issued = AtomicUsize::new(0);
    let server =
        Server::start(
            move |request| match (&*request.target, request.header("authorization")) {
                ("/token", _) => {
                    let token = format!("token-{}", issued.fetch_add(1, Ordering::Relaxed));
                    Reply::json(&json!({"access_token": token, "expires_in": 3600}))
                }
                ("/api/strict", "Bearer token-0") => Reply::new(401, ""),
                _ => Reply::new(200, ""),
            },
        );
    let server = server.await;
    let [api, token] = ["api", "token"].map(|path| format!("{}/{path}", server.url));
    let aws = connected(
        &server,
        Connection::oauth(&api, token, "id", "pw", &[("scope", "a b")]),
    );
    for path in ["a", "b", "strict"] {
        run::<Invoke>(&aws, post(&format!("{api}/{path}"), &json!({})))
            .await
            .unwrap();
    }
    let line = |it: &Request| format!("{} {}", it.target, it.header("authorization"));
    assert_eq!(
        server.requests().iter().map(line).collect::<Vec<_>>(),
        [
            "/token Basic aWQ6cHc=",
            "/api/a Bearer token-0",
            "/api/b Bearer token-0",
            "/api/strict Bearer token-0",
            "/token Basic aWQ6cHc=",
            "/api/strict Bearer token-1"
        ]
    );
    assert_eq!(
        server.requests()[0].body,
        "grant_type=client_credentials&scope=a%20b"
    );
}

#[tokio::test]
async fn the_client_secret_follows_no_redirect() {
    let other = Server::agreeable().await;
    let elsewhere = other.url.clone();
    let server =
        Server::start(move |_| Reply::new(307, "s3cr3t").header("location", &elsewhere)).await;
    let aws = connected(
        &server,
        Connection::oauth(&server.url, &server.url, "id", "s3cr3t", &[]),
    );
    let (name, cause) = failure::<Invoke>(&aws, post(&server.url, &json!({}))).await;
    assert_eq!(name, "States.Permissions");
    assert_eq!(
        cause,
        "The connection's token URL gave no token: its status is 307."
    );
    assert!(other.requests().is_empty());
}
