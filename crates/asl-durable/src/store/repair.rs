//! Cancelling an execution, redriving it from a chosen state, and moving it to another definition.

use asl_runtime::Value;
use serde::{Deserialize, Serialize};

use super::scheduler::Scheduler;
use super::{Client, Handle};
use crate::Error;

/// How to move an execution to its workflow's current definition.
///
/// ```no_run
/// use asl_durable::{Client, Move};
///
/// # #[tokio::main] async fn main() -> Result<(), asl_durable::Error> {
/// let client = Client::open("app.db").await?;
/// match client.move_to_current("order.17", Move::new().dry_run()).await {
///     Ok(moved) => println!("it would go on at {}", moved.state),
///     Err(reason) => println!("{reason}"),
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Move {
    pub(super) state: Option<String>,
    pub(super) input: Option<Value>,
    is_dry_run: bool,
}

/// What a move did, or in a dry run what it would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Moved {
    /// The fingerprint that the execution had.
    pub from: String,
    /// The fingerprint that it has now. It is the same if the execution was current already, and for
    /// a bound child of which only the root workflow has changed.
    pub to: String,
    /// The top-level state at which it goes on.
    pub state: String,
    /// Whether it was current already, and so is left as it is.
    pub was_current: bool,
}

impl Move {
    /// A move to the state of the same name as the one that the execution is in, with the same input.
    pub fn new() -> Self {
        Self::default()
    }

    /// Goes on at this top-level state instead, with new idempotency keys. Work within the state
    /// that the execution is in is given up, and the children that it waits for are stopped.
    pub fn at(mut self, state: impl Into<String>) -> Self {
        self.state = Some(state.into());
        self
    }

    /// Gives the state this input, and new idempotency keys.
    pub fn input(mut self, input: Value) -> Self {
        self.input = Some(input);
        self
    }

    /// Only says what the move would do, or why it is refused. A read-only client can do this.
    pub fn dry_run(mut self) -> Self {
        self.is_dry_run = true;
        self
    }
}

impl Client {
    /// Like [`Handle::cancel`]. If no process serves the execution, the cancel is kept until one does.
    pub async fn cancel(&self, id: &str, cause: impl Into<String>) -> Result<(), Error> {
        let (id, cause) = (id.to_owned(), cause.into());
        let cancel = move |it: &mut Scheduler| it.cancel(&id, &cause);
        self.0.transact(cancel).await
    }

    /// Like [`Handle::redrive_from`]. The execution goes on once a process serves it.
    pub async fn redrive_from(
        &self,
        id: &str,
        state: impl Into<String>,
        input: Option<Value>,
    ) -> Result<(), Error> {
        let (id, state) = (id.to_owned(), state.into());
        let redrive = move |it: &mut Scheduler| it.redrive_from(&id, &state, input.clone());
        self.0.transact(redrive).await
    }

    /// The refusal that [`redrive_from`](Self::redrive_from) would give, if any.
    #[doc(hidden)]
    pub async fn try_redrive_from(&self, id: &str, state: &str) -> Result<(), Error> {
        let (id, state) = (id.to_owned(), state.to_owned());
        let read = move |it: &Scheduler| it.redirected(&id, &state, None).map(drop);
        self.0.read(read).await
    }

    /// Like [`Handle::move_to_current`], to the definition that is
    /// [current](crate::StoredDefinition::is_current) in the file.
    pub async fn move_to_current(&self, id: &str, options: Move) -> Result<Moved, Error> {
        let id = id.to_owned();
        if options.is_dry_run {
            return self.0.read(move |it| it.try_move(&id, &options)).await;
        }
        let change = move |it: &mut Scheduler| it.move_to_current(&id, &options);
        self.0.transact(change).await
    }
}

impl<O> Handle<O> {
    /// Raises the error `Rust.Cancelled`, with this cause, in the states that are running. No
    /// retrier takes it and a catcher can, so the execution may go on to undo its work. Only the
    /// first cancel counts, and one of an execution that has ended does nothing.
    pub async fn cancel(&self, cause: impl Into<String>) -> Result<(), Error> {
        self.client().cancel(self.id(), cause).await
    }

    /// Carries on with an execution that did not succeed, at a top-level state of your choice.
    ///
    /// The state gets `input`, or else the input of its last visit. Variables stay as they were when
    /// the execution ended. An unknown state is [`Error::Refused`].
    pub async fn redrive_from(
        &self,
        state: impl Into<String>,
        input: Option<Value>,
    ) -> Result<(), Error> {
        self.client().redrive_from(self.id(), state, input).await
    }

    /// Pins the execution to its workflow's current definition. Its own need not be served.
    ///
    /// One that is running enters its top-level state again, and one that has failed waits for a
    /// redrive. If it cannot move, [`Error::Refused`] says why, and nothing has changed.
    pub async fn move_to_current(&self, options: Move) -> Result<Moved, Error> {
        self.client().move_to_current(self.id(), options).await
    }
}
