//! A typed execution that is run one top-level state at a time.

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::typed::{Data, Input, Launch, Top, Typed, TypedMachine};
use super::{Execution, HandledBy};
use crate::embedded::Running;
use crate::execution::ExecutionInfo;
use crate::sync::BoxFuture;
use crate::typed::{END, Perform};
use crate::{ExecutionError, Value};

/// An execution of a module that is `#[asl(typed)]`, run one top-level state at a time. Dropping it
/// cancels it.
#[must_use = "an execution makes no progress unless it is stepped or finished"]
pub struct Steps<'h, M: TypedMachine> {
    engine: Engine<'h, M>,
    info: Arc<ExecutionInfo>,
    /// Whether `step` has given the first state.
    announced: bool,
}

enum Engine<'h, M: TypedMachine> {
    Typed(Box<dyn Paused<'h, M>>),
    /// The future owns the frame while a state runs, so that dropping `step`'s own loses nothing.
    Running(BoxFuture<'h, Self>),
    /// With the state that it gave last.
    Driver(Box<Execution<'h, M>>, Option<M::State>),
    Failed(ExecutionError),
}

/// A typed execution between two states, with the types of its frame and its handlers erased.
trait Paused<'h, M: TypedMachine>: Send + 'h {
    fn has_ended(&self) -> bool;

    fn state(&self) -> Option<M::TypedState<'_>>;

    fn data(&self) -> Value;

    fn run_state(self: Box<Self>) -> BoxFuture<'h, Engine<'h, M>>;

    fn output(&mut self) -> Result<M::Output, ExecutionError>;
}

/// See [`Workflow::steps`](crate::Workflow::steps).
pub fn steps<'h, F, H>(
    launch: Launch<F, H>,
    input: Input<F>,
) -> Result<Steps<'h, F::Machine>, ExecutionError>
where
    F: Top<Machine: HandledBy<H>> + Perform<(), H, Data<F>>,
    H: Send + Sync + 'h,
{
    let (mut shared, handlers) = match Typed::<F, H>::prepare(launch) {
        Ok(prepared) => prepared,
        Err(untyped) => return untyped.start(input).map(Steps::on_driver),
    };
    shared.is_stepped = true;
    let mut typed = Box::new(Typed::<F, H>::new(shared, handlers, input));
    Ok(match typed.begin()? {
        Some(running) => Steps::on_driver(*running),
        None => Steps {
            info: typed.shared.info.clone(),
            engine: Engine::Typed(typed),
            announced: false,
        },
    })
}

impl<'h, M: TypedMachine> Steps<'h, M> {
    pub(super) fn on_driver(running: Running<'h>) -> Self {
        Self {
            info: running.info().clone(),
            engine: Engine::Driver(Box::new(Execution::new(running)), None),
            announced: false,
        }
    }

    /// The execution's name.
    pub fn name(&self) -> &str {
        self.info.name()
    }

    /// Runs the state that it gave last, and gives the one about to run, or `None` at the end. The
    /// first call runs nothing.
    ///
    /// If the future is dropped, the next call carries on with the same state.
    pub async fn step(&mut self) -> Result<Option<M::TypedState<'_>>, ExecutionError> {
        if std::mem::replace(&mut self.announced, true) {
            // Without this, stepping through an endless loop of Pass states could not be timed out.
            tokio::task::coop::consume_budget().await;
            poll_fn(|cx| self.poll_state(cx)).await;
        }
        match &mut self.engine {
            Engine::Typed(typed) => Ok(typed.state()),
            Engine::Driver(execution, state) => {
                *state = execution.step().await?;
                Ok(state.as_ref().map(M::untyped))
            }
            Engine::Failed(error) => Err(error.clone()),
            Engine::Running(_) => Ok(None),
        }
    }

    /// The input of the state that `step` gave last, as JSON. `None` while that state runs, and after
    /// the last.
    pub fn input(&self) -> Option<Value> {
        match &self.engine {
            Engine::Typed(typed) if !typed.has_ended() => Some(typed.data()),
            Engine::Driver(execution, Some(_)) => Some(execution.input()),
            _ => None,
        }
    }

    /// Runs what is left, and gives the output.
    pub async fn finish(mut self) -> Result<M::Output, ExecutionError> {
        loop {
            poll_fn(|cx| self.poll_state(cx)).await;
            match self.engine {
                Engine::Typed(mut typed) if typed.has_ended() => return typed.output(),
                Engine::Driver(execution, _) => return execution.finish().await,
                Engine::Failed(error) => return Err(error),
                Engine::Typed(_) | Engine::Running(_) => {}
            }
        }
    }

    /// Runs one state, if the typed code has one left.
    fn poll_state(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if matches!(&self.engine, Engine::Typed(typed) if !typed.has_ended()) {
            let stand_in = Engine::Running(Box::pin(std::future::pending()));
            if let Engine::Typed(typed) = std::mem::replace(&mut self.engine, stand_in) {
                self.engine = Engine::Running(typed.run_state());
            }
        }
        if let Engine::Running(running) = &mut self.engine {
            self.engine = ready!(running.as_mut().poll(cx));
        }
        Poll::Ready(())
    }
}

impl<'h, F, H> Paused<'h, F::Machine> for Typed<F, H>
where
    F: Top<Machine: HandledBy<H>> + Perform<(), H, Data<F>>,
    H: Send + Sync + 'h,
{
    fn has_ended(&self) -> bool {
        self.state == END
    }

    fn state(&self) -> Option<<F::Machine as TypedMachine>::TypedState<'_>> {
        self.frame.state(self.state)
    }

    fn data(&self) -> Value {
        self.frame.data((), self.state).unwrap_or_default()
    }

    fn run_state(mut self: Box<Self>) -> BoxFuture<'h, Engine<'h, F::Machine>> {
        Box::pin(async move {
            match self.advance().await {
                Ok(None) => Engine::Typed(self),
                Ok(Some(running)) => Engine::Driver(Box::new(Execution::midway(*running)), None),
                Err(error) => Engine::Failed(error),
            }
        })
    }

    fn output(&mut self) -> Result<<F::Machine as super::Machine>::Output, ExecutionError> {
        Typed::output(self)
    }
}

impl<M: TypedMachine> fmt::Debug for Steps<'_, M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Steps").field("name", &self.name())).finish_non_exhaustive()
    }
}
