//! Polls, throttling and heartbeats, on scripted replies.

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{doubler, hanging, new, old};
use asl_swf::Launch;
use serde_json::json;

use crate::script::Script;
use crate::story::{Story, builder, tell};
use crate::{value, working};

#[tokio::test]
async fn throttled_calls_are_repeated() {
    let workflow = doubler::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"n": 4}"#));
    tell(builder().serve(&workflow), launch, async |mut story, _| {
        for operation in [
            "PollForDecisionTask",
            "PollForActivityTask",
            "RespondActivityTaskCompleted",
        ] {
            story.script.fault(operation, 400, "ThrottlingException");
            story.script.fault(operation, 503, "ServiceUnavailable");
        }
        story.decide().await;
        story.accept();
        story.perform(&story.last()).await;
        for _ in 0..2 {
            story.script.request("RespondActivityTaskCompleted").await;
        }
        story
            .script
            .fault("RespondDecisionTaskCompleted", 400, "ThrottlingException");
        assert_eq!(story.output().await, "8");
        let repeated = story.script.request("RespondDecisionTaskCompleted").await;
        assert_eq!(
            repeated["decisions"][0]["decisionType"],
            "CompleteWorkflowExecution"
        );
    })
    .await;
}

#[tokio::test]
async fn a_refused_poll_stops_the_worker() {
    let script = Script::default();
    script.fault("RegisterDomain", 400, "DomainAlreadyExistsFault");
    script.fault("PollForActivityTask", 400, "OperationNotPermittedFault");
    let error = script
        .connect(builder())
        .await
        .perform(std::future::pending())
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("OperationNotPermittedFault"),
        "{error}"
    );
}

#[tokio::test]
async fn a_cancelled_or_orphaned_handler_is_dropped() {
    let probe = Probe::default();
    let workflow = hanging::Workflow::with_handler(probe.clone());
    tell(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut story, _| {
            story.decide().await;
            story.script.reply(
                "RecordActivityTaskHeartbeat",
                json!({ "cancelRequested": true }),
            );
            story.hand_out(&story.last());
            story.script.request("RespondActivityTaskCanceled").await;
            assert_eq!(probe.notes("dropped").len(), 1);

            story
                .script
                .fault("RecordActivityTaskHeartbeat", 400, "UnknownResourceFault");
            story.hand_out(&story.last());
            probe.note("dropped", 2).await;
        },
    )
    .await;
}

#[tokio::test]
async fn another_definition_leaves_the_execution_untouched() {
    let old = old::versioned::Workflow::with_handler(Probe::default());
    let new = new::versioned::Workflow::new(());
    let script = Script::default();
    let both = script.connect(builder().serve(&old).serve(&new)).await;
    both.start(Launch::new(&old, "a", value("{}")))
        .await
        .unwrap();
    let mut story = Story::new(&script, script.request("StartWorkflowExecution").await);

    story.offer();
    let polled_again = async {
        for _ in 0..2 {
            script.request("PollForDecisionTask").await;
        }
    };
    // A worker that shuts down finishes what it has taken.
    script
        .connect(builder().serve(&new))
        .await
        .decide(polled_again)
        .await
        .unwrap();
    assert!(!script.has_request("RespondDecisionTaskCompleted"));
    assert!(
        working(&both, story.decide())
            .await
            .contains(&"ScheduleActivityTask".to_owned())
    );
}
