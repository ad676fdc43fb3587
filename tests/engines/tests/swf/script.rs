//! A loopback server that speaks SWF's JSON protocol, and replies as a test tells it to.

use std::time::Duration;

use asl_engine_tests::queues::Queues;
use asl_swf::{Builder, Swf};
use aws_sdk_swf::Client;
use serde_json::{Value as Json, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

/// How long a poll waits for a reply.
const POLL_TIME: Duration = Duration::from_millis(250);
/// In place of an HTTP status.
const NO_REPLY: u16 = 0;

/// Its queues are named by operation, followed by the request's `nextPageToken`.
#[derive(Clone, Default)]
pub struct Script {
    replies: Queues<(u16, Json)>,
    requests: Queues<Json>,
}

impl Script {
    pub async fn connect(&self, builder: Builder) -> Swf {
        builder.connect(&self.client().await).await.unwrap()
    }

    pub async fn client(&self) -> Client {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let script = self.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(script.clone().serve(stream));
            }
        });
        asl_engine_tests::swf::client(&endpoint)
    }

    pub fn reply(&self, operation: &str, body: Json) {
        self.replies.push(operation, (200, body));
    }

    pub fn fault(&self, operation: &str, status: u16, code: &str) {
        self.replies.push(
            operation,
            (status, json!({ "__type": code, "message": "scripted" })),
        );
    }

    /// Leaves the next request of this kind without a reply.
    pub fn hang(&self, operation: &str) {
        self.replies.push(operation, (NO_REPLY, Json::Null));
    }

    /// Waits for the oldest request of this kind that has not been taken.
    pub async fn request(&self, operation: &str) -> Json {
        self.requests.next(operation).await
    }

    /// How many requests of this kind have not been taken.
    pub fn count(&self, operation: &str) -> usize {
        self.requests.count(operation)
    }

    async fn serve(self, stream: TcpStream) -> std::io::Result<()> {
        let mut stream = BufReader::new(stream);
        let (mut operation, mut length, mut line) = (String::new(), 0, String::new());
        while stream.read_line(&mut line).await? > 0 {
            match std::mem::take(&mut line).trim_end().split_once(' ') {
                Some(("x-amz-target:", target)) => {
                    operation = target.replace("SimpleWorkflowService.", "");
                }
                Some(("content-length:", bytes)) => length = bytes.parse().unwrap(),
                Some(_) => {}
                None => {
                    assert!(length <= 1_000_000, "a request of {length} bytes");
                    let mut body = vec![0; length];
                    stream.read_exact(&mut body).await?;
                    let (status, body) = self
                        .answer(&operation, serde_json::from_slice(&body)?)
                        .await;
                    if status == NO_REPLY {
                        std::future::pending::<()>().await;
                    }
                    let body = body.to_string();
                    let head = format!(
                        "HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n",
                        body.len()
                    );
                    stream.write_all((head + &body).as_bytes()).await?;
                }
            }
        }
        Ok(())
    }

    async fn answer(&self, operation: &str, request: Json) -> (u16, Json) {
        let key = format!(
            "{operation}{}",
            request["nextPageToken"].as_str().unwrap_or_default()
        );
        self.requests.push(&key, request);
        let reply = if operation.starts_with("Poll") {
            tokio::time::timeout(POLL_TIME, self.replies.next(&key))
                .await
                .ok()
        } else {
            self.replies.pop(&key)
        };
        let nothing =
            json!({ "taskToken": "", "runId": "run", "executionInfos": [], "events": [] });
        reply.unwrap_or((200, nothing))
    }
}
