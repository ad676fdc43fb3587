//! The histories that readers have looked at lately, each read up to its latest event.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use asl_diagram::__private::{History, Moment, VisitId};
use asl_durable::{Client, Description, Error, HistoryFilter};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::reply::{millis, sentence};

const MOST_HISTORIES: usize = 64;
/// In all histories but the one that is being read.
const MOST_EVENTS: usize = 400_000;
const EVENTS_PER_READ: usize = 1_000;
/// A longer history takes several requests, so that the page can show how far it has come.
const READS_PER_REQUEST: usize = 10;
/// From this length on, a history is checked for events that the store has deleted.
const LONG_HISTORY: usize = 200_000;
/// One that took longer counts as this, so that the page is never far out of date.
const LONGEST_DESCRIPTION: Duration = Duration::from_millis(200);

/// By the execution's id, the most recently used last.
#[derive(Default)]
pub(super) struct Histories(Mutex<VecDeque<(String, Arc<Mutex<Reading>>)>>);

/// One history, as far as it has been read.
#[derive(Default)]
pub(super) struct Reading {
    pub history: History,
    /// Whether there are events left to read.
    pub is_behind: bool,
    /// Why the next event cannot be read.
    pub problem: Option<String>,
    /// The visits of states, by [`visit_position`].
    positions: HashMap<String, VisitId>,
    described: Option<Described>,
}

/// A description, when it was made, and how long that took.
struct Described(Arc<Description>, Instant, Duration);

impl Histories {
    pub async fn read(&self, client: &Client, id: &str) -> Result<OwnedMutexGuard<Reading>, Error> {
        let mut reading = self.entry(id).await.lock_owned().await;
        let outcome = reading.catch_up(client, id).await;
        if let Err(Error::NotFound(_)) = outcome {
            self.0.lock().await.retain(|(it, _)| it != id);
        }
        outcome.map(|()| reading)
    }

    async fn entry(&self, id: &str) -> Arc<Mutex<Reading>> {
        let mut all = self.0.lock().await;
        let known = all.iter().position(|(it, _)| it == id);
        let entry = known.and_then(|at| all.remove(at));
        let (id, reading) = entry.unwrap_or_else(|| (id.to_owned(), Arc::default()));
        let mut events = 0;
        let newest_first = all.iter().rev().take(MOST_HISTORIES - 1);
        let kept = newest_first.take_while(|(_, it)| {
            events += it.try_lock().map_or(0, |it| it.history.entries().len());
            events <= MOST_EVENTS
        });
        let dropped = all.len() - kept.count();
        all.drain(..dropped);
        all.push_back((id, reading.clone()));
        reading
    }
}

impl Reading {
    pub fn last_event(&self) -> u64 {
        (self.history.entries().last()).map_or(0, |it| it.moment.event)
    }

    /// The visit of the state at a position, if it has left events.
    pub fn visit_at(&self, position: &str) -> Option<VisitId> {
        self.positions.get(&visit_position(position)).copied()
    }

    /// Describing a wide Map keeps the store from other work for a while. So a description is used
    /// for a multiple of the time that it took, which bounds the store's share however many watch.
    pub async fn describe(&mut self, client: &Client, id: &str) -> Result<Arc<Description>, Error> {
        if let Some(Described(description, made, cost)) = &self.described {
            let is_outdated = self.last_event() > description.last_event;
            if made.elapsed() < *cost * if is_outdated { 5 } else { 50 } {
                return Ok(description.clone());
            }
        }
        let began = Instant::now();
        let description = Arc::new(client.describe(id).await?);
        let cost = began.elapsed().min(LONGEST_DESCRIPTION);
        let described = Described(description.clone(), Instant::now(), cost);
        let earlier = self.described.replace(described);
        // The execution has been deleted, and another has taken its name.
        if earlier.is_some_and(|it| it.0.started != description.started) {
            self.clear();
        }
        if !self.is_behind && self.last_event() < description.last_event {
            self.catch_up(client, id).await?;
        }
        // An execution that nothing can load is stopped without an event.
        if let Some(stopped) = description.stopped
            && self.last_event() == description.last_event
        {
            let (event, time) = (description.last_event, millis(stopped).cast_signed());
            self.history.abort_all(Moment { event, time });
        }
        Ok(description)
    }

    fn clear(&mut self) {
        self.history = History::default();
        self.positions = HashMap::new();
    }

    async fn catch_up(&mut self, client: &Client, id: &str) -> Result<(), Error> {
        self.problem = match self.read_events(client, id).await {
            Ok(()) => None,
            // What came before the damage is still worth showing.
            Err(error @ Error::Format(_)) => Some(sentence(error)),
            Err(error) => return Err(error),
        };
        Ok(())
    }

    async fn read_events(&mut self, client: &Client, id: &str) -> Result<(), Error> {
        self.is_behind = false;
        let events = || HistoryFilter::default().without_payloads();
        // Otherwise an endless loop would fill the memory for as long as someone watched it.
        let entries = self.history.entries();
        if entries.len() >= LONG_HISTORY {
            let middle = entries[entries.len() / 2].moment.event;
            let earlier = client.history(id, events().before(middle).limit(1));
            if earlier.await?.is_empty() {
                self.clear();
            }
        }
        let mut limit = EVENTS_PER_READ;
        let mut left = READS_PER_REQUEST * EVENTS_PER_READ;
        while left > 0 {
            let last = self.last_event();
            let page = match client.history(id, events().after(last).limit(limit)).await {
                // One damaged event fails its whole page, so this closes in on it.
                Err(Error::Format(_)) if limit > 1 => {
                    limit /= 2;
                    continue;
                }
                page => page?,
            };
            if page.first().is_some_and(|it| it.id > last + 1) {
                self.clear();
            }
            for it in &page {
                let visits = self.history.visits().len();
                let event = serde_json::Value::from(&it.event);
                self.history.push(&event).map_err(Error::Format)?;
                let entered = self.history.visits()[visits..].last();
                if let (Some(visit), Some(position)) = (entered, &it.position)
                    && visit.is_state()
                {
                    let visit = self.history.visits().len() - 1;
                    self.positions.insert(visit_position(position), visit);
                }
            }
            if page.len() < limit {
                return Ok(());
            }
            left = left.saturating_sub(limit);
        }
        self.is_behind = true;
        Ok(())
    }
}

/// A position without its attempts, which is the same throughout a visit: `4.0.2` for `4r1.0.2r3`.
pub(super) fn visit_position(position: &str) -> String {
    let steps = position.split('.');
    let steps: Vec<_> = steps.filter_map(|it| it.split('r').next()).collect();
    steps.join(".")
}
