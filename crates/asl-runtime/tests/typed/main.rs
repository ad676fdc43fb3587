//! Modules that are `#[asl(typed)]`, and what `derive(Shape)` writes for them.

mod arguments;
mod cancel;
mod control;
mod derive;
mod leaving;
mod serde_types;
mod stepping;

/// Declares one workflow twice, as the modules `typed` and `untyped`, with the same handlers.
macro_rules! both {
    ([$($setting:tt)*] $definition:tt; { $($declaration:tt)* } impl $handlers:ident $methods:tt) => {
        asl_runtime::asl! { #[asl(typed, $($setting)*)] mod typed = $definition; $($declaration)* }
        asl_runtime::asl! { #[asl($($setting)*)] mod untyped = $definition; $($declaration)* }
        impl typed::Tasks for $handlers $methods
        impl untyped::Tasks for $handlers $methods
    };
}

/// Runs both modules, requires one result of them, and gives it with the states at which the typed
/// one left the typed code.
macro_rules! run_both {
    ($handlers:expr, $input:expr) => {{
        let workflow = typed::Workflow::new($handlers);
        let result = workflow.run($input).await;
        let expected = untyped::Workflow::new($handlers).run($input).await;
        assert_eq!(format!("{result:?}"), format!("{expected:?}"));
        (result, workflow.untyped_states())
    }};
}

/// The same, for a run that must stay in the typed code.
macro_rules! run_typed {
    ($handlers:expr, $input:expr) => {{
        let (result, left_at) = crate::run_both!($handlers, $input);
        assert!(left_at.is_empty(), "left the typed code at {left_at:?}");
        result
    }};
}

use {both, run_both, run_typed};

/// The idempotency key after the module's name, which differs between the two.
fn key<D>(cx: asl_runtime::TaskContext<'_, D>) -> String {
    cx.idempotency_key().replacen(cx.workflow_name(), "", 1)
}

type Cx<'a> = asl_runtime::TaskContext<'a>;
type Reply<T> = Result<T, asl_runtime::TaskError>;
