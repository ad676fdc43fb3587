//! An execution's handlers and data, with their types erased.
//!
//! This is the only part that is compiled for each workflow. The driver is compiled once, here.

use std::marker::PhantomData;
use std::pin::pin;
use std::sync::Arc;

use super::attempt::Reply;
use super::{Attempt, BoxFuture, Options};
use crate::TaskContext;
use crate::handler::Dispatch;

/// A workflow's handlers `H`, which `X` dispatches to with data `D`.
pub(crate) struct Shared<X, H, D> {
    pub handlers: H,
    pub options: Arc<Options>,
    pub detach: Option<Detach<X, H, D>>,
}

pub(crate) struct Session<X, H, D> {
    pub shared: Arc<Shared<X, H, D>>,
    pub data: D,
}

/// Proof that the handlers borrow nothing, so that their work can be spawned.
pub struct Detach<X, H, D> {
    #[expect(clippy::type_complexity, reason = "it is named nowhere else")]
    erase: fn(Arc<Session<X, H, D>>) -> Arc<dyn Handlers<'static>>,
    dispatch: PhantomData<fn() -> X>,
}

impl<X: Dispatch<H, D>, H: Send + Sync + 'static, D: Send + Sync + 'static> Detach<X, H, D> {
    pub const NEW: Self = Self {
        erase: |session| session,
        dispatch: PhantomData,
    };
}

pub(crate) trait Handlers<'h>: Send + Sync + 'h {
    fn call(self: Arc<Self>, attempt: Attempt) -> BoxFuture<'h, Reply>;

    fn detach(self: Arc<Self>) -> Option<Arc<dyn Handlers<'static>>>;
}

impl<'h, X: Dispatch<H, D>, H: Send + Sync + 'h, D: Send + Sync + 'static> Handlers<'h>
    for Session<X, H, D>
{
    fn call(self: Arc<Self>, mut attempt: Attempt) -> BoxFuture<'h, Reply> {
        Box::pin(async move {
            let input = std::mem::take(&mut attempt.call.input);
            let work = pin!(X::call(
                &self.shared.handlers,
                input,
                TaskContext::new(&attempt, &self.data)
            ));
            attempt.supervise(work).await
        })
    }

    fn detach(self: Arc<Self>) -> Option<Arc<dyn Handlers<'static>>> {
        let erase = self.shared.detach.as_ref()?.erase;
        Some(erase(self))
    }
}
