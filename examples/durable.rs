//! A countdown that outlives its process. Interrupt it with Ctrl-C, and run it again.
//!
//! It keeps its execution in `countdown.db`, or in the file given as its argument.

use std::time::Duration;

use asl_durable::{Launch, Store};
use asl_runtime::{TaskContext, TaskError, asl};

asl! {
    mod countdown = {
        "StartAt": "Announce",
        "States": {
            "Announce": { "Type": "Task", "Resource": "announce", "Next": "Pause" },
            "Pause": { "Type": "Wait", "Seconds": 1, "Next": "More?" },
            "More?": {
                "Type": "Choice",
                "Choices": [{ "Variable": "$", "NumericGreaterThan": 0, "Next": "Announce" }],
                "Default": "Done"
            },
            "Done": { "Type": "Pass", "Result": "Lift-off!", "End": true }
        }
    };
    type Input = u32;
    type Output = String;
    fn announce(u32) -> u32;
}

struct Announcer;

impl countdown::Tasks for Announcer {
    async fn announce(&self, number: u32, _: TaskContext<'_>) -> Result<u32, TaskError> {
        println!("{number}");
        Ok(number - 1)
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args().nth(1).unwrap_or("countdown.db".into());
    let workflow = countdown::Workflow::new(Announcer);
    let store = Store::builder(&file).serve(&workflow).open().await?;

    // If an execution has this name already, this finds it.
    let execution = store.start(Launch::new(&workflow, "launch", 10)).await?;
    tokio::select! {
        output = execution.result() => println!("{} Delete {file} to start over.", output?),
        _ = tokio::signal::ctrl_c() => println!("\nInterrupted. Run it again to carry on."),
    }
    store.shutdown(Duration::from_secs(5)).await;
    Ok(())
}
