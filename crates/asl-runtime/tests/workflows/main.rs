//! Compiled workflows, run as users run them.

mod api;
mod budget;
mod control;
mod data;
mod dialects;
mod jsonata;
mod limits;
mod scheduling;
mod shapes;
mod templates;
mod type_lints;
mod value;

use asl_runtime::{ExecutionError, Value};

/// Runs an inline definition that has no Tasks, on a JSON input.
macro_rules! run {
    ($definition:tt, $input:tt) => {{
        asl_runtime::asl! {
            #[asl(allow(warnings))]
            mod spec = $definition;
        }
        spec::Workflow::new(())
            .run(serde_json::json!($input).into())
            .await
    }};
}

/// The same in the `aws` dialect.
macro_rules! run_aws {
    ($definition:tt, $input:tt) => {{
        asl_runtime::asl! {
            #[asl(dialect = "aws", allow(warnings))]
            mod aws = $definition;
        }
        aws::Workflow::new(())
            .run(serde_json::json!($input).into())
            .await
    }};
}

use {run, run_aws};

#[track_caller]
fn error_name<T: std::fmt::Debug>(result: Result<T, ExecutionError>) -> String {
    result.unwrap_err().name().unwrap().to_owned()
}

fn value(json: &str) -> Value {
    json.parse().unwrap()
}
