//! A server over a store of its own, for one test.

use std::future::pending;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use asl_durable::Store;
use asl_server::Server;
use axum::Router;
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::http::Request;
use crate::workflows;

pub const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

pub struct Site {
    pub address: SocketAddr,
    pub store: Store,
    pub folder: TempDir,
}

impl Site {
    pub async fn new() -> Self {
        Self::with(|server| server).await
    }

    pub async fn with(configure: impl FnOnce(Server) -> Server) -> Self {
        let mut site = Self::unserved().await;
        site.serve(configure(site.server())).await;
        site
    }

    /// Serves an application's router, which has the server's in it.
    pub async fn mounted(mount: impl FnOnce(Server) -> Router) -> Self {
        let mut site = Self::unserved().await;
        let socket = TcpListener::bind(SocketAddr::from(ANY_PORT)).await.unwrap();
        site.address = socket.local_addr().unwrap();
        tokio::spawn(axum::serve(socket, mount(site.server())).into_future());
        site
    }

    pub async fn unserved() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            address: ANY_PORT.into(),
            store: workflows::open(&folder.path().join("store.db")).await,
            folder,
        }
    }

    pub fn server(&self) -> Server {
        workflows::server(&self.store)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("store.db")
    }

    /// Closes the store, and serves it again on another port.
    pub async fn restart(&mut self) {
        self.store.shutdown(Duration::ZERO).await;
        self.store = workflows::open(&self.path()).await;
        self.serve(self.server()).await;
    }

    pub async fn serve(&mut self, server: Server) {
        let listener = server.bind(ANY_PORT.into()).await.unwrap();
        self.address = listener.local_addr();
        tokio::spawn(listener.serve(pending()));
    }

    pub fn get(&self, path: &str) -> Request {
        Request::new(self.address, "GET", path)
    }

    pub fn post(&self, path: &str) -> Request {
        Request::new(self.address, "POST", path)
    }

    pub fn request(&self, operation: &str, arguments: &Value) -> Request {
        api_request(self.address, operation, arguments)
    }
}

pub fn api_request(address: SocketAddr, operation: &str, arguments: &Value) -> Request {
    Request::new(address, "POST", "/")
        .header("x-amz-target", &format!("AWSStepFunctions.{operation}"))
        .body("application/x-amz-json-1.0", arguments.to_string())
}

/// Moves tokio's clock on, and with it the store's.
pub async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}
