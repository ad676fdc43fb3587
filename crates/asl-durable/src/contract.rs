//! What every durable engine offers, for code that is generic over its engine.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use asl_runtime::__private::engine::attach;
use asl_runtime::{Callbacks, ExecutionError, HandledBy, Value, Workflow};
use serde::de::DeserializeOwned;

use crate::engine::{BoxFuture, TokenSink, execution_id, to_output};
use crate::error::Error;
use crate::launch::Launch;
use crate::status::ExecutionStatus;

/// Starts and finds durable executions: in a SQLite `Store`, on Temporal or on Amazon SWF.
///
/// Each engine's own methods of the same names give its own handles, which can do more. Other
/// crates cannot implement this trait, so it can gain methods.
///
/// ```
/// use asl_durable::{Engine, Error, Launch};
/// use asl_runtime::Value;
///
/// asl_runtime::asl! {
///     mod echo = { "StartAt": "Done", "States": { "Done": { "Type": "Succeed" } } };
/// }
///
/// async fn greet(engine: &impl Engine, workflow: &echo::Workflow<()>) -> Result<Value, Error> {
///     let execution = engine.start(Launch::new(workflow, "first", "hello".into())).await?;
///     execution.result().await
/// }
/// # fn main() {}
/// ```
pub trait Engine: Sealed + Clone + fmt::Debug + Send + Sync + 'static {
    /// Starts an execution, which the engine has recorded when this returns.
    ///
    /// If its name is taken by one with the same input, data and context, this gives that one,
    /// running or not. If they differ, the error is [`Error::AlreadyExists`].
    fn start<O>(
        &self,
        launch: Launch<O>,
    ) -> impl Future<Output = Result<ExecutionHandle<O>, Error>> + Send;

    /// The execution of `workflow` with this name. If there is none, the handle's methods give
    /// [`Error::NotFound`].
    fn handle<M: HandledBy<H>, H>(
        &self,
        _workflow: &Workflow<M, H>,
        name: &str,
    ) -> ExecutionHandle<M::Output> {
        ExecutionHandle::from_arc(self.erased_handle(execution_id(M::definition().name, name)))
    }

    /// The execution with this [`id`](ExecutionHandle::id), whatever its workflow.
    fn handle_by_id(&self, id: impl Into<String>) -> ExecutionHandle<Value> {
        ExecutionHandle::from_arc(self.erased_handle(id.into()))
    }

    /// Answers the task tokens of this engine's executions, while a clone of the engine or a handle
    /// lives. The `Callbacks` of a served workflow do the same.
    fn callbacks(&self) -> Callbacks {
        let callbacks = Callbacks::new();
        attach(&callbacks, self.token_sink());
        callbacks
    }
}

/// What an engine supplies to [`Engine`]'s provided methods. Not a stable API.
pub trait Sealed {
    /// The engine's own handle for this id.
    fn erased_handle(&self, id: String) -> Arc<dyn ErasedHandle>;

    /// Where the answers to its tokens go.
    fn token_sink(&self) -> Weak<dyn TokenSink>;
}

/// An engine's own handle, behind an [`ExecutionHandle`]. Not a stable API.
pub trait ErasedHandle: Send + Sync {
    /// See [`ExecutionHandle::id`].
    fn id(&self) -> &str;

    /// See [`ExecutionHandle::result`].
    fn result(&self) -> BoxFuture<'_, Result<Value, Error>>;

    /// See [`ExecutionHandle::describe`].
    fn describe(&self) -> BoxFuture<'_, Result<ExecutionDescription, Error>>;

    /// See [`ExecutionHandle::stop`].
    fn stop(&self, error: String, cause: String) -> BoxFuture<'_, Result<(), Error>>;

    /// See [`ExecutionHandle::cancel`].
    fn cancel(&self, cause: String) -> BoxFuture<'_, Result<(), Error>>;
}

/// Names an execution on any [`Engine`]. `O` is the workflow's output.
///
/// Dropping it does not affect the execution.
pub struct ExecutionHandle<O> {
    erased: Arc<dyn ErasedHandle>,
    output: PhantomData<fn() -> O>,
}

/// What every [`Engine`] can tell of an execution.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExecutionDescription {
    /// The engine's key for it.
    pub id: String,
    /// The name of the workflow's module.
    pub workflow: String,
    /// Whether it is running, or else how it ended.
    pub status: ExecutionStatus,
    /// The top-level state in which it last waited, while it runs.
    pub state: Option<String>,
    /// When it ended.
    pub stopped: Option<SystemTime>,
    /// Its output or its error, once it has ended.
    pub result: Option<Result<Value, ExecutionError>>,
}

impl<O> ExecutionHandle<O> {
    #[doc(hidden)]
    pub fn from_arc(erased: Arc<dyn ErasedHandle>) -> Self {
        Self {
            erased,
            output: PhantomData,
        }
    }

    /// The engine's key for the execution, which [`Engine::handle_by_id`] takes.
    pub fn id(&self) -> &str {
        self.erased.id()
    }

    /// Waits for the execution to end. If it does not succeed, the error is [`Error::Execution`].
    /// After any other error it may still be running, and can be awaited again.
    pub async fn result(&self) -> Result<O, Error>
    where
        O: DeserializeOwned + 'static,
    {
        Ok(to_output(self.erased.result().await?)?)
    }

    /// How the execution stands.
    pub async fn describe(&self) -> Result<ExecutionDescription, Error> {
        self.erased.describe().await
    }

    /// Has the engine stop the execution, unless it has ended, with its handlers and the children
    /// that it waits for. Its error gets this name and cause. [`result`](Self::result) tells when
    /// it has stopped.
    pub async fn stop(
        &self,
        error: impl Into<String>,
        cause: impl Into<String>,
    ) -> Result<(), Error> {
        self.erased.stop(error.into(), cause.into()).await
    }

    /// Has the engine raise the error `Rust.Cancelled`, with this cause, in the states that are
    /// running. No retrier takes it and a catcher can, so the execution may go on to undo its work.
    /// Only the first cancel counts, and one of an execution that has ended does nothing.
    pub async fn cancel(&self, cause: impl Into<String>) -> Result<(), Error> {
        self.erased.cancel(cause.into()).await
    }
}

impl<O> Clone for ExecutionHandle<O> {
    fn clone(&self) -> Self {
        Self::from_arc(self.erased.clone())
    }
}

impl<O> fmt::Debug for ExecutionHandle<O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = formatter.debug_tuple("ExecutionHandle");
        tuple.field(&self.id()).finish()
    }
}

impl ExecutionDescription {
    #[doc(hidden)]
    pub fn new(
        id: String,
        workflow: String,
        state: Option<String>,
        stopped: Option<SystemTime>,
        result: Option<Result<Value, ExecutionError>>,
    ) -> Self {
        Self {
            id,
            workflow,
            status: ExecutionStatus::of(result.as_ref()),
            state,
            stopped,
            result,
        }
    }
}

/// Implements [`Engine`] through an engine's own methods. `$engine` is a tuple struct of an `Arc`
/// of its [`TokenSink`], and `$handle` has `erase`, which makes its output a `Value`.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_engine {
    ($engine:ident, $handle:ident) => {
        const _: () = {
            use ::std::sync::{Arc, Weak};

            use ::asl_runtime::Value;
            use $crate::engine::{BoxFuture, TokenSink};
            use $crate::{ErasedHandle, Error, ExecutionDescription, ExecutionHandle, Launch};

            impl $crate::Engine for $engine {
                async fn start<O>(&self, launch: Launch<O>) -> Result<ExecutionHandle<O>, Error> {
                    let handle = $engine::start(self, launch).await?;
                    Ok(ExecutionHandle::from_arc(Arc::new(handle.erase())))
                }
            }

            impl $crate::Sealed for $engine {
                fn erased_handle(&self, id: String) -> Arc<dyn ErasedHandle> {
                    Arc::new($engine::handle_by_id(self, id))
                }

                fn token_sink(&self) -> Weak<dyn TokenSink> {
                    Arc::downgrade(&self.0) as _
                }
            }

            impl ErasedHandle for $handle<Value> {
                fn id(&self) -> &str {
                    $handle::id(self)
                }

                fn result(&self) -> BoxFuture<'_, Result<Value, Error>> {
                    Box::pin($handle::result(self))
                }

                fn describe(&self) -> BoxFuture<'_, Result<ExecutionDescription, Error>> {
                    Box::pin(async {
                        let own = $handle::describe(self).await?;
                        Ok(ExecutionDescription::new(
                            own.id,
                            own.workflow,
                            own.state,
                            own.stopped,
                            own.result,
                        ))
                    })
                }

                fn stop(&self, error: String, cause: String) -> BoxFuture<'_, Result<(), Error>> {
                    Box::pin($handle::stop(self, error, cause))
                }

                fn cancel(&self, cause: String) -> BoxFuture<'_, Result<(), Error>> {
                    Box::pin($handle::cancel(self, cause))
                }
            }
        };
    };
}
