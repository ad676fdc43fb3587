//! The requests and replies that a test shares with its stand-in for a server.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use tokio::sync::watch;

/// A queue for each name. Clones share them.
pub struct Queues<T>(Arc<watch::Sender<HashMap<String, VecDeque<T>>>>);

impl<T> Queues<T> {
    /// Adds an item at the back.
    pub fn push(&self, name: &str, item: T) {
        self.0
            .send_modify(|queues| queues.entry(name.to_owned()).or_default().push_back(item));
    }

    /// Takes the oldest item, if there is one.
    pub fn pop(&self, name: &str) -> Option<T> {
        let mut item = None;
        self.0.send_if_modified(|queues| {
            item = queues.get_mut(name).and_then(VecDeque::pop_front);
            false
        });
        item
    }

    /// Takes the oldest item, once there is one.
    pub async fn next(&self, name: &str) -> T {
        let mut pushes = self.0.subscribe();
        loop {
            if let Some(item) = self.pop(name) {
                return item;
            }
            _ = pushes.changed().await;
        }
    }

    /// How many items wait.
    pub fn count(&self, name: &str) -> usize {
        self.0.borrow().get(name).map_or(0, VecDeque::len)
    }
}

impl<T> Clone for Queues<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Queues<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}
