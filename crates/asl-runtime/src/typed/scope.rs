//! What generated code provides for the machine, for each branch and for each Map body.
//!
//! `Outer` is a tuple of references to the frames around it. `None` always means that the typed code
//! cannot go on, and that the frame is as it was.

use std::ops::ControlFlow;
use std::time::Duration;

use asl_value::projection::Slot;

use super::{Caller, Cursor, Handlers, Suspend, Thread};
use crate::failure::{Class, Failure};
use crate::{TaskError, Value};

/// Stands for a state once the scope has ended.
pub const END: u32 = u32::MAX;

/// What a state does next.
// With a tag of its own, rustc can skip from where a step is made to where it is taken.
#[repr(u32)]
pub enum Step {
    /// It has ended, and this state follows.
    Next(u32),
    Wait(Duration),
    Call,
    Fork,
    Fail(Failure),
}

/// Why a state that was entered has not been left.
pub enum Stop {
    /// Its work has not begun, and the typed code cannot begin it.
    Miss,
    Failed(Failure),
    /// Its work is done, but only the driver can apply the result.
    Result(Box<Result<Value, Failure>>),
    /// The same of a Wait.
    Waited,
}

/// What a branch or a Map leaves. It is JSON if the driver has had to take over.
#[derive(Default)]
pub struct Ended<T> {
    pub(super) typed: T,
    pub(super) untyped: Option<Value>,
}

/// A frame: the values that a scope's data and variables are made of.
pub trait Scope<Outer: Copy>: Default + Send + Sync {
    const START: u32;
    /// Whether a state can charge the budget for work that depends on the size of its data.
    const IS_COSTLY: bool;
    const READS_CONTEXT: bool;

    /// Takes the scope's input.
    fn begin(&mut self, outer: Outer, thread: &mut Thread<'_>) -> Option<()>;

    /// Runs the state that the cursor is at, and perhaps some that follow, until one has to wait. Each
    /// retry calls it again.
    fn enter(&mut self, _: Outer, _: &mut Thread<'_>, _: &mut Cursor) -> ControlFlow<Option<Step>>;

    /// Ends a Wait.
    fn wake(&mut self, _: Outer, _: &mut Thread<'_>) -> Option<Step> {
        None
    }

    fn catch(
        &mut self,
        _: Outer,
        _: &mut Thread<'_>,
        _catcher: usize,
        _error: &mut Slot<Value>,
    ) -> Option<Step> {
        None
    }

    fn route(&self) -> u16;

    /// The input of `state`, had it been reached by `route`.
    fn data_on(&self, outer: Outer, state: u32, route: u16) -> Option<Value>;

    fn variable_on(&self, _: Outer, _state: u32, _route: u16, _slot: usize) -> Option<Value> {
        None
    }

    /// The input of the current state.
    fn data(&self, outer: Outer, state: u32) -> Option<Value> {
        self.data_on(outer, state, self.route())
    }
}

/// The async half of a [`Scope`], for the handlers `H` and the execution's data `D`.
pub trait Perform<Outer: Copy, H, D>: Scope<Outer> {
    /// Calls the handler of the current Task, and leaves that with its result.
    fn call(
        &mut self,
        _: Outer,
        _: &mut Caller<'_, '_, H, D, impl Suspend>,
    ) -> impl Future<Output = Result<(), Stop>> + Send {
        std::future::ready(Err(Stop::Miss))
    }

    /// Runs the branches or the iterations of the current state, and leaves that with their result.
    fn fork(
        &mut self,
        _: Outer,
        _: &Handlers<'_, H, D>,
        _: &mut Thread<'_>,
    ) -> impl Future<Output = Result<(), Stop>> + Send {
        std::future::ready(Err(Stop::Miss))
    }
}

/// The scope of a Map's body.
pub trait Iteration<Outer: Copy>: Scope<Outer> {
    /// What the Map keeps of it.
    type Output: Send;

    fn set_index(&mut self, index: usize);

    fn output(&mut self, outer: Outer) -> Option<Self::Output>;

    fn output_as_json(output: &Self::Output, outer: Outer) -> Option<Value>;

    fn item_as_json(&self, outer: Outer) -> Option<Value>;
}

impl Step {
    /// A failed expression has an event of its own, which is the driver's to add.
    pub fn fail(failure: Failure) -> Option<Self> {
        (!matches!(failure.class(), Class::Evaluation(_))).then_some(Self::Fail(failure))
    }
}

impl Stop {
    #[cold]
    pub fn result(result: Value) -> Self {
        Self::Result(Box::new(Ok(result)))
    }
}

impl From<TaskError> for Stop {
    #[inline]
    fn from(error: TaskError) -> Self {
        Self::Failed(error.0)
    }
}

impl<T> Ended<T> {
    #[inline]
    pub fn typed(&mut self) -> Option<&mut T> {
        self.untyped.is_none().then_some(&mut self.typed)
    }

    /// A branch's output.
    pub fn output<Outer: Copy>(&self, outer: Outer) -> Value
    where
        T: Scope<Outer>,
    {
        (self.untyped.clone())
            .or_else(|| self.typed.data(outer, END))
            .unwrap_or_default()
    }
}

impl<T> Ended<Slot<Vec<T>>> {
    /// A Map's result.
    pub fn outputs<F: Iteration<Outer, Output = T>, Outer: Copy>(&self, outer: Outer) -> Value {
        let json = |output| F::output_as_json(output, outer).unwrap_or_default();
        let typed = || self.typed.get().into_iter().flatten().map(json).collect();
        self.untyped.clone().unwrap_or_else(typed)
    }
}
