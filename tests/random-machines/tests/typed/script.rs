//! Handlers that succeed, fail, panic, wait or hang, as a seed and their position decide.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::time::Duration;

use asl_runtime::{TaskContext, TaskError};
use fastrand::Rng;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};

const PANIC: &str = "a scripted panic";

pub struct Script {
    seed: u64,
    began: Instant,
    log: Mutex<Vec<String>>,
}

pub fn silence_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.payload_as_str() != Some(PANIC) {
            report(panic);
        }
    }));
}

impl Script {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            began: Instant::now(),
            log: Mutex::default(),
        }
    }

    pub fn note(&self, line: String) {
        self.log.lock().unwrap().push(line);
    }

    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    pub async fn act<T: DeserializeOwned>(
        &self,
        input: String,
        cx: TaskContext<'_>,
        results: &[&str],
    ) -> Result<T, TaskError> {
        let call = format!(
            "{} attempt {} of {}",
            cx.idempotency_key(),
            cx.attempt(),
            cx.resource()
        );
        let deadline = cx.deadline().map(|it| it - self.began.into_std());
        self.note(format!(
            "{call} at {:?} until {deadline:?}: {input}",
            self.began.elapsed()
        ));

        let mut hasher = DefaultHasher::new();
        (self.seed, &call, self.began.elapsed()).hash(&mut hasher);
        let mut rng = Rng::with_seed(hasher.finish());
        // Some seeds are calm throughout, so that long workflows reach their ends too.
        let odds = [400, 40, 14][usize::try_from(self.seed / 3 % 3).unwrap()];
        match rng.u32(..8) {
            0 => tokio::task::yield_now().await,
            1 | 2 => sleep(Duration::from_millis(rng.u64(1..4) * 250)).await,
            _ => {}
        }
        match rng.u32(..odds) {
            0 | 1 => return Err(TaskError::new("A", "scripted")),
            2 => return Err(TaskError::new("B", "scripted")),
            3 => std::panic::panic_any(PANIC),
            4 => sleep(Duration::from_secs(100)).await,
            _ => {}
        }
        self.note(format!("{call} ends"));
        Ok(serde_json::from_str(results[rng.usize(..results.len())]).unwrap())
    }
}
