//! The store's behaviour, on a virtual clock.

mod limits;
mod processes;
mod redrives;
mod starts;
mod waits;

use std::time::{Duration, SystemTime};

use asl_durable::{Builder, Error, Handle, Store};
use asl_runtime::{ExecutionError, Value};
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

/// A file, and a clock that runs on from one opening of it to the next.
pub struct Site {
    folder: TempDir,
    began: Instant,
}

impl Site {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            began: Instant::now(),
        }
    }

    pub fn path(&self) -> std::path::PathBuf {
        self.folder.path().join("store.db")
    }

    pub fn store(&self) -> Builder {
        let epoch = SystemTime::UNIX_EPOCH + Duration::from_hours(500_000);
        Store::builder(self.path()).start_time(epoch + self.began.elapsed())
    }
}

/// Lets everything run that does not wait for the clock.
pub async fn settle() {
    sleep(Duration::from_millis(1)).await;
}

/// The types of an execution's events.
pub async fn types(execution: &Handle<Value>) -> Vec<String> {
    let history = execution.history().await.unwrap();
    history
        .iter()
        .map(|event| event["type"].as_str().unwrap().to_owned())
        .collect()
}

pub fn failure<T: std::fmt::Debug>(result: Result<T, Error>) -> ExecutionError {
    match result {
        Err(Error::Execution(error)) => error,
        other => panic!("{other:?}"),
    }
}
