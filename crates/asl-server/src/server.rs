//! The options of a server, and its routes.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use asl_durable::Client;
use asl_durable::engine::ErasedWorkflow;
use asl_runtime::{HandledBy, Workflow};
use axum::Router;
use axum::extract::OriginalUri;
use axum::middleware::from_fn_with_state;
use axum::response::Redirect;
use axum::routing::get;
use tokio::sync::{Semaphore, watch};

use crate::access::{self, Access};
use crate::app::App;
use crate::error::Error;
use crate::express::{Express, MAX_RUNNING};
use crate::listener::Listener;
use crate::{api, viewer};

/// The Step Functions API at `/`, and the viewer at `/ui/`.
///
/// Without credentials it answers only clients on the same machine. Once it has an
/// [`access_key`](Self::access_key) or a [`login`](Self::login), every client needs one: a key for
/// the API, and a login for the viewer.
#[must_use]
pub struct Server {
    client: Client,
    express: BTreeMap<&'static str, Express>,
    access: Access,
}

impl Server {
    /// Serves the workflows and executions of a store.
    pub fn new(client: Client) -> Self {
        let access = Access {
            is_read_only: client.is_read_only(),
            ..Access::default()
        };
        Self {
            client,
            express: BTreeMap::new(),
            access,
        }
    }

    /// Also serves `workflow` as an Express one: it runs embedded, and the store never sees it.
    ///
    /// As on AWS, it can have no activity, and no Task that waits for a token or a `.sync` job.
    pub fn express<M, H>(self, workflow: &Workflow<M, H>) -> Result<Self, Error>
    where
        M: HandledBy<H, Data = ()>,
        H: Send + Sync + 'static,
    {
        self.express_erased(ErasedWorkflow::with_text(workflow))
    }

    #[doc(hidden)]
    pub fn express_erased(mut self, workflow: ErasedWorkflow) -> Result<Self, Error> {
        let express = Express::new(workflow)?;
        self.express.insert(express.name(), express);
        Ok(self)
    }

    /// Lets in calls to the API that are signed with this key. An empty secret lets nobody in.
    pub fn access_key(mut self, id: impl Into<String>, secret: impl Into<String>) -> Self {
        self.access.keys.insert(id.into(), secret.into());
        self
    }

    /// Lets this user into the viewer. An empty password lets nobody in.
    pub fn login(mut self, user: impl Into<String>, password: impl Into<String>) -> Self {
        self.access.logins.insert(&user.into(), &password.into());
        self
    }

    /// Answers requests for this host name, on any port. `localhost` and IP addresses need no entry.
    pub fn allow_host(mut self, name: impl Into<String>) -> Self {
        self.access.hosts.insert(&name.into());
        self
    }

    /// Refuses everything that would start or change an execution.
    pub fn read_only(mut self) -> Self {
        self.access.is_read_only = true;
        self
    }

    /// The routes, to mount with [`Router::nest_service`] or to serve as they are.
    ///
    /// Without credentials they must know each client's address, and refuse every request unless
    /// the application is served with [`Router::into_make_service_with_connect_info`].
    pub fn into_router(self) -> Router {
        self.into_parts().0
    }

    /// Listens at `address`, which must be on loopback unless the server has credentials.
    pub async fn bind(self, address: SocketAddr) -> Result<Listener, Error> {
        if !self.access.has_credentials() && !access::is_loopback(address.ip()) {
            return Err(Error::NoCredentials(address));
        }
        let (router, app) = self.into_parts();
        Listener::bind(address, router, app).await
    }

    fn into_parts(self) -> (Router, Arc<App>) {
        let access = Arc::new(self.access);
        let app = Arc::new(App {
            client: self.client,
            express: self.express,
            express_permits: Arc::new(Semaphore::new(MAX_RUNNING as usize)),
            is_read_only: access.is_read_only,
            has_login: !access.logins.is_empty(),
            is_closing: watch::Sender::new(false),
        });
        let api = api::route(app.clone())
            .route_layer(from_fn_with_state(access.clone(), access::guard_api));
        let viewer =
            viewer::routes().route_layer(from_fn_with_state(access.clone(), access::guard_viewer));
        let router = Router::new()
            .route("/", api.get(from_root))
            .route("/ui", get(async || Redirect::to("ui/")))
            .merge(viewer)
            .with_state(app.clone())
            .merge(access::login_routes().with_state(access.clone()))
            .layer(from_fn_with_state(access, access::guard_all));
        (router, app)
    }
}

/// Leads to the viewer by a relative URL, which holds under any prefix.
async fn from_root(OriginalUri(uri): OriginalUri) -> Redirect {
    match uri.path().rsplit('/').next() {
        None | Some("") => Redirect::to("ui/"),
        Some(last_segment) => Redirect::to(&format!("./{last_segment}/ui/")),
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Server")
            .field("client", &self.client)
            .finish_non_exhaustive()
    }
}
