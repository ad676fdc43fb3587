//! A loopback server that speaks SWF's JSON protocol, and replies as a test tells it to.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use asl_swf::{Builder, Swf};
use serde_json::{Value as Json, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

const GLANCE: Duration = Duration::from_millis(5);

#[derive(Clone, Default)]
pub struct Script {
    replies: Queues<(u16, Json)>,
    requests: Queues<Json>,
}

/// By operation. A request's `nextPageToken` is appended to that.
type Queues<T> = Arc<Mutex<HashMap<String, VecDeque<T>>>>;

impl Script {
    pub async fn connect(&self, builder: Builder) -> Swf {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let script = self.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(script.clone().serve(stream));
            }
        });
        builder
            .connect(&asl_engine_tests::swf::client(&endpoint))
            .await
            .unwrap()
    }

    pub fn reply(&self, operation: &str, body: Json) {
        push(&self.replies, operation, (200, body));
    }

    pub fn fault(&self, operation: &str, status: u16, code: &str) {
        push(
            &self.replies,
            operation,
            (status, json!({ "__type": code, "message": "scripted" })),
        );
    }

    /// Waits for the oldest request of this kind that has not been taken.
    pub async fn request(&self, operation: &str) -> Json {
        loop {
            if let Some(request) = pop(&self.requests, operation) {
                return request;
            }
            tokio::time::sleep(GLANCE).await;
        }
    }

    pub fn has_request(&self, operation: &str) -> bool {
        self.requests
            .lock()
            .unwrap()
            .get(operation)
            .is_some_and(|queue| !queue.is_empty())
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
        push(&self.requests, &key, request);
        let glances = if operation.starts_with("Poll") { 50 } else { 1 };
        for _ in 0..glances {
            if let Some(reply) = pop(&self.replies, &key) {
                return reply;
            }
            tokio::time::sleep(GLANCE).await;
        }
        (
            200,
            json!({ "taskToken": "", "runId": "run", "executionInfos": [] }),
        )
    }
}

fn push<T>(queues: &Queues<T>, key: &str, item: T) {
    queues
        .lock()
        .unwrap()
        .entry(key.to_owned())
        .or_default()
        .push_back(item);
}

fn pop<T>(queues: &Queues<T>, key: &str) -> Option<T> {
    queues.lock().unwrap().get_mut(key)?.pop_front()
}
