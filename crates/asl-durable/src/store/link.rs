//! The callers' end of the channel to the actor, which a store, its handles and its clients share.

use std::panic::RefUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use asl_runtime::CallbackError;
use tokio::sync::{mpsc, oneshot};

use super::activities::Polls;
use super::actor::{self, Message};
use super::catalog::Unserved;
use super::dispatcher::Reply;
use super::scheduler::{Answered, Caller, Change, Scheduler, Verdict};
use crate::engine::{Answer, BoxFuture, Completion, Ending, Policy, TokenSink};
use crate::{Error, lock};

/// How long to wait for the process that runs an execution to check an answer's type, and how long
/// between two looks.
const CHECK_PATIENCE: Duration = Duration::from_secs(10);
const CHECK_PAUSE: Duration = Duration::from_millis(20);

pub(super) struct Link {
    pub sender: mpsc::Sender<Message>,
    pub is_read_only: bool,
    /// For new executions.
    pub policy: Policy,
    /// As of when the file was opened.
    pub unserved: Vec<Unserved>,
    pub polls: Arc<Polls>,
    /// Takes the answers that come through a client, for as long as the link lives.
    pub client_sink: Arc<dyn TokenSink>,
}

// A caller's panic cannot leave it half changed, since all changes happen in the store's own task.
impl RefUnwindSafe for Link {}

struct ClientSink(std::sync::Weak<Link>);

impl Link {
    /// Starts the actor, after `prepare` has seen the link.
    pub fn spawn(
        scheduler: Scheduler,
        is_read_only: bool,
        unserved: Vec<Unserved>,
        prepare: impl FnOnce(&Arc<Self>),
    ) -> Result<Arc<Self>, Error> {
        let (sender, receiver) = actor::channel()?;
        let link = Arc::new_cyclic(|link| Self {
            sender,
            is_read_only,
            policy: scheduler.options.policy,
            unserved,
            polls: scheduler.polls.clone(),
            client_sink: Arc::new(ClientSink(link.clone())),
        });
        prepare(&link);
        actor::spawn(scheduler, receiver);
        Ok(link)
    }

    pub async fn ask<T>(&self, message: impl FnOnce(Reply<T>) -> Message) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        self.sender
            .send(message(reply))
            .await
            .map_err(|_| Error::Closed)?;
        answer.await.map_err(|_| Error::Closed)?
    }

    pub async fn change(&self, change: Change) -> Result<(), Error> {
        if self.is_read_only {
            return Err(Error::ReadOnly);
        }
        self.ask(|reply| Message::Change(change, reply)).await
    }

    /// Runs `work` in a write transaction, and gives its result once that has committed. It is run
    /// again if it shared a transaction that failed. A refusal must come before any change.
    pub async fn transact<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Scheduler) -> Verdict<T> + Send + Sync + 'static,
    ) -> Result<T, Error> {
        let result = Arc::new(Mutex::new(None));
        let slot = result.clone();
        let work = move |scheduler: &mut Scheduler| {
            Ok(work(scheduler)?.map(|value| *lock(&slot) = Some(value)))
        };
        self.change(Change::Run(Arc::new(work))).await?;
        lock(&result).take().ok_or(Error::Closed)
    }

    /// Runs `read` on one state of the file, without the write lock.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Scheduler) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.ask(|reply| Message::Read(Box::new(|scheduler| _ = reply.send(read(scheduler)))))
            .await
    }

    pub async fn ending(&self, id: &str, caller: Caller) -> Result<Ending, Error> {
        self.ask(|reply| Message::Await(id.to_owned(), caller, reply))
            .await
    }

    async fn answer_as(
        &self,
        caller: Caller,
        token: &str,
        answer: Answer,
    ) -> Result<(), CallbackError> {
        let (owned, completion) = (token.to_owned(), Completion::answer(token, answer));
        let answer = move |it: &mut Scheduler| it.answer(&owned, completion.clone(), caller);
        let mut answered = self.transact(answer).await.map_err(|error| match error {
            Error::NotFound(_) => CallbackError::UnknownToken,
            error => CallbackError::Engine(error.into()),
        })?;
        let began = Instant::now();
        while let Answered::Unchecked(key) = answered
            && began.elapsed() < CHECK_PATIENCE
        {
            // The other process is not on tokio's clock, which may be paused.
            _ = tokio::task::spawn_blocking(|| std::thread::sleep(CHECK_PAUSE)).await;
            let token = token.to_owned();
            // The answer is on disk, whatever else fails.
            let status = self.read(move |it| it.answer_status(key, &token)).await;
            answered = status.unwrap_or(Answered::Taken);
        }
        match answered {
            Answered::WrongType(fault) => Err(CallbackError::WrongType(fault)),
            Answered::Taken | Answered::Unchecked(_) => Ok(()),
        }
    }
}

impl TokenSink for Link {
    fn answer<'a>(
        &'a self,
        token: &'a str,
        answer: Answer,
    ) -> BoxFuture<'a, Result<(), CallbackError>> {
        Box::pin(self.answer_as(Caller::Store, token, answer))
    }
}

impl TokenSink for ClientSink {
    fn answer<'a>(
        &'a self,
        token: &'a str,
        answer: Answer,
    ) -> BoxFuture<'a, Result<(), CallbackError>> {
        Box::pin(async move {
            let closed = || CallbackError::Engine(Error::Closed.into());
            let link = self.0.upgrade().ok_or_else(closed)?;
            link.answer_as(Caller::Client, token, answer).await
        })
    }
}
