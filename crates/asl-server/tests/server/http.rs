//! A client that sends exactly the bytes that a test gives it.

use std::net::SocketAddr;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

#[derive(Clone)]
pub struct Request {
    address: SocketAddr,
    method: &'static str,
    pub path: String,
    headers: Vec<(String, String)>,
    pub body: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Request {
    pub fn new(address: SocketAddr, method: &'static str, path: &str) -> Self {
        assert!(address.ip().is_loopback());
        Self {
            address,
            method,
            path: path.to_owned(),
            headers: vec![("host".into(), address.to_string())],
            body: String::new(),
        }
    }

    /// Sets a header, in place of any with that name.
    pub fn header(self, name: &str, value: &str) -> Self {
        let mut request = self.without(name);
        request.headers.push((name.to_owned(), value.to_owned()));
        request
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| other != name);
        self
    }

    pub fn body(mut self, content_type: &str, body: impl Into<String>) -> Self {
        self.body = body.into();
        self.header("content-type", content_type)
    }

    pub fn signed(self, (id, secret): (&str, &str), service: &str, time: SystemTime) -> Self {
        let identity = Credentials::new(id, secret, None, None, "test").into();
        let params = SigningParams::builder().identity(&identity).time(time);
        let params = params.region("eu-west-3").name(service);
        let params = params.settings(SigningSettings::default()).build().unwrap();
        let headers = self.headers.iter().map(|(name, value)| (&**name, &**value));
        let url = format!("http://{}{}", self.address, self.path);
        let body = SignableBody::Bytes(self.body.as_bytes());
        let signable = SignableRequest::new(self.method, url, headers, body).unwrap();
        let (added, _) = sign(signable, &params.into()).unwrap().into_parts();
        (added.headers()).fold(self, |request, (name, value)| request.header(name, value))
    }

    /// Sends it, and leaves the reply unread.
    pub async fn begin(&self) -> std::io::Result<TcpStream> {
        let mut text = format!("{} {} HTTP/1.1\r\n", self.method, self.path);
        let is_framed = |name: &str| matches!(name, "content-length" | "transfer-encoding");
        if !self.headers.iter().any(|(name, _)| is_framed(name)) {
            text.extend(["content-length: ", &self.body.len().to_string(), "\r\n"]);
        }
        for (name, value) in &self.headers {
            text.extend([name, ": ", value, "\r\n"]);
        }
        text.extend(["connection: close\r\n\r\n", &self.body]);
        let mut stream = TcpStream::connect(self.address).await?;
        stream.write_all(text.as_bytes()).await?;
        Ok(stream)
    }

    pub async fn send(&self) -> Reply {
        let reply = Reply::read(self.begin().await.unwrap()).await;
        reply.expect("a reply")
    }
}

impl Reply {
    /// `None` if the connection ends before the reply's head does.
    pub async fn read(mut stream: TcpStream) -> Option<Self> {
        let mut bytes = Vec::new();
        // A server that has not read all of a request resets the connection after its reply.
        _ = stream.read_to_end(&mut bytes).await;
        let text = String::from_utf8_lossy(&bytes);
        let (head, body) = text.split_once("\r\n\r\n")?;
        Some(Self {
            status: head[9..12].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find_map(|(other, value)| (other == name).then_some(value))
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }

    /// Its status, and the code of its error if it has one, as in `403 AccessDeniedException`.
    pub fn verdict(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        match body["__type"].as_str() {
            Some(code) => format!("{} {code}", self.status),
            None => self.status.to_string(),
        }
    }
}
