//! An execution's handlers and data, with their types erased.
//!
//! This is the only part that is compiled for each workflow. The driver is compiled once, here.

use std::marker::PhantomData;
use std::pin::pin;
use std::sync::Arc;

use super::{Dispatch, invocation, provided};
use crate::TaskContext;
use crate::definition::Service;
use crate::execution::{Attempt, AttemptResult, Options};
use crate::sync::BoxFuture;

/// A workflow's handlers `H`, which `X` dispatches to with data `D`.
pub(crate) struct WorkflowInner<X, H, D> {
    pub handlers: H,
    pub options: Arc<Options>,
    pub spawnable: Option<Spawnable<X, H, D>>,
}

pub(crate) struct BoundHandlers<X, H, D> {
    pub inner: Arc<WorkflowInner<X, H, D>>,
    pub data: D,
}

/// Exists only for `'static` handlers, and converts them to a form that can be spawned.
pub struct Spawnable<X, H, D> {
    #[expect(clippy::type_complexity, reason = "it is named nowhere else")]
    erase: fn(Arc<BoundHandlers<X, H, D>>) -> Arc<dyn ErasedHandlers<'static>>,
    dispatch: PhantomData<fn() -> X>,
}

impl<X: Dispatch<H, D>, H: Send + Sync + 'static, D: Send + Sync + 'static> Spawnable<X, H, D> {
    pub const NEW: Self = Self {
        erase: |bound| bound,
        dispatch: PhantomData,
    };
}

pub(crate) trait ErasedHandlers<'h>: Send + Sync + 'h {
    fn call(self: Arc<Self>, attempt: Attempt) -> BoxFuture<'h, AttemptResult>;

    /// Goes straight to the workflow's own handlers.
    fn call_method(self: Arc<Self>, attempt: Attempt) -> BoxFuture<'h, AttemptResult>;

    fn to_static(self: Arc<Self>) -> Option<Arc<dyn ErasedHandlers<'static>>>;

    /// Equal for two of these, while both live, only if they have the same handlers and data.
    fn identity(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl<'h, X: Dispatch<H, D>, H: Send + Sync + 'h, D: Send + Sync + 'static> ErasedHandlers<'h>
    for BoundHandlers<X, H, D>
{
    fn call(self: Arc<Self>, attempt: Attempt) -> BoxFuture<'h, AttemptResult> {
        if provided::is_provided(&attempt) {
            return provided::serve(attempt);
        }
        if attempt.call.task.service == Service::LambdaInvokeWithType {
            return invocation::invoke(self, attempt);
        }
        self.call_method(attempt)
    }

    #[inline]
    fn call_method(self: Arc<Self>, mut attempt: Attempt) -> BoxFuture<'h, AttemptResult> {
        Box::pin(async move {
            let input = std::mem::take(&mut attempt.call.input);
            let work = pin!(X::call(
                &self.inner.handlers,
                input,
                TaskContext::new(&attempt, &self.data)
            ));
            attempt.supervise(work).await
        })
    }

    fn to_static(self: Arc<Self>) -> Option<Arc<dyn ErasedHandlers<'static>>> {
        let erase = self.inner.spawnable.as_ref()?.erase;
        Some(erase(self))
    }

    fn identity(&self) -> usize {
        // Data cannot be compared, so unless there is none, each execution's counts as its own.
        if size_of::<D>() == 0 {
            Arc::as_ptr(&self.inner).addr()
        } else {
            std::ptr::from_ref(self).addr()
        }
    }
}
