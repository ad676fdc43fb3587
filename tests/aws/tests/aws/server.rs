//! A server on loopback that records requests, and the configuration that points at it.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use asl_aws::{Aws, SdkConfig, WithAws};
use asl_runtime::{
    ExecutionError, Handler, Machine, TaskContext, TaskError, Untyped, Value, Workflow,
};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value as Json, json};
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    pub headers: hyper::HeaderMap,
    pub body: String,
}

pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    /// Holds the reply back for as long as it is true.
    is_held: Box<dyn Fn() -> bool + Send + Sync>,
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    task: JoinHandle<()>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        (self.headers.get(name)).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            is_held: Box::new(|| false),
        }
    }

    pub fn json(body: &Json) -> Self {
        Self::new(200, body.to_string())
    }

    pub fn error(status: u16, code: &str) -> Self {
        Self::new(
            status,
            json!({"__type": code, "message": "No."}).to_string(),
        )
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn held_while(mut self, is_held: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.is_held = Box::new(is_held);
        self
    }
}

impl Server {
    pub async fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let (record, answer) = (requests.clone(), Arc::new(answer));
        let service = service_fn(move |request| {
            let (record, answer) = (record.clone(), answer.clone());
            async move {
                let request = read(request).await;
                let reply = answer(&request);
                record.lock().unwrap().push(request);
                while (reply.is_held)() {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
                let mut response = hyper::Response::builder().status(reply.status);
                for (name, value) in reply.headers {
                    response = response.header(name, value);
                }
                Ok::<_, Infallible>(response.body(Full::new(Bytes::from(reply.body))).unwrap())
            }
        });
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let stream = TokioIo::new(stream);
                connections.spawn(http1::Builder::new().serve_connection(stream, service.clone()));
            }
        });
        Self {
            url,
            requests,
            task,
        }
    }

    /// One that answers everything with an empty object.
    pub async fn agreeable() -> Self {
        Self::start(|_| Reply::json(&json!({}))).await
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn last(&self) -> Request {
        self.requests().pop().expect("there was a request")
    }

    pub fn aws(&self) -> Aws {
        aws(&self.url)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn read(request: hyper::Request<Incoming>) -> Request {
    let (head, body) = request.into_parts();
    let body = body
        .collect()
        .await
        .map(http_body_util::Collected::to_bytes);
    Request {
        method: head.method.to_string(),
        target: head.uri.to_string(),
        headers: head.headers,
        body: String::from_utf8_lossy(&body.unwrap_or_default()).into_owned(),
    }
}

/// It reads nothing from the environment, and so looks for no other credentials.
pub fn config(url: &str) -> SdkConfig {
    let credentials = Credentials::new("OWNKEY", "dummy", None, None, "test");
    SdkConfig::builder()
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .endpoint_url(url)
        .region(aws_config::Region::new("eu-west-1"))
        .http_client(aws_smithy_http_client::Builder::new().build_http())
        .build()
}

pub fn aws(url: &str) -> Aws {
    Aws::new(&config(url)).poll_interval(Duration::from_millis(20))
}

pub struct NoHandler;

impl Handler for NoHandler {
    async fn call(&self, _: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        panic!("`{}` is not built in", cx.resource())
    }
}

pub trait Plain: Machine<Input = Value, Output = Value, Data = ()> {}

impl<M: Machine<Input = Value, Output = Value, Data = ()>> Plain for M {}

pub fn workflow<M: Plain>(aws: &Aws) -> Workflow<M, Untyped<NoHandler>> {
    (Workflow::builder(Untyped(NoHandler)).aws(aws).build()).unwrap()
}

pub async fn run<M: Plain>(aws: &Aws, input: Json) -> Result<Json, ExecutionError> {
    workflow::<M>(aws).run(input.into()).await.map(Json::from)
}

/// The name and the cause of the error that the execution must end with.
pub async fn failure<M: Plain>(aws: &Aws, input: Json) -> (String, String) {
    let error = run::<M>(aws, input).await.unwrap_err();
    let part = |text: Option<&str>| text.unwrap_or_default().to_owned();
    (part(error.name()), part(error.cause()))
}

pub async fn until(what: &str, holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let waited = tokio::time::timeout(Duration::from_mins(2), wait).await;
    assert!(waited.is_ok(), "it never happened that {what}");
}

/// Declares modules of one Task each, whose parameters are the execution's input.
macro_rules! tasks {
    ($($name:ident = $resource:literal;)*) => {$(
        asl_runtime::asl! {
            #[asl(dialect = "aws", aws(all, lambda))]
            mod $name = { "QueryLanguage": "JSONata", "StartAt": "Call", "States": { "Call": {
                "Type": "Task", "Resource": $resource, "Arguments": "{% $states.input %}", "End": true
            } } };
        }
    )*};
}

pub(crate) use tasks;
