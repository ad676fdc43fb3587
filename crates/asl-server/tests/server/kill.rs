//! A server in a process of its own, killed under load.

use std::future::pending;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::calls::{launch, parsed};
use crate::http::Reply;
use crate::site::{ANY_PORT, Site, api_request};
use crate::workflows;

const KILLS: usize = 6;
const CLIENTS: usize = 16;

/// How many starts are acknowledged before each kill.
const STARTS: usize = 40;

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[tokio::test]
#[ignore = "the test below runs it, as its server"]
async fn serve() {
    let Some(path) = std::env::var_os("KILLED_STORE") else {
        return;
    };
    let store = workflows::open(Path::new(&path)).await;
    let listener = workflows::server(&store)
        .bind(ANY_PORT.into())
        .await
        .unwrap();
    println!("\n{}", listener.local_addr());
    listener.serve(pending()).await.unwrap();
}

fn spawn(path: &Path) -> (Process, SocketAddr) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "kill::serve", "--ignored", "--nocapture"]);
    let child = command.env("KILLED_STORE", path).stdout(Stdio::piped());
    let mut process = Process(child.spawn().unwrap());
    let mut lines = BufReader::new(process.0.stdout.as_mut().unwrap()).lines();
    let address = lines.find_map(|line| line.unwrap().parse().ok());
    (process, address.expect("the server's address"))
}

/// Starts executions until the server is gone, and reports those that it has acknowledged.
async fn load(address: SocketAddr, client: String, acknowledged: mpsc::UnboundedSender<Value>) {
    for number in 0.. {
        let name = format!("{client}-{number}");
        let arguments = launch("route", &name, &json!({"items": [name]}));
        let Ok(stream) = api_request(address, "StartExecution", &arguments)
            .begin()
            .await
        else {
            return;
        };
        let Some(reply) = Reply::read(stream).await else {
            return;
        };
        assert_eq!(reply.status, 200, "{reply:?}");
        let run = workflows::arn(&format!("execution:route:{name}"));
        acknowledged
            .send(json!({"executionArn": run, "name": name}))
            .unwrap();
    }
}

#[tokio::test]
async fn no_acknowledged_start_is_lost() {
    let mut site = Site::unserved().await;
    site.store.shutdown(std::time::Duration::ZERO).await;
    let mut acknowledged = Vec::new();
    for round in 0..KILLS {
        let (process, address) = spawn(&site.path());
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let clients: tokio::task::JoinSet<_> = (0..CLIENTS)
            .map(|client| load(address, format!("{round}-{client}"), sender.clone()))
            .collect();
        drop(sender);
        for _ in 0..STARTS {
            acknowledged.push(receiver.recv().await.unwrap());
        }
        drop(process);
        clients.join_all().await;
        receiver.recv_many(&mut acknowledged, usize::MAX).await;
    }
    site.restart().await;
    for run in &acknowledged {
        assert_eq!(
            parsed(&site.ended(run).await["output"]),
            json!([run["name"]])
        );
    }
}
