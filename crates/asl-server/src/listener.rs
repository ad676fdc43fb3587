//! A server on a port of its own.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use crate::app::App;
use crate::error::Error;
use crate::express::MAX_RUNNING;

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
    /// requests and Express executions ten seconds to finish. The store stays open.
    pub async fn serve(
        self,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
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
        let finished = async {
            serving.await?;
            _ = self.app.express_permits.acquire_many(MAX_RUNNING).await;
            Ok(())
        };
        let out_of_patience = async {
            self.app.closing().await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            result = finished => result.map_err(|error| Error::Io(self.address, error)),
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
