//! Three worker processes, under load and under fire.

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{obstacles, wide};
use asl_runtime::Value;
use asl_temporal::{Launch, Temporal};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use crate::{PATIENCE, address, events, json};

#[tokio::test]
async fn executions_outlive_their_workers_and_the_server() {
    // With a database file, the development server manages only some ten tasks a second.
    const COUNT: usize = 50;
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("temporal.db");
    let socket = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let address = socket.to_string();
    let (mut running, temporal) = server(&address, &database).await;

    let workflow = obstacles::Workflow::with_handler(Probe::default());
    let mut executions = Vec::new();
    for n in 0..COUNT {
        // The pauses spread the work over all the kills, and beyond the restart.
        let input = format!(r#"{{"n": {n}, "items": [{n}, 1000], "pause": {}}}"#, n / 2);
        let launch = Launch::new(&workflow, n.to_string(), json(&input));
        executions.push(temporal.start(launch).await.unwrap());
    }
    let mut workers = [(); 3].map(|()| worker(&address, "crashes").spawn().unwrap());
    for round in 0..9 {
        sleep(Duration::from_secs(2)).await;
        if round == 5 {
            assert_eq!(executions[COUNT - 1].describe().await.unwrap().result, None);
            running.kill().await.unwrap();
            (running, _) = server(&address, &database).await;
        }
        let victim = &mut workers[round % 3];
        assert_eq!(victim.try_wait().unwrap(), None, "a worker ended by itself");
        victim.kill().await.unwrap();
        *victim = worker(&address, "crashes").spawn().unwrap();
    }
    for (n, execution) in executions.iter().enumerate() {
        let output = timeout(PATIENCE, execution.result())
            .await
            .unwrap()
            .unwrap();
        assert_eq!(output, json(&format!("[[{0}, 2000], {0}]", 2 * n)));
    }
}

#[tokio::test]
async fn a_wide_map_runs_in_children() {
    const ITEMS: u64 = 20_000;
    let _workers = [(); 3].map(|()| worker(&address(), "wide").spawn().unwrap());
    let temporal = Temporal::builder("wide").connect(&address()).await.unwrap();
    let workflow = wide::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "wide", (0..ITEMS).map(Value::from).collect());
    let execution = temporal.start(launch).await.unwrap();
    let output = timeout(PATIENCE * 5, execution.result())
        .await
        .unwrap()
        .unwrap();
    assert!(output == (0..ITEMS).map(|n| Value::from(2 * n)).collect::<Value>());
    assert_eq!(
        events(execution.id(), "childWorkflowExecutionCompleted")
            .await
            .len(),
        100
    );
}

/// A server that keeps its state in `database`, and a client of it.
async fn server(address: &str, database: &Path) -> (Child, Temporal) {
    let mut server = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../temporal-server"))
        .args([address.rsplit_once(':').unwrap().1, "--db-filename"])
        .arg(database)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    loop {
        assert_eq!(server.try_wait().unwrap(), None, "the server did not start");
        match Temporal::builder("crashes").connect(address).await {
            Ok(temporal) => return (server, temporal),
            Err(_) => sleep(Duration::from_millis(200)).await,
        }
    }
}

pub fn worker(address: &str, queue: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_temporal-worker"));
    command.args([address, queue]).kill_on_drop(true);
    command
}
