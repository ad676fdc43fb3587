//! Polls that wait for a task.

use std::net::SocketAddr;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::connect_info::MockConnectInfo;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::task::JoinSet;
use tower::ServiceExt;

use crate::activities::{job, succeed, take};
use crate::calls::with;
use crate::http::Reply;
use crate::site::{ANY_PORT, Site};

#[tokio::test]
async fn a_poll_whose_client_has_gone_takes_no_task() {
    let site = Site::new().await;
    let gone = site.request(
        "GetActivityTask",
        &with(&job(), json!({"workerName": "gone"})),
    );
    let mut stream = gone.begin().await.unwrap();
    // These calls give the poll the time to begin waiting.
    for _ in 0..5 {
        site.call("DescribeActivity", job()).await;
    }
    stream.shutdown().await.unwrap();
    assert!(Reply::read(stream).await.is_none());
    let run = site.start("work", "a", json!([1])).await;
    succeed(&site, &take(&site).await).await;
    site.ended(&run).await;
    assert!(
        !Value::from(site.events(&run).await)
            .to_string()
            .contains("gone")
    );
}

#[tokio::test]
async fn polls_are_limited_in_number_and_in_time() {
    let site = Site::unserved().await;
    // Without sockets, since these many would pass the usual limit on open files.
    let peer = MockConnectInfo(SocketAddr::from(ANY_PORT));
    let router = site.server().into_router().layer(peer);
    let poll = || {
        let request = axum::http::Request::post("/").header("host", "localhost");
        let request = request.header("x-amz-target", "AWSStepFunctions.GetActivityTask");
        let reply = router
            .clone()
            .oneshot(request.body(Body::from(job().to_string())).unwrap());
        async {
            to_bytes(reply.await.unwrap().into_body(), 1000)
                .await
                .unwrap()
        }
    };
    tokio::time::pause();
    let began = tokio::time::Instant::now();
    let mut polls: JoinSet<_> = (0..501).map(|_| poll()).collect();
    let refused = polls.join_next().await.unwrap().unwrap();
    assert!(refused.starts_with(br#"{"__type":"ActivityWorkerLimitExceeded""#));
    assert!(began.elapsed() < Duration::from_secs(1));
    assert_eq!(polls.join_all().await, vec!["{}"; 500]);
    assert!((58..60).contains(&began.elapsed().as_secs()));
    assert_eq!(poll().await, "{}");
}

#[tokio::test]
async fn a_shutdown_ends_the_waiting_polls() {
    let mut site = Site::unserved().await;
    let listener = site.server().bind(ANY_PORT.into()).await.unwrap();
    site.address = listener.local_addr();
    let (shut_down, signal) = tokio::sync::oneshot::channel();
    let serving = tokio::spawn(listener.serve(async { signal.await.unwrap() }));
    let poll = site
        .request("GetActivityTask", &job())
        .begin()
        .await
        .unwrap();
    for _ in 0..5 {
        site.call("DescribeActivity", job()).await;
    }
    shut_down.send(()).unwrap();
    serving.await.unwrap().unwrap();
    // Nothing is left to run while this blocks, so the reply must have been sent.
    let poll = poll.into_std().unwrap();
    assert!(poll.peek(&mut [0]).is_ok());
    let reply = Reply::read(tokio::net::TcpStream::from_std(poll).unwrap()).await;
    assert_eq!(reply.unwrap().body, "{}");
}
