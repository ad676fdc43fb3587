//! The task that owns the file. What arrives during one transaction goes into the next, which is
//! how commits are grouped.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use asl_runtime::Observer;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::Instant;

use super::clock::Clock;
use super::requests::Change;
use super::scheduler::{Effects, Scheduler};
use super::tables::{Key, Tables};
use crate::Error;
use crate::engine::{Ending, Id, Registry, TaskResult};

/// The most requests in one transaction.
const BATCH: usize = 1024;

/// How often to look for what other processes have done.
const TICK: Duration = Duration::from_millis(100);

/// How long to wait after a transaction that failed with no caller's change in it.
const RETRY: Duration = Duration::from_secs(1);

pub(super) type Reply<T> = oneshot::Sender<Result<T, Error>>;

type Read = Box<dyn FnOnce(&Tables) + Send>;

pub(super) enum Message {
    Change(Change, Reply<()>),
    Read(Read),
    Await(String, Reply<Ending>),
    Shutdown(Duration, Reply<()>),
    Tick,
}

struct Actor {
    registry: Arc<Registry>,
    observers: Vec<Arc<dyn Observer>>,
    clock: Clock,
    tasks: JoinSet<(Key, Id, TaskResult)>,
    /// The tasks whose outcomes are not on disk yet.
    running: HashMap<(Key, Id), AbortHandle>,
    /// When to stop waiting for handlers, once the store is being shut down.
    closing: Option<Instant>,
    closers: Vec<Reply<()>>,
    retry_at: Option<Instant>,
}

/// What moves to a blocking thread for each transaction. While that runs, a paused clock stays put.
struct Desk {
    scheduler: Scheduler,
    outcomes: Vec<(Key, Id, TaskResult)>,
    changes: Vec<(Change, Reply<()>)>,
    reads: Vec<Read>,
    new_waiters: Vec<(String, Reply<Ending>)>,
    waiters: HashMap<String, Vec<Reply<Ending>>>,
    /// Callers are answered after the observers have heard.
    replies: Vec<Box<dyn FnOnce() + Send>>,
}

/// A channel in which a tick arrives now and then.
pub(super) fn channel() -> Result<(mpsc::Sender<Message>, mpsc::Receiver<Message>), Error> {
    let (sender, receiver) = mpsc::channel(BATCH);
    let ticks = sender.downgrade();
    // A thread, since ticks of tokio's would make a paused clock crawl through a long Wait.
    let ticker = std::thread::Builder::new()
        .name("asl-durable-tick".into())
        .spawn(move || {
            loop {
                std::thread::sleep(TICK);
                match ticks.upgrade() {
                    Some(sender) if !sender.is_closed() => _ = sender.try_send(Message::Tick),
                    _ => break,
                }
            }
        });
    ticker.map_err(super::file::engine)?;
    Ok((sender, receiver))
}

/// Starts the task, which ends when it is shut down or the last sender is dropped.
pub(super) fn spawn(scheduler: Scheduler, receiver: mpsc::Receiver<Message>) {
    let actor = Actor {
        registry: scheduler.registry.clone(),
        observers: scheduler.options.observers.clone(),
        clock: Clock::new(scheduler.options.start_time),
        tasks: JoinSet::new(),
        running: HashMap::new(),
        closing: None,
        closers: Vec::new(),
        retry_at: None,
    };
    let desk = Box::new(Desk {
        scheduler,
        outcomes: Vec::new(),
        changes: Vec::new(),
        reads: Vec::new(),
        new_waiters: Vec::new(),
        waiters: HashMap::new(),
        replies: Vec::new(),
    });
    tokio::spawn(actor.run(desk, receiver));
}

impl Actor {
    async fn run(mut self, mut desk: Box<Desk>, mut receiver: mpsc::Receiver<Message>) {
        loop {
            let (now, had_changes) = (self.clock.now(), !desk.changes.is_empty());
            let may_write = had_changes || self.retry_at.is_none_or(|time| time <= Instant::now());
            let work = task::spawn_blocking(move || {
                let result = may_write.then(|| desk.transact(now));
                desk.read(result.as_ref());
                (desk, result)
            });
            let Ok((returned, result)) = work.await else {
                return;
            };
            desk = returned;
            match result {
                Some(Ok(effects)) => {
                    self.retry_at = None;
                    for (key, id, _) in desk.outcomes.drain(..) {
                        self.running.remove(&(key, id));
                    }
                    self.act(effects);
                }
                // The callers' changes may have been what did not fit.
                Some(Err(_)) if had_changes => self.retry_at = Some(Instant::now()),
                Some(Err(_)) => self.retry_at = Some(Instant::now() + RETRY),
                None => {}
            }
            desk.replies.drain(..).for_each(|reply| reply());
            let is_done = self
                .closing
                .is_some_and(|time| self.running.is_empty() || time <= Instant::now());
            if is_done || !self.gather(&mut desk, &mut receiver).await {
                break;
            }
        }
        // Another process may run these tasks as soon as the locks are let go.
        receiver.close();
        self.tasks.shutdown().await;
        _ = task::spawn_blocking(move || drop(desk)).await;
        for closer in self.closers {
            _ = closer.send(Ok(()));
        }
    }

    /// Waits for something to do, and takes all that there is. False once the store is dropped.
    async fn gather(&mut self, desk: &mut Desk, receiver: &mut mpsc::Receiver<Message>) -> bool {
        let due = self.retry_at.or(desk
            .scheduler
            .next_due()
            .map(|time| self.clock.instant(time)));
        let due = due.into_iter().chain(self.closing).min();
        let (mut messages, mut joined) = (Vec::new(), None);
        if due.is_none_or(|due| due > Instant::now()) {
            tokio::select! {
                biased;
                Some(task) = self.tasks.join_next_with_id() => joined = Some(task),
                _ = receiver.recv_many(&mut messages, BATCH) => {}
                () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            }
        }
        if receiver.is_closed() {
            return false;
        }
        let room = BATCH - messages.len();
        messages.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(room));
        let finished = joined
            .into_iter()
            .chain(std::iter::from_fn(|| self.tasks.try_join_next_with_id()));
        for (task, (key, id, outcome)) in finished.flatten() {
            // A cancelled task's id can come up again in a redrive.
            if self
                .running
                .get(&(key, id.clone()))
                .is_some_and(|running| running.id() == task)
            {
                desk.outcomes.push((key, id, outcome));
            }
        }
        for message in messages {
            match message {
                Message::Change(change, reply) => desk.changes.push((change, reply)),
                Message::Read(read) => desk.reads.push(read),
                Message::Await(id, reply) => desk.new_waiters.push((id, reply)),
                Message::Shutdown(grace, reply) => {
                    let time = Instant::now() + grace.min(Duration::from_hours(365 * 24));
                    self.closing = Some(self.closing.map_or(time, |known| known.min(time)));
                    self.closers.push(reply);
                    desk.scheduler.is_draining = true;
                }
                Message::Tick => {}
            }
        }
        true
    }

    fn act(&mut self, effects: Effects) {
        for (served, step) in &effects.steps {
            step.notify(served);
            step.notify_observers(&self.observers);
        }
        for task in effects.cancelled {
            self.running.remove(&task).inspect(AbortHandle::abort);
        }
        for (key, id, request) in effects.scheduled {
            // An execution that was loaded again asks again for the tasks that it has running.
            if self.closing.is_none()
                && !self.running.contains_key(&(key, id.clone()))
                && let Ok(work) = self.registry.perform(*request, || {})
            {
                let name = id.clone();
                let task = self.tasks.spawn(async move { (key, name, work.await) });
                self.running.insert((key, id), task);
            }
        }
    }
}

impl Desk {
    fn transact(&mut self, now: i64) -> Result<Effects, Error> {
        let (changes, callers): (Vec<_>, Vec<_>) = self.changes.drain(..).unzip();
        let mut verdicts = Vec::new();
        let result = self
            .scheduler
            .transact(now, self.outcomes.iter().cloned(), |scheduler| {
                for change in changes {
                    verdicts.push(scheduler.change(change)?);
                }
                Ok(())
            });
        if let Err(error) = &result {
            verdicts = vec![Err(error.clone()); callers.len()];
            // With no caller to hear of it, those who wait would wait in vain.
            if callers.is_empty() {
                for (_, waiters) in std::mem::take(&mut self.waiters) {
                    self.answer(waiters, Err(error.clone()));
                }
            }
        }
        for (caller, verdict) in callers.into_iter().zip(verdicts) {
            self.answer(vec![caller], verdict);
        }
        result
    }

    /// Serves those who only read. That works even while nothing can be written.
    fn read(&mut self, result: Option<&Result<Effects, Error>>) {
        let mut asked = Vec::new();
        if let Some(Ok(effects)) = result {
            for (id, ending) in &effects.ended {
                if let Some(waiters) = self.waiters.remove(id) {
                    self.answer(waiters, Ok(ending.clone()));
                }
            }
            if effects.is_stale {
                asked.extend(self.waiters.drain());
            }
        }
        asked.extend(
            self.new_waiters
                .drain(..)
                .map(|(id, waiter)| (id, vec![waiter])),
        );
        for (id, mut waiters) in asked {
            if let Some(ending) = self.scheduler.ending(&id).transpose() {
                self.answer(waiters, ending);
                continue;
            }
            waiters.extend(self.waiters.remove(&id).unwrap_or_default());
            waiters.retain(|waiter| !waiter.is_closed());
            if !waiters.is_empty() {
                self.waiters.insert(id, waiters);
            }
        }
        self.reads
            .drain(..)
            .for_each(|read| read(&self.scheduler.tables));
    }

    fn answer<T: Clone + Send + 'static>(
        &mut self,
        callers: Vec<Reply<T>>,
        answer: Result<T, Error>,
    ) {
        self.replies.push(Box::new(move || {
            for caller in callers {
                _ = caller.send(answer.clone());
            }
        }));
    }
}
