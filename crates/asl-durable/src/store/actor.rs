//! The tokio task behind a store: it runs handlers, and gathers their results and callers' requests.
//! What arrives during one transaction goes into the next, which is how commits are grouped.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use asl_runtime::Observer;
use tokio::sync::mpsc;
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::Instant;

use super::clock::Clock;
use super::crashes::{Crashes, Guard};
use super::dispatcher::{Dispatcher, Read, Reply};
use super::measurements::{Measurement, TimedAttempt};
use super::scheduler::{Caller, Change, Commit, Scheduler};
use super::spans::{Step, Traces};
use super::tables::Key;
use crate::Error;
use crate::engine::{Cancellation, Ending, Id, Registry, TaskRequest, TaskResult};

/// The most requests in one transaction.
const BATCH: usize = 1024;

/// How often to look for what other processes have done.
const TICK: Duration = Duration::from_millis(100);

pub(super) enum Message {
    Change(Change, Reply<()>),
    Read(Read),
    Await(String, Caller, Reply<Ending>),
    Shutdown(Duration, Reply<()>),
    Tick,
}

struct Actor {
    registry: Arc<Registry>,
    observers: Vec<Arc<dyn Observer>>,
    clock: Clock,
    tasks: JoinSet<(Key, Id, TaskResult)>,
    /// The tasks whose results are not on disk yet.
    running: HashMap<Key, HashMap<Id, Running>>,
    crashes: Crashes,
    traces: Traces,
    /// When to stop waiting for handlers, once the store is being shut down.
    closing: Option<Instant>,
    closers: Vec<Reply<()>>,
}

struct Running {
    task: AbortHandle,
    cancellation: Cancellation,
}

impl Running {
    /// Ends a task that is no longer wanted. A shutdown only drops its tasks, to be run again.
    fn cancel(&self) {
        self.cancellation.cancel();
        self.task.abort();
    }
}

/// A channel in which a tick arrives now and then.
pub(super) fn channel() -> Result<(mpsc::Sender<Message>, mpsc::Receiver<Message>), Error> {
    let (sender, receiver) = mpsc::channel(BATCH);
    let (tick, mut ticks) = mpsc::channel(1);
    // A thread, since on a paused clock a tokio interval would fire for every 100 ms of a long Wait.
    let ticker = std::thread::Builder::new()
        .name("asl-durable-tick".into())
        .spawn(move || {
            while !tick.is_closed() {
                std::thread::sleep(TICK);
                _ = tick.try_send(Message::Tick);
            }
        });
    ticker.map_err(Error::engine)?;
    // The thread must not wake the actor itself. While it was halfway through that, nothing else
    // could, and a paused clock would take the runtime for idle and skip ahead.
    let actor = sender.downgrade();
    tokio::spawn(async move {
        while let Some(tick) = ticks.recv().await
            && let Some(actor) = actor.upgrade().filter(|it| !it.is_closed())
        {
            _ = actor.try_send(tick);
        }
    });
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
        crashes: Crashes::new(scheduler.options.crash_limit),
        traces: Traces::default(),
        closing: None,
        closers: Vec::new(),
    };
    tokio::spawn(actor.run(Box::new(Dispatcher::new(scheduler)), receiver));
}

impl Actor {
    async fn run(mut self, mut dispatcher: Box<Dispatcher>, mut receiver: mpsc::Receiver<Message>) {
        loop {
            let now = self.clock.now();
            // While this runs, a paused clock stays where it is.
            let work = task::spawn_blocking(move || {
                let commits = dispatcher.dispatch(now);
                let counts = dispatcher.scheduler.count_running();
                (dispatcher, commits, counts)
            });
            let Ok((returned, commits, counts)) = work.await else {
                return;
            };
            dispatcher = returned;
            counts.into_iter().for_each(Measurement::report);
            (self.crashes).take_over(std::mem::take(&mut dispatcher.scheduler.takeovers));
            for key in dispatcher.scheduler.take_outdated() {
                dispatcher.results.retain(|(other, ..)| *other != key);
                self.traces.follow(key, Step::Unload);
                // As in a shutdown, since they may be called again for the same work.
                let tasks = self.running.remove(&key).unwrap_or_default();
                for running in tasks.values() {
                    running.task.abort();
                }
            }
            for commit in commits {
                self.act_on(commit);
            }
            // Callers are answered only now, so that observers have heard by then.
            dispatcher.send_replies();
            let is_done = self
                .closing
                .is_some_and(|time| self.running.is_empty() || time <= Instant::now());
            if is_done || !self.gather(&mut dispatcher, &mut receiver).await {
                break;
            }
        }
        // Another process may run these tasks as soon as the locks are let go.
        receiver.close();
        self.tasks.shutdown().await;
        _ = task::spawn_blocking(move || drop(dispatcher)).await;
        for closer in self.closers {
            _ = closer.send(Ok(()));
        }
    }

    /// Waits for something to do, and takes all that there is. False once the store is dropped.
    async fn gather(
        &mut self,
        dispatcher: &mut Dispatcher,
        receiver: &mut mpsc::Receiver<Message>,
    ) -> bool {
        let due = dispatcher.next_due().map(|time| self.clock.instant(time));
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
        for (task, (key, id, result)) in finished.flatten().collect::<Vec<_>>() {
            // A cancelled task's id can come up again in a redrive.
            if self.task(key, &id) == Some(task) {
                dispatcher.results.push((key, id, result));
            }
        }
        for message in messages {
            match message {
                Message::Change(change, reply) => dispatcher.changes.push((change, reply)),
                Message::Read(read) => dispatcher.reads.push(read),
                Message::Await(id, caller, reply) => {
                    dispatcher.new_waiters.push((id, caller, reply));
                }
                Message::Shutdown(grace, reply) => {
                    let time = Instant::now() + grace.min(Duration::from_hours(365 * 24));
                    self.closing = Some(self.closing.map_or(time, |known| known.min(time)));
                    self.closers.push(reply);
                    dispatcher.scheduler.is_draining = true;
                }
                Message::Tick => {}
            }
        }
        true
    }

    fn act_on(&mut self, commit: Commit) {
        for (key, step) in commit.steps {
            self.traces.follow(key, step);
        }
        (commit.measurements.into_iter()).for_each(Measurement::report);
        for (served, batch) in &commit.batches {
            batch.notify(served);
            batch.notify_observers(&self.observers);
        }
        for (key, id) in commit.closed_tasks {
            self.crashes.note_closed(key, &id);
            if let Entry::Occupied(mut tasks) = self.running.entry(key) {
                tasks.get_mut().remove(&id).inspect(Running::cancel);
                if tasks.get().is_empty() {
                    tasks.remove();
                }
            }
        }
        // One that was stopped without a replay has not cancelled its own tasks.
        for (key, ..) in commit.ended {
            let tasks = self.running.remove(&key).unwrap_or_default();
            tasks.values().for_each(Running::cancel);
        }
        let _watch = (self.crashes).begin_commit(commit.scheduled.iter().map(|it| it.0));
        for (key, id, request) in commit.scheduled {
            let guard = self.crashes.guard(key, &id, &request.pin);
            // An execution that was loaded again asks again for the tasks that it has running.
            if self.closing.is_none() && self.task(key, &id).is_none() {
                self.perform(key, id, *request, guard);
            }
        }
    }

    fn perform(&mut self, key: Key, id: Id, request: TaskRequest, guard: Option<Guard>) {
        let cancellation = Cancellation::default();
        let instrument = self.traces.instrument(key, &request);
        let timed = TimedAttempt::of(&request);
        let work = (self.registry).perform_cancellable(request, cancellation.clone(), || {});
        let Ok(mut work) = work else {
            return;
        };
        if let Some(instrument) = instrument {
            work = instrument(work);
        }
        if let Some(timed) = timed {
            work = timed(work);
        }
        if let Some(guard) = guard {
            work = Box::pin(guard.around(work));
        }
        let name = id.clone();
        let task = self.tasks.spawn(async move { (key, name, work.await) });
        let running = Running { task, cancellation };
        self.running.entry(key).or_default().insert(id, running);
    }

    fn task(&self, key: Key, id: &Id) -> Option<task::Id> {
        self.running.get(&key)?.get(id).map(|it| it.task.id())
    }
}
