//! Runs one definition by macro and by build script. `tests/check-packages` writes the manifest.

use asl_runtime::{asl, ExecutionError, TaskContext, TaskError, Value};

asl! {
    mod typed = "workflows/greet.asl.yaml";
    fn shout(String) -> String;
}

asl_runtime::include_asl!("greet");

struct Voice;

impl typed::Tasks for Voice {
    async fn shout(&self, text: String, _: TaskContext<'_>) -> Result<String, TaskError> {
        Ok(text.to_uppercase())
    }
}

impl greet::Tasks for Voice {
    async fn shout(&self, text: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        Ok(vec![text].into())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), ExecutionError> {
    let input = r#"{"name": "world"}"#;
    println!("{}", typed::Workflow::new(Voice).run_json(input).await?);
    println!("{}", greet::Workflow::new(Voice).run_json(input).await?);
    Ok(())
}
