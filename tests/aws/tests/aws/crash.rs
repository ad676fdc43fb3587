//! A process that is killed during a `.sync` job leaves exactly one job.

use std::path::Path;
use std::process::Stdio;

use asl_durable::{Launch, Store};
use tokio::process::{Child, Command};

use crate::job_service::{JobService, Phase, input, job};
use crate::jobs::for_each_service;
use crate::server::{aws, until, workflow};

const WORK: &str = "ASL_TEST_WORK";

/// Opens the store, starts the execution unless it exists, and waits for its success.
async fn work(url: &str, service: &str, file: &Path) {
    let workflow = workflow::<job::Machine>(&aws(url));
    let store = Store::builder(file).serve(&workflow).open().await.unwrap();
    let execution = store
        .start(Launch::new(&workflow, "a", input(service)))
        .await;
    execution.unwrap().result().await.unwrap();
}

/// Runs the test below in a process of its own, where it does the work.
fn worker(url: &str, service: &str, file: &Path) -> Child {
    Command::new(std::env::current_exe().unwrap())
        .arg("sigkill_leaves_exactly_one_job")
        .env(WORK, format!("{url} {service} {}", file.display()))
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

#[tokio::test]
async fn sigkill_leaves_exactly_one_job() {
    if let Ok(arguments) = std::env::var(WORK) {
        let arguments: Vec<_> = arguments.splitn(3, ' ').collect();
        return work(arguments[0], arguments[1], arguments[2].as_ref()).await;
    }
    for_each_service(async |name| {
        let (service, folder) = (
            JobService::start(Phase::Running).await,
            tempfile::tempdir().unwrap(),
        );
        let (url, file) = (&service.server.url, folder.path().join("db"));

        // The first dies when the job exists, but before it has heard of it.
        service.state().holds_starts = true;
        let mut first = worker(url, name, &file);
        until("the job is started", || !service.phases().is_empty()).await;
        first.kill().await.unwrap();
        service.state().holds_starts = false;

        // The second dies while it polls.
        let mut second = worker(url, name, &file);
        service.polled().await;
        second.kill().await.unwrap();
        assert_eq!(service.phases(), [Phase::Running], "{name}");

        service.state().jobs[0].phase = Phase::Succeeded;
        work(url, name, &file).await;
        assert_eq!(service.phases(), [Phase::Succeeded], "{name}");
    })
    .await;
}
