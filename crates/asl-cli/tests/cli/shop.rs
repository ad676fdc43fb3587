//! An application with a store, in a process of its own. That process is this test program, run again.

use std::env;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{self, Child, Command, Stdio};
use std::time::{Duration, Instant};

use asl_durable::{Launch, Store};
use asl_runtime::{Handler, Machine, TaskContext, TaskError, Untyped, Value, Workflow};

use crate::{Run, command, finish};

mod first {
    asl_runtime::asl! { pub mod order = "tests/cli/data/shop/order.v1.asl.json"; }
}

/// Renames `Approve` to `Review`, and has a mistake in `Ship`.
mod second {
    asl_runtime::asl! { pub mod order = "tests/cli/data/shop/order.v2.asl.json"; }
}

/// Mends the mistake.
mod third {
    asl_runtime::asl! { pub mod order = "tests/cli/data/shop/order.v3.asl.json"; }
}

/// A file in the shop's folder.
pub const BANK_IS_BACK: &str = "bank-is-back";
const VERSION: &str = "SHOP_VERSION";
const ORDERS: &str = "SHOP_ORDERS";
const READY: &str = "the shop is open";

struct Handlers;

impl Handler for Handlers {
    async fn call(&self, order: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let has = |name, value: &str| order.get(name) == Some(&value.parse().unwrap());
        match cx.state() {
            "Charge" if has("bank", "\"slow\"") && !Path::new(BANK_IS_BACK).exists() => {
                Err(TaskError::new("GatewayDown", "no reply in 30 s"))
            }
            "Charge" if order.get("error").is_some() => {
                Err(TaskError::new("Declined", order["error"].as_str().unwrap()))
            }
            "Charge" => Ok(order),
            "Ship" if has("weight", "0") => process::abort(),
            "Ship" => Ok("shipped".into()),
            "Refund" => Ok("refunded".into()),
            _ => {
                cx.defer_to_callback();
                Ok(Value::NULL)
            }
        }
    }
}

#[tokio::test]
#[ignore = "it is the process that the other tests start"]
async fn main() {
    match env::var(VERSION).as_deref() {
        Ok("1") => serve::<first::order::Machine>().await,
        Ok("2") => serve::<second::order::Machine>().await,
        Ok("3") => serve::<third::order::Machine>().await,
        _ => {}
    }
}

async fn serve<M: Machine<Input = Value, Output = Value, Data = ()>>() {
    let workflow = Workflow::<M, _>::builder(Untyped(Handlers))
        .build()
        .unwrap();
    let store = Store::builder("shop.db")
        .serve(&workflow)
        .open()
        .await
        .unwrap();
    let orders: Vec<(String, String)> = serde_json::from_str(&env::var(ORDERS).unwrap()).unwrap();
    for (name, input) in orders {
        let launch = Launch::new(&workflow, name, input.parse().unwrap());
        store.start(launch).await.unwrap();
    }
    println!("{READY}");
    // The pipe closes however the test ends.
    let closed = tokio::task::spawn_blocking(|| io::stdin().read_line(&mut String::new()));
    closed.await.unwrap().unwrap();
}

/// Is killed when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Shop {
    process: Option<Process>,
    pub folder: tempfile::TempDir,
}

impl Shop {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            process: None,
            folder,
        }
    }

    /// Replaces the process with one that serves this version, and starts these orders with their inputs.
    /// It returns once they are started, or the process has died.
    pub fn deploy(&mut self, version: u8, orders: &[(&str, &str)]) {
        self.kill();
        let mut process = Command::new(env::current_exe().unwrap())
            .args(["--exact", "shop::main", "--ignored", "--nocapture"])
            .env(VERSION, version.to_string())
            .env(ORDERS, serde_json::to_string(orders).unwrap())
            .current_dir(self.folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map(Process)
            .unwrap();
        let mut lines = BufReader::new(process.0.stdout.as_mut().unwrap()).lines();
        lines.find(|line| line.as_ref().unwrap().contains(READY));
        self.process = Some(process);
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn has_died(&mut self) -> bool {
        self.process
            .as_mut()
            .unwrap()
            .0
            .try_wait()
            .unwrap()
            .is_some()
    }

    /// `asl` with these arguments, on the shop's store.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command
            .args(["--store", "shop.db"])
            .current_dir(self.folder.path());
        command
    }

    pub fn executions(&self, arguments: &[&str], stdin: &str) -> Run {
        finish(
            &mut self.command(&[&["executions"], arguments].concat()),
            stdin,
        )
    }

    /// The objects that a command prints with `--format json`.
    pub fn json(&self, arguments: &[&str]) -> Vec<serde_json::Value> {
        let run = self.executions(&[arguments, &["--format", "json"]].concat(), "");
        assert_eq!(run.status, 0, "{}", run.stderr);
        run.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn wait_for(&self, id: &str, status: &str) {
        wait_until(|| self.json(&["show", id])[0]["status"] == status);
    }

    pub fn wait_for_token(&self, id: &str) -> String {
        let token = || {
            self.json(&["show", id])[0]["tokens"][0]["token"]
                .as_str()
                .map(str::to_owned)
        };
        wait_until(|| token().is_some());
        token().unwrap()
    }
}

#[track_caller]
pub fn wait_until(condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "waited in vain");
}

pub fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_mins(1);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}
