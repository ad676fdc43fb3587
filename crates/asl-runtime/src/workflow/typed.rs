//! Starts an execution of a module that is `#[asl(typed)]`.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Poll, ready};

use asl_value::projection::{Room, Slot};

use super::launch::{self, Binding, from_input, start_driver, to_output};
use super::{ExecutionBuilder, Handle, HandledBy, Machine, Run, Workflow};
use crate::definition::Context;
use crate::embedded::{Running, Spawned};
use crate::sync::{BoxFuture, lock};
use crate::typed::{Deadline, END, Handlers, Perform, Scope, Shared, Thread, boxed, run_states};
use crate::value::to_value;
use crate::{ExecutionError, Value};

/// A [`Machine`] whose module is `#[asl(typed)]`.
///
/// Only generated code can implement it.
#[diagnostic::on_unimplemented(message = "this workflow's module is not `#[asl(typed)]`")]
pub trait TypedMachine: Machine {
    /// The enum of its top-level states, whose variants borrow the declared types.
    type TypedState<'a>: Copy + std::fmt::Debug;

    #[doc(hidden)]
    fn untyped(state: &Self::State) -> Self::TypedState<'_>;
}

/// The frame of a typed machine's top-level states.
#[allow(missing_docs, reason = "only generated code implements it")]
pub trait Top: Scope<()> + 'static {
    type Machine: TypedMachine<Output: Send>;

    /// No payload is longer than this, plus all the slots `MULTIPLICITY` times.
    const LITERAL_BYTES: usize;
    const MULTIPLICITY: usize;
    const READS_EXECUTION_INPUT: bool;

    fn input(&mut self) -> &mut Slot<Input<Self>>;

    fn output(&mut self) -> Option<Output<Self>>;

    fn state(&self, index: u32) -> Option<<Self::Machine as TypedMachine>::TypedState<'_>>;
}

pub(super) type Input<F> = <<F as Top>::Machine as Machine>::Input;
pub(super) type Output<F> = <<F as Top>::Machine as Machine>::Output;
pub(super) type Data<F> = <<F as Top>::Machine as Machine>::Data;
pub(super) type Launch<F, H> = ExecutionBuilder<<F as Top>::Machine, H, Data<F>>;
type Bound<F, H> = launch::Bound<<F as Top>::Machine, H>;
type Prepared<F, H> = (Shared, Arc<Bound<F, H>>);

/// A typed execution between two top-level states.
pub(super) struct Typed<F: Top<Machine: HandledBy<H>>, H> {
    /// Apart from the future, since allocators are much slower for blocks over a kilobyte.
    pub frame: Box<F>,
    pub shared: Shared,
    handlers: Arc<Bound<F, H>>,
    deadline: Deadline,
    pub state: u32,
    step: u64,
    room: Room,
}

/// An execution that cannot begin in the typed code, or cannot begin at all.
pub(super) struct Untyped<F: Top<Machine: HandledBy<H>>, H>(
    Result<Binding<F::Machine, H>, ExecutionError>,
);

impl<F: Top<Machine: HandledBy<H>>, H: Send + Sync> Untyped<F, H> {
    pub fn start<'h>(self, input: Input<F>) -> Result<Running<'h>, ExecutionError>
    where
        H: 'h,
    {
        let (info, handlers) = self.0?;
        start_driver::<F::Machine>(handlers, info, from_input(input))
    }
}

impl<M: HandledBy<H> + TypedMachine, H> Workflow<M, H> {
    /// The states at which its executions have left the typed code for the driver, in alphabetical
    /// order. One that could not begin there, as one with an observer cannot, counts as having left at
    /// the first state. Durable executions always use the driver, and are not counted.
    pub fn untyped_states(&self) -> Vec<&'static str> {
        lock(&self.inner.options.untyped_states)
            .iter()
            .copied()
            .collect()
    }
}

/// See [`Workflow::run`].
#[inline]
pub fn run<'h, F, H>(launch: Launch<F, H>, input: Input<F>) -> Run<'h, Output<F>>
where
    F: Top<Machine: HandledBy<H>> + Perform<(), H, Data<F>>,
    H: Send + Sync + 'h,
{
    match Typed::<F, H>::prepare(launch) {
        Ok((shared, handlers)) => Run::typed(Typed::<F, H>::future(shared, handlers, input)),
        Err(untyped) => Run::new(untyped.start(input), to_output),
    }
}

/// See [`Workflow::spawn`].
pub fn spawn<F, H>(launch: Launch<F, H>, input: Input<F>) -> Handle<Output<F>>
where
    F: Top<Machine: HandledBy<H>> + Perform<(), H, Data<F>>,
    H: Send + Sync + 'static,
{
    let (shared, handlers) = match Typed::<F, H>::prepare(launch) {
        Ok(prepared) => prepared,
        Err(untyped) => return Handle::new(untyped.start(input).map(Running::spawn), to_output),
    };
    let (info, output) = (shared.info.clone(), Arc::new(Mutex::new(None)));
    let (mut execution, sender) = (
        Typed::<F, H>::future(shared, handlers, input),
        output.clone(),
    );
    let execution = poll_fn(move |cx| {
        let output = ready!(execution.as_mut().poll(cx))?;
        *lock(&sender) = Some(output);
        Poll::Ready(Ok(Value::NULL))
    });
    let spawned = Spawned::new(info, execution);
    Handle::typed(spawned, Box::new(move || lock(&output).take()))
}

impl<F, H> Typed<F, H>
where
    F: Top<Machine: HandledBy<H>> + Perform<(), H, Data<F>>,
    H: Send + Sync,
{
    /// `Err` if only the driver can run the execution.
    #[inline]
    pub fn prepare(launch: Launch<F, H>) -> Result<Prepared<F, H>, Untyped<F, H>> {
        let (info, handlers) = launch.bind().map_err(|error| Untyped(Err(error)))?;
        if info.is_observed() || info.options.spread {
            return Err(Untyped(Ok((info, handlers))));
        }
        let mut shared = Shared::new(<F::Machine>::definition(), info);
        if F::READS_CONTEXT {
            shared.context = Some(Arc::new(shared.info.context(Value::NULL)));
        }
        Ok((shared, handlers))
    }

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "the frame is then made in its box")]
    pub fn new(shared: Shared, handlers: Arc<Bound<F, H>>, input: Input<F>) -> Self {
        let mut this = Self {
            frame: Box::default(),
            shared,
            handlers,
            deadline: Deadline::default(),
            state: F::START,
            step: 0,
            room: Room::new(0),
        };
        *this.frame.input() = Slot::new(input);
        this
    }

    #[inline]
    fn future<'h>(
        shared: Shared,
        handlers: Arc<Bound<F, H>>,
        input: Input<F>,
    ) -> BoxFuture<'h, Result<Output<F>, ExecutionError>>
    where
        H: 'h,
    {
        boxed(|| {
            let mut this = Self::new(shared, handlers, input);
            async move {
                let running = match this.begin()? {
                    Some(running) => running,
                    None => match this.advance().await? {
                        Some(running) => running,
                        None => return this.output(),
                    },
                };
                to_output(running.await?)
            }
        })
    }

    /// Takes the input. Gives the driver that runs the whole execution if the typed code cannot.
    #[inline]
    pub fn begin<'h>(&mut self) -> Result<Option<Box<Running<'h>>>, ExecutionError>
    where
        H: 'h,
    {
        let room = self
            .shared
            .limits
            .payload_bytes
            .checked_sub(F::LITERAL_BYTES);
        let room = room.and_then(|room| {
            let mut thread = Thread::top(&self.shared, F::START, Room::new(room / F::MULTIPLICITY));
            self.frame.begin((), &mut thread).map(|()| thread.room)
        });
        let Some(room) = room else {
            return self.begin_untyped().map(Some);
        };
        self.room = room;
        if let Some(context) = self
            .shared
            .context
            .as_mut()
            .filter(|_| F::READS_EXECUTION_INPUT)
        {
            let input = self.frame.input().get().and_then(|it| to_value(it).ok());
            Arc::<Context>::make_mut(context).input = input.unwrap_or_default();
        }
        Ok(None)
    }

    #[cold]
    fn begin_untyped<'h>(&mut self) -> Result<Box<Running<'h>>, ExecutionError>
    where
        H: 'h,
    {
        self.shared.set_state(END);
        let input = self
            .frame
            .input()
            .take()
            .map_or(Ok(Value::NULL), from_input);
        let (handlers, info) = (self.handlers.clone(), self.shared.info.clone());
        start_driver::<F::Machine>(handlers, info, input).map(Box::new)
    }

    /// Runs to the end or, if the execution is stepped, for one state. Gives the driver that runs the
    /// rest if the typed code cannot.
    #[inline]
    #[expect(
        clippy::manual_async_fn,
        reason = "the bound `Send` is then proved once, here"
    )]
    pub fn advance<'h>(
        &mut self,
    ) -> impl Future<Output = Result<Option<Box<Running<'h>>>, ExecutionError>> + Send
    where
        H: 'h,
    {
        async move {
            let mut thread = Thread::top(&self.shared, self.state, self.room);
            thread.step = self.step;
            let handover = {
                let (handlers, mut sequel) = (Handlers::new(&self.handlers), ());
                let mut states = pin!(run_states(
                    &mut *self.frame,
                    (),
                    &mut thread,
                    &handlers,
                    &mut sequel
                ));
                poll_fn(|cx| self.shared.poll(&mut self.deadline, states.as_mut(), cx)).await?
            };
            (self.state, self.step, self.room) = (thread.state, thread.step, thread.room);
            Ok(handover.map(|handover| {
                let deadline = std::mem::take(&mut self.deadline);
                Box::new(handover.into_running(&self.shared, deadline, self.handlers.clone()))
            }))
        }
    }

    #[inline]
    pub fn output(&mut self) -> Result<Output<F>, ExecutionError> {
        let by_serde = |frame: &F| to_output(frame.data((), END).unwrap_or_default());
        self.frame
            .output()
            .map_or_else(|| by_serde(&self.frame), Ok)
    }
}

/// The methods of [`HandledBy`] that a typed module overrides.
#[doc(hidden)]
#[macro_export]
macro_rules! __launch_with {
    ($frame:ty, $handlers:ident) => {
        #[inline]
        fn __run<'h>(
            execution: $crate::ExecutionBuilder<Self, $handlers, Self::Data>,
            input: Self::Input,
        ) -> $crate::Run<'h, Self::Output>
        where
            $handlers: 'h,
        {
            $crate::__private::typed::run::<$frame, $handlers>(execution, input)
        }

        fn __spawn(
            execution: $crate::ExecutionBuilder<Self, $handlers, Self::Data>,
            input: Self::Input,
        ) -> $crate::Handle<Self::Output>
        where
            $handlers: 'static,
        {
            $crate::__private::typed::spawn::<$frame, $handlers>(execution, input)
        }

        fn __steps<'h>(
            execution: $crate::ExecutionBuilder<Self, $handlers, Self::Data>,
            input: Self::Input,
        ) -> ::core::result::Result<$crate::Steps<'h, Self>, $crate::ExecutionError>
        where
            $handlers: 'h,
        {
            $crate::__private::typed::steps::<$frame, $handlers>(execution, input)
        }
    };
}
