//! A server on a port of its own.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use crate::app::App;

/// Port 8083 on loopback, where Step Functions Local listens too.
pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8083);

/// How long a shutdown waits for the requests that are under way.
const GRACE: Duration = Duration::from_secs(10);

/// A [`Server`](crate::Server) that has its port.
#[must_use = "it answers no request until it is served"]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    router: Router,
    app: Arc<App>,
}

/// Why a server cannot listen.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// Other machines could reach this address, and the server has no credentials.
    NoCredentials(SocketAddr),
    /// The operating system refused, as it does when the port is taken.
    Io(SocketAddr, io::Error),
}

impl Listener {
    pub(crate) async fn bind(
        address: SocketAddr,
        router: Router,
        app: Arc<App>,
    ) -> Result<Self, Error> {
        let failed = |error| Error::Io(address, error);
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self {
            address: socket.local_addr().map_err(failed)?,
            socket,
            router,
            app,
        })
    }

    /// Where it listens. If it was bound to port 0, this has the port that was chosen.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Answers requests until `shutdown` completes. It then ends the waiting polls, and gives other
    /// requests ten seconds to finish. The store stays open.
    pub async fn serve(
        self,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
        let mut is_closing = self.app.is_closing.subscribe();
        let app = self.app.clone();
        // Otherwise the end of a long reply can wait for the client's delayed acknowledgement.
        let socket = self.socket.tap_io(|stream| _ = stream.set_nodelay(true));
        let service = self
            .router
            .into_make_service_with_connect_info::<SocketAddr>();
        let serving = axum::serve(socket, service).with_graceful_shutdown(async move {
            shutdown.await;
            app.is_closing.send_replace(true);
        });
        let out_of_patience = async {
            _ = is_closing.wait_for(|&is_closing| is_closing).await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            result = serving => result.map_err(|error| Error::Io(self.address, error)),
            () = out_of_patience => Ok(()),
        }
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Listener")
            .field(&self.address)
            .finish()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCredentials(address) => write!(
                formatter,
                "will not listen on {address} without credentials, since other machines could \
                 reach it: give an access key for the API, or a login for the viewer"
            ),
            Self::Io(address, error) => write!(formatter, "cannot listen on {address}: {error}"),
        }
    }
}

impl std::error::Error for Error {}
