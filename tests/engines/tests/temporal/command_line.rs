//! The stock `temporal` command as the client.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{doubler, hanging, payment};
use asl_runtime::Status;

use crate::{builder, cli, failure, json, working};

#[tokio::test]
async fn it_starts_a_workflow_and_reads_the_result() {
    let doubler = doubler::Workflow::with_handler(Probe::default());
    let payment = payment::Workflow::with_handler(Probe::default());
    working(builder("cli").serve(&doubler).serve(&payment), async |temporal| {
        cli(r#"workflow start --task-queue cli --type doubler --workflow-id typed --input {"n":21}"#).await;
        assert_eq!(cli("workflow result --workflow-id typed").await["result"], json("42"));
        assert_eq!(temporal.handle_by_id("typed").result().await.unwrap(), json("42"));

        let declined = cli("workflow execute --task-queue cli --type payment").await;
        let error = &declined["closeEvent"]["workflowExecutionFailedEventAttributes"]["failure"]["applicationFailureInfo"]["type"];
        assert_eq!(error.as_str(), Some("Declined"), "{declined}");

        for (id, inputs) in [("two", "--input 1 --input 2"), ("three", "--input 1 --input 2 --input 3")] {
            cli(&format!("workflow start --task-queue cli --type doubler --workflow-id {id} {inputs}")).await;
            assert_eq!(failure(&temporal.handle_by_id(id)).await.name(), Some("Rust.InvalidInput"));
        }
    })
    .await;
}

#[tokio::test]
async fn it_cancels_and_terminates() {
    let probe = Probe::default();
    let workflow = hanging::Workflow::with_handler(probe.clone());
    working(builder("cli-ends").serve(&workflow), async |temporal| {
        for (count, verb) in [(1, "cancel"), (2, "terminate")] {
            cli(&format!(
                "workflow start --task-queue cli-ends --type hanging --workflow-id {verb}"
            ))
            .await;
            assert_eq!(probe.note("hanging", count).await, verb);
            cli(&format!(
                "workflow signal --workflow-id {verb} --name asl-completion --input 7"
            ))
            .await;
            cli(&format!("workflow {verb} --workflow-id {verb}")).await;
            assert_eq!(
                failure(&temporal.handle_by_id(verb)).await.status(),
                Status::Aborted
            );
            probe.note("dropped", count).await;
        }
    })
    .await;
}
