//! Runs the workflows that the build script compiled. Each line of input asks for one execution, and
//! a line of output says how it ended. It is told nothing of what is expected.

use std::pin::Pin;
use std::time::Duration;

use asl_aws::{Aws, WithAws};
use asl_runtime::{Handler, Machine, TaskContext, TaskError, Untyped, Value, Workflow};
use aws_smithy_http_client::Builder;
use serde_json::{Value as Json, json};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/workflows.rs"));
}

const PATIENCE: Duration = Duration::from_mins(3);

/// A module's name, and how to run it or why it did not compile.
type Compiled = (&'static str, Result<Run, &'static str>);
type Run = fn(&Aws, &Json) -> Result<Running, asl_runtime::BuildError>;
type Running = Pin<Box<dyn Future<Output = Result<Value, asl_runtime::ExecutionError>>>>;

struct NoHandler;

impl Handler for NoHandler {
    async fn call(&self, _: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let cause = format!("`{}` is not built in.", cx.resource());
        Err(TaskError::new("States.Runtime", cause))
    }
}

#[allow(dead_code, reason = "there may be no definitions")]
fn run<M: Machine<Input = Value, Output = Value, Data = ()>>(
    aws: &Aws,
    request: &Json,
) -> Result<Running, asl_runtime::BuildError> {
    let text = |value: &Json| value.as_str().expect("it is a string").to_owned();
    let mut builder = Workflow::<M, _>::builder(Untyped(NoHandler))
        .aws(aws)
        .region(text(&request["region"]))
        .account(text(&request["account"]));
    for (key, value) in request["settings"].as_object().into_iter().flatten() {
        builder = builder.set(key, text(value));
    }
    let input = text(&request["input"]).parse().expect("it is JSON");
    let workflow = builder.build()?;
    let execution = workflow.execution().name(text(&request["execution"]));
    Ok(Box::pin(execution.run(input)))
}

async fn answer(aws: &Aws, request: &Json) -> Json {
    let mut workflows = generated::WORKFLOWS.iter();
    let (_, compiled) = (workflows.find(|(name, _)| request["workflow"] == *name))
        .expect("the workflow was compiled");
    let running = match compiled.map(|run| run(aws, request)) {
        Ok(Ok(running)) => running,
        Ok(Err(error)) => return json!({ "status": "NOT_BUILT", "cause": error.to_string() }),
        Err(diagnostics) => return json!({ "status": "REJECTED", "cause": diagnostics }),
    };
    match tokio::time::timeout(PATIENCE, running).await {
        Ok(Ok(output)) => json!({ "status": "SUCCEEDED", "output": Json::from(output) }),
        Ok(Err(error)) => {
            let status = error.status().to_string();
            json!({ "status": status, "error": error.name(), "cause": error.cause() })
        }
        Err(_) => json!({ "status": "RUNNING" }),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let loader = aws_config::from_env().http_client(Builder::new().build_http());
    let aws = Aws::from(loader.load().await).poll_interval(Duration::from_millis(200));
    for line in std::io::stdin().lines() {
        println!("{}", answer(&aws, &serde_json::from_str(&line?)?).await);
    }
    Ok(())
}
