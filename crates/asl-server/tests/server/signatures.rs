//! Calls to a server that has access keys.

use std::time::{Duration, SystemTime};

use axum::Router;
use serde_json::json;

use crate::http::Request;
use crate::site::Site;

const KEY: (&str, &str) = ("first", "dummy/secret+1");
const MISMATCH: &str = "403 InvalidSignatureException";
const INCOMPLETE: &str = "403 IncompleteSignatureException";
const UNKNOWN: &str = "403 UnrecognizedClientException";

async fn site() -> (Site, Request) {
    let site = Site::with(|server| {
        let server = server.access_key(KEY.0, KEY.1).access_key("second", "two");
        server.access_key("blank", "")
    });
    let site = site.await;
    let request = site.request("ListStateMachines", &json!({}));
    (site, request)
}

fn sign(request: &Request, key: (&str, &str)) -> Request {
    request.clone().signed(key, "states", SystemTime::now())
}

#[tokio::test]
async fn only_its_own_keys_get_in() {
    let (_site, request) = site().await;
    let unsigned = request.send().await.verdict();
    assert_eq!(unsigned, "403 MissingAuthenticationTokenException");
    for (key, verdict) in [
        (KEY, "200"),
        (("second", "two"), "200"),
        (("second", KEY.1), MISMATCH),
        (("first", ""), MISMATCH),
        (("third", KEY.1), UNKNOWN),
        (("blank", ""), UNKNOWN),
    ] {
        assert_eq!(
            sign(&request, key).send().await.verdict(),
            verdict,
            "{key:?}"
        );
    }
}

#[tokio::test]
async fn nothing_that_is_signed_can_be_changed() {
    let (_site, request) = site().await;
    let signed = sign(&request.header("user-agent", "one"), KEY);
    let change = |name, value| signed.clone().header(name, value);
    assert_eq!(change("user-agent", "other").send().await.verdict(), "200");
    let (mut body, mut query) = (signed.clone(), signed.clone());
    body.body = "{ }".into();
    query.path = "/?a=1".into();
    let unsigned_body = body
        .clone()
        .header("x-amz-content-sha256", "UNSIGNED-PAYLOAD");
    for changed in [
        body,
        query,
        unsigned_body,
        change("x-amz-target", "AWSStepFunctions.ListActivities"),
        change("host", "localhost"),
        signed.clone().without("content-type"),
    ] {
        assert_eq!(changed.send().await.verdict(), MISMATCH);
    }
}

#[tokio::test]
async fn a_signature_holds_for_five_minutes() {
    let (_site, request) = site().await;
    let (now, minutes) = (SystemTime::now(), Duration::from_mins);
    for (time, opening) in [
        (now - minutes(3), ""),
        (now + minutes(4), ""),
        (now - minutes(6), "Signature expired"),
        (now + minutes(8), "Signature not yet current"),
    ] {
        let reply = request.clone().signed(KEY, "states", time).send().await;
        let message = reply.json()["message"].as_str().unwrap_or("").to_owned();
        assert_eq!(message.split(':').next(), Some(opening));
        assert_eq!(reply.status == 200, opening.is_empty());
    }
}

#[tokio::test]
async fn an_incomplete_signature_is_refused() {
    let (_site, request) = site().await;
    let target = "AWSStepFunctions.ListStateMachines";
    let authorized = |value| sign(&request, KEY).header("authorization", value);
    for faulty in [
        request.clone().signed(KEY, "s3", SystemTime::now()),
        sign(&request.clone().without("x-amz-target"), KEY).header("x-amz-target", target),
        sign(&request, KEY).without("x-amz-date"),
        sign(&request, KEY).header("x-amz-date", "yesterday"),
        authorized("Bearer first"),
        authorized("AWS4-HMAC-SHA256 Credential=first"),
        authorized("AWS4-HMAC-SHA256 Credential=first/1/r/states/aws4_request"),
    ] {
        assert_eq!(faulty.send().await.verdict(), INCOMPLETE);
    }
}

#[tokio::test]
async fn the_prefix_is_part_of_what_is_signed() {
    let site = Site::mounted(|server| {
        let server = server.access_key(KEY.0, KEY.1);
        Router::new().nest_service("/flows", server.into_router())
    });
    let site = site.await;
    let mut request = site.request("ListStateMachines", &json!({}));
    let mut moved = sign(&request, KEY);
    (request.path, moved.path) = ("/flows/".into(), "/flows/".into());
    assert_eq!(sign(&request, KEY).send().await.verdict(), "200");
    assert_eq!(moved.send().await.verdict(), MISMATCH);
}

#[tokio::test]
async fn keys_alone_close_the_viewer() {
    let (site, _) = site().await;
    let reply = sign(&site.get("/ui/"), KEY).send().await;
    assert_eq!(reply.header("location"), Some("login"));
    let page = site.get("/ui/login").send().await;
    assert!(page.status == 403 && page.body.contains("Nobody can log in"));
}
