//! Executions on moto outlive the processes that decide them.

use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::relay;
use asl_swf::Launch;
use tokio::process::{Child, Command};

use crate::moto::{builder, connect, endpoint};
use crate::{PATIENCE, value};

const EXECUTIONS: u64 = 12;

fn decider() -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_swf-worker"));
    command
        .args([&endpoint(), "processes", "relay"])
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

#[tokio::test]
async fn executions_finish_while_deciders_are_killed_and_replaced() {
    let workflow = relay::Workflow::with_handler(Probe::default());
    let swf = connect(
        builder("processes")
            .serve(&workflow)
            .worker_timeout(Duration::from_secs(5)),
    )
    .await;
    let mut executions = Vec::new();
    for n in 0..EXECUTIONS {
        let launch = Launch::new(&workflow, n.to_string(), value(&format!("[{n}, 1, 2]")));
        executions.push(swf.start(launch).await.unwrap());
    }
    let mut kills = 0;
    let kill = async {
        // Each lives longer than the last, so that even a slow machine gets somewhere.
        loop {
            let mut process = decider();
            tokio::time::sleep(Duration::from_millis(300 + 130 * kills)).await;
            assert!(
                process.try_wait().unwrap().is_none(),
                "a decider stopped by itself"
            );
            process.kill().await.unwrap();
            kills += 1;
        }
    };
    let check = async {
        for (n, execution) in executions.iter().enumerate() {
            assert_eq!(
                execution.result().await.unwrap(),
                value(&format!("[{}, 2, 4]", n * 2))
            );
        }
    };
    tokio::select! {
        result = tokio::time::timeout(PATIENCE, swf.perform(check)) => result.expect("the test hangs").unwrap(),
        () = kill => {}
    }
    println!("{kills} deciders were killed");
    assert!(kills >= 3);
}
