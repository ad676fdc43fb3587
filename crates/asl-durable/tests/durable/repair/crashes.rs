//! A real process, whose handler aborts it.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use asl_durable::{Client, ExecutionStatus, Store};
use asl_runtime::{Handler, TaskContext, TaskError, Value, asl};

use super::until;
use crate::store::Site;

const SIGABRT: i32 = 6;

asl! {
    #[asl(dialect = "aws")]
    mod risky = { "StartAt": "Try", "States": {
        "Try": { "Type": "Task", "Resource": "arn:aws:lambda:us-east-1:123456789012:function:try", "End": true }
    } };
}

/// Does what its execution is named after. The innocent ones outlast any poison.
struct Actor;

impl Handler for Actor {
    async fn call(&self, _: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let forever = Duration::from_hours(1);
        println!("called");
        match cx.execution_name() {
            _ if std::env::var_os("MENDED").is_some() => {}
            "poison" => std::process::abort(),
            "late" => {
                tokio::time::sleep(Duration::from_millis(200)).await;
                std::process::abort()
            }
            "elsewhere" => tokio::task::spawn_blocking(|| std::process::abort()).await?,
            "blocking" => tokio::task::block_in_place(|| std::thread::sleep(forever)),
            _ => tokio::time::sleep(forever).await,
        }
        Ok(Value::NULL)
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
#[ignore = "the process that the other tests start"]
async fn worker() {
    let Some(path) = std::env::var_os("WORKER_STORE") else {
        return;
    };
    let workflow = risky::Workflow::with_handler(Actor);
    let mut store = Store::builder(path).serve(&workflow);
    if std::env::var_os("STRICT").is_some() {
        store = store.crash_limit(2);
    }
    let _store = store.open().await.unwrap();
    // It ends with the test, if nothing ends it before.
    let closed = tokio::task::spawn_blocking(|| std::io::stdin().lines().count());
    closed.await.unwrap();
    std::process::exit(0);
}

fn spawn(path: &Path, variables: &[&str]) -> Child {
    // The shell only keeps the aborts from leaving core files.
    Command::new("sh")
        .args(["-c", r#"ulimit -c 0; exec "$@""#, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args([
            "--exact",
            "repair::crashes::worker",
            "--ignored",
            "--nocapture",
        ])
        .env("WORKER_STORE", path)
        .envs(variables.iter().map(|name| (name, "1")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

async fn prepare(site: &Site, names: &[&str]) -> Client {
    let workflow = risky::Workflow::with_handler(Actor);
    let store = Store::builder(site.path()).serve(&workflow).open().await;
    store.unwrap().shutdown(Duration::ZERO).await;
    let client = Client::open(site.path()).await.unwrap();
    for name in names {
        client.start("risky", name, Value::NULL).await.unwrap();
    }
    client
}

async fn status(client: &Client, name: &str) -> ExecutionStatus {
    let description = client.describe(&format!("risky.{name}")).await;
    description.unwrap().status
}

/// Restarts the worker until the execution has failed, and counts the crashes.
async fn crashes_until_it_fails(
    site: &Site,
    client: &Client,
    name: &str,
    variables: &[&str],
) -> usize {
    for crashes in 0..12 {
        let worker = std::cell::RefCell::new(spawn(&site.path(), variables));
        let has_failed = async || status(client, name).await == ExecutionStatus::Failed;
        let exit = || worker.borrow_mut().try_wait().unwrap();
        until(async || exit().is_some() || has_failed().await).await;
        worker.borrow_mut().kill().unwrap();
        let signal = worker.borrow_mut().wait().unwrap().signal();
        if has_failed().await {
            return crashes;
        }
        assert_eq!(signal, Some(SIGABRT));
    }
    panic!("it crashes for ever");
}

fn kill_in_a_handler(site: &Site) {
    let mut worker = spawn(&site.path(), &[]);
    let mut output = BufReader::new(worker.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap().ends_with("called")));
    worker.kill().unwrap();
    worker.wait().unwrap();
}

/// Runs a worker whose handlers all succeed, until these executions have.
async fn finish(site: &Site, client: &Client, names: &[&str]) {
    let mut worker = spawn(&site.path(), &["MENDED"]);
    for name in names {
        client.result(&format!("risky.{name}")).await.unwrap();
    }
    worker.wait().unwrap();
}

#[tokio::test]
async fn a_handler_that_aborts_fails_its_task_at_the_limit_and_can_be_redriven() {
    let site = Site::new();
    let client = prepare(&site, &["poison"]).await;
    assert_eq!(
        crashes_until_it_fails(&site, &client, "poison", &[]).await,
        3
    );
    let error = client.result("risky.poison").await.unwrap_err().to_string();
    assert!(
        error.contains("Rust.Crashed: The process crashed 3 times"),
        "{error}"
    );
    client.redrive("risky.poison").await.unwrap();
    finish(&site, &client, &["poison"]).await;
}

#[tokio::test]
async fn those_that_ran_beside_it_are_not_blamed() {
    for culprit in ["poison", "elsewhere"] {
        let site = Site::new();
        let client = prepare(&site, &["first", "blocking", culprit, "last"]).await;
        assert!(crashes_until_it_fails(&site, &client, culprit, &[]).await >= 3);
        finish(&site, &client, &["first", "blocking", "last"]).await;
    }
}

#[tokio::test]
async fn kills_do_not_count_even_in_the_middle_of_a_handler() {
    let site = Site::new();
    let client = prepare(&site, &["blocking"]).await;
    for _ in 0..6 {
        kill_in_a_handler(&site);
    }
    finish(&site, &client, &["blocking"]).await;
}

#[tokio::test]
async fn one_that_a_kill_cut_short_is_not_blamed_for_an_older_one_that_starts_beside_it() {
    let site = Site::new();
    let client = prepare(&site, &["late", "innocent"]).await;
    client.stop("risky.late", None, None).await.unwrap();
    kill_in_a_handler(&site);
    client.redrive("risky.late").await.unwrap();
    crashes_until_it_fails(&site, &client, "late", &["STRICT"]).await;
    finish(&site, &client, &["innocent"]).await;
}
