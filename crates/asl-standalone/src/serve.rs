//! `asl serve` and `asl ui`.

use std::io;
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use asl_durable::{Client, Store};
use asl_server::Server;
use tokio::runtime::Runtime;
use tracing_subscriber::filter::LevelFilter;

use crate::compiled::{Compiled, Parts};
use crate::error::Error;
use crate::handler::MockHandler;
use crate::request::{Access, Role, Serve, Setup};
use crate::signal::stop_signal;
use crate::terminal;

/// How long the Tasks that are under way may take to finish, once a signal has come.
const GRACE: Duration = Duration::from_secs(10);

pub fn serve(workflows: &[Compiled], setup: &Setup, job: Serve) -> Result<(), Error> {
    let warnings = tracing_subscriber::fmt().with_max_level(LevelFilter::WARN);
    warnings.with_writer(io::stderr).init();
    // Opening the store runs Tasks, which a server that cannot listen should not do.
    let address = job.access.address;
    TcpListener::bind(address).map_err(|error| format!("cannot listen on {address}: {error}"))?;
    Runtime::new()?.block_on(async {
        let parts = Parts::new(setup, MockHandler::default(), None).await?;
        let mut store = Store::builder(&job.store).leave_to_workers(|_| true);
        let (mut express, mut stored) = (Vec::new(), Vec::new());
        for (workflow, role) in workflows.iter().zip(job.roles) {
            let workflow = workflow.build(&parts)?.erase();
            match role {
                Role::Stored => stored.push(workflow),
                Role::Express => express.push(workflow),
            }
        }
        for workflow in &stored {
            let name = workflow.definition().name;
            let current = stored.iter().rfind(|it| it.definition().name == name);
            store = store.serve_erased(workflow.clone().replaced_by(current.unwrap_or(workflow)));
        }
        let store = store.open().await?;
        let served = async {
            let mut server = Server::new(store.client());
            for workflow in express {
                server = server.express_erased(workflow)?;
            }
            listen(server, job.access).await
        };
        let served = served.await;
        store.shutdown(GRACE).await;
        parts.flush().await;
        served
    })
}

/// Shows the executions in an existing store until a signal comes.
pub fn ui(store: &Path, access: Access) -> Result<(), Error> {
    Runtime::new()?.block_on(async {
        let client = if access.is_read_only {
            Client::open_read_only(store).await?
        } else {
            Client::open(store).await?
        };
        listen(Server::new(client), access).await
    })
}

async fn listen(mut server: Server, access: Access) -> Result<(), Error> {
    for (id, secret) in access.keys {
        server = server.access_key(id, secret);
    }
    for (user, password) in access.logins {
        server = server.login(user, password);
    }
    for host in access.hosts {
        server = server.allow_host(host);
    }
    if access.is_read_only {
        server = server.read_only();
    }
    let listener = server.bind(access.address).await?;
    // Whoever has read the address may send a signal at once.
    let signal = stop_signal()?;
    terminal::print(format!("Listening on http://{}\n", listener.local_addr()))?;
    Ok(listener.serve(signal).await?)
}
