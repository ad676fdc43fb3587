//! A proxy on loopback that delays, drops, repeats and throttles calls, as a seed decides.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::error::Error;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST};
use hyper::http::request::Parts;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use serde_json::{Value as Json, json};
use tokio::net::TcpListener;
use tokio::sync::watch;

type Reply = Result<Response<BoxBody<Bytes, Infallible>>, Box<dyn Error + Send + Sync>>;

/// The server behind the proxy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Server {
    /// gRPC over HTTP/2.
    Temporal,
    /// SWF's JSON over HTTP/1.
    Moto,
}

/// What can happen to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// Nothing.
    None,
    /// The request, and then its reply, are each held for up to a second.
    Delay,
    /// The server never gets the request.
    DropRequest,
    /// The server carries the request out, and its reply is lost.
    DropReply,
    /// The server gets the request twice, and the caller gets the second reply.
    Repeat,
    /// The caller is told that it is over a quota.
    Throttle,
}

/// Serves until its runtime ends.
pub struct Proxy {
    /// Where it listens.
    pub address: SocketAddr,
    server: Server,
    upstream: SocketAddr,
    client: Client<HttpConnector, Full<Bytes>>,
    rng: Mutex<Rng>,
    counts: watch::Sender<BTreeMap<Fault, u32>>,
}

impl Proxy {
    /// Listens on a free port, in front of the loopback server at `upstream`.
    pub async fn start(
        server: Server,
        upstream: SocketAddr,
        seed: u64,
    ) -> std::io::Result<Arc<Self>> {
        assert!(upstream.ip().is_loopback());
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let proxy = Arc::new(Self {
            address: listener.local_addr()?,
            server,
            upstream,
            client: Client::builder(TokioExecutor::new())
                .http2_only(server == Server::Temporal)
                .build(connector),
            rng: Mutex::new(Rng::with_seed(seed)),
            counts: watch::Sender::default(),
        });
        tokio::spawn(proxy.clone().accept(listener));
        Ok(proxy)
    }

    /// How many calls have met each fault.
    pub fn counts(&self) -> BTreeMap<Fault, u32> {
        self.counts.borrow().clone()
    }

    /// Waits until so many more calls have come.
    pub async fn await_calls(&self, calls: u32) {
        let total = |counts: &BTreeMap<Fault, u32>| counts.values().sum::<u32>();
        let (goal, mut counts) = (total(&self.counts()) + calls, self.counts.subscribe());
        _ = counts.wait_for(|counts| total(counts) >= goal).await;
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        while let Ok((stream, _)) = listener.accept().await {
            _ = stream.set_nodelay(true);
            let proxy = self.clone();
            let service = service_fn(move |request| proxy.clone().answer(request));
            tokio::spawn(async move {
                let server = auto::Builder::new(TokioExecutor::new());
                server.serve_connection(TokioIo::new(stream), service).await
            });
        }
    }

    /// An error closes the connection, or resets the HTTP/2 stream.
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Reply {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let (fault, delay) = self.draw();
        match fault {
            Fault::None => self.forward(&head, &body).await,
            Fault::Delay => {
                tokio::time::sleep(delay).await;
                let reply = self.forward(&head, &body).await;
                tokio::time::sleep(delay).await;
                reply
            }
            Fault::DropRequest => Err("dropped".into()),
            Fault::DropReply => self.forward(&head, &body).await.and(Err("dropped".into())),
            Fault::Repeat => {
                self.forward(&head, &body).await?;
                self.forward(&head, &body).await
            }
            Fault::Throttle => self.throttle(&head),
        }
    }

    fn draw(&self) -> (Fault, Duration) {
        let mut rng = self.rng.lock().unwrap();
        let fault = match rng.u32(..100) {
            0..6 => Fault::Delay,
            6..8 => Fault::DropRequest,
            8..10 => Fault::DropReply,
            10..12 => Fault::Repeat,
            12..16 => Fault::Throttle,
            _ => Fault::None,
        };
        self.counts
            .send_modify(|counts| *counts.entry(fault).or_default() += 1);
        (fault, Duration::from_millis(rng.u64(..1000)))
    }

    async fn forward(&self, head: &Parts, body: &Bytes) -> Reply {
        let body = match self.server {
            Server::Temporal => body.clone(),
            Server::Moto => without_activity_cancellations(body)?,
        };
        let mut request = Request::from_parts(head.clone(), Full::new(body));
        *request.uri_mut() = format!("http://{}{}", self.upstream, head.uri.path()).parse()?;
        request.headers_mut().remove(CONTENT_LENGTH);
        request.headers_mut().remove(HOST);
        let (head, body) = self.client.request(request).await?.into_parts();
        Ok(Response::from_parts(head, body.collect().await?.boxed()))
    }

    fn throttle(&self, head: &Parts) -> Reply {
        let reply = Response::builder();
        if self.server == Server::Temporal {
            let reply = reply.header(CONTENT_TYPE, "application/grpc");
            let resource_exhausted = reply.header("grpc-status", "8");
            return Ok(resource_exhausted.body(BoxBody::default())?);
        }
        let is_poll = head.headers["x-amz-target"].to_str()?.contains("Poll");
        let code = if is_poll {
            "LimitExceededFault"
        } else {
            "ThrottlingException"
        };
        let body = Full::from(json!({ "__type": code }).to_string());
        Ok(reply.status(StatusCode::BAD_REQUEST).body(body.boxed())?)
    }
}

/// moto lacks this decision. Without it the activity runs on, and the decider ignores its result.
fn without_activity_cancellations(body: &Bytes) -> serde_json::Result<Bytes> {
    let mut request: Json = serde_json::from_slice(body)?;
    if let Some(decisions) = request.get_mut("decisions").and_then(Json::as_array_mut) {
        decisions.retain(|decision| decision["decisionType"] != "RequestCancelActivityTask");
    }
    Ok(request.to_string().into())
}
