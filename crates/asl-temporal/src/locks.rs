//! A lock for each execution whose tokens this process is answering.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use asl_durable::Error;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

/// When the latest query of an execution failed, and how.
type LastFailure = Option<(Instant, Error)>;

#[derive(Default)]
pub struct ExecutionLocks(Mutex<HashMap<String, Weak<Mutex<LastFailure>>>>);

impl ExecutionLocks {
    pub async fn lock(&self, id: &str) -> OwnedMutexGuard<LastFailure> {
        let mut locks = self.0.lock().await;
        let lock = locks.get(id).and_then(Weak::upgrade).unwrap_or_else(|| {
            // Sweeping only before the map would grow keeps the cost of a call constant on average.
            if locks.len() == locks.capacity() {
                locks.retain(|_, lock| lock.strong_count() > 0);
            }
            let lock = Arc::default();
            locks.insert(id.to_owned(), Arc::downgrade(&lock));
            lock
        });
        drop(locks);
        lock.lock_owned().await
    }
}
