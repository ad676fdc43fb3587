//! Polls, throttling and heartbeats, on scripted replies.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::{doubler, hanging, job, new, old};
use asl_swf::Launch;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, future};
use aws_sdk_swf::Client;
use aws_sdk_swf::config::{Credentials, IdentityCache};
use serde_json::json;
use tokio::time::timeout;

use crate::script::Script;
use crate::scripted_run::{ScriptedRun, builder, with_run};
use crate::{value, working};

#[tokio::test]
async fn throttled_calls_are_repeated() {
    let workflow = doubler::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"n": 4}"#));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        for operation in [
            "PollForDecisionTask",
            "PollForActivityTask",
            "RespondActivityTaskCompleted",
        ] {
            run.script.fault(operation, 400, "ThrottlingException");
            run.script.fault(operation, 503, "ServiceUnavailable");
        }
        run.decide().await;
        run.accept();
        run.perform(&run.last()).await;
        for _ in 0..2 {
            run.script.request("RespondActivityTaskCompleted").await;
        }
        run.script
            .fault("RespondDecisionTaskCompleted", 400, "ThrottlingException");
        assert_eq!(run.output().await, "8");
        let repeated = run.script.request("RespondDecisionTaskCompleted").await;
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
    with_run(
        builder().serve(&workflow),
        Launch::new(&workflow, "a", value("{}")),
        async |mut run, _| {
            run.decide().await;
            run.script.reply(
                "RecordActivityTaskHeartbeat",
                json!({ "cancelRequested": true }),
            );
            run.hand_out(&run.last());
            run.script.request("RespondActivityTaskCanceled").await;
            assert_eq!(probe.notes("dropped").len(), 1);

            run.script
                .fault("RecordActivityTaskHeartbeat", 400, "UnknownResourceFault");
            run.hand_out(&run.last());
            probe.note("dropped", 2).await;
        },
    )
    .await;
}

#[tokio::test]
async fn a_job_is_found_after_a_lost_task_and_stopped_after_a_cancelled_one() {
    let probe = Probe::default();
    let workflow = job::Workflow::with_handler(probe.clone());
    let launch = Launch::new(&workflow, "a", value("{}"));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        run.decide().await;
        let lost = json!({ "scheduledEventId": run.accept(), "timeoutType": "HEARTBEAT" });
        let first = run.last();
        run.add("ActivityTaskTimedOut", lost);
        assert_eq!(run.decide().await, ["ScheduleActivityTask"]);
        for activity in [first, run.last()] {
            let cancel = json!({ "cancelRequested": true });
            run.script.reply("RecordActivityTaskHeartbeat", cancel);
            run.hand_out(&activity);
            run.script.request("RespondActivityTaskCanceled").await;
        }
        assert_eq!(probe.notes("job"), ["new", "stopped", "found", "stopped"]);
    })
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
    let mut run = ScriptedRun::new(&script, script.request("StartWorkflowExecution").await);

    run.offer();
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
    assert_eq!(script.count("RespondDecisionTaskCompleted"), 0);
    // A poll of the worker that has gone may still be open on that script.
    run.script = Script::default();
    let both = run.script.connect(builder().serve(&old).serve(&new)).await;
    assert!(
        working(&both, run.decide())
            .await
            .contains(&"ScheduleActivityTask".to_owned())
    );
}

#[tokio::test]
async fn a_worker_outlasts_every_fault_of_a_poll_that_may_pass() {
    for (status, code) in [
        (400, "LimitExceededFault"),
        (400, "ExpiredTokenException"),
        (400, "InvalidSignatureException"),
        (400, "UnrecognizedClientException"),
        (408, "RequestTimeout"),
    ] {
        let script = Script::default();
        let swf = script.connect(builder()).await;
        let polls = ["PollForDecisionTask", "PollForActivityTask"];
        for poll in polls {
            script.fault(poll, status, code);
        }
        working(&swf, async {
            for poll in polls.repeat(2) {
                script.request(poll).await;
            }
        })
        .await;
    }
}

/// Fails once each time that it is set.
#[derive(Clone, Debug, Default)]
struct FlakyCredentials(Arc<AtomicBool>);

impl ProvideCredentials for FlakyCredentials {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::ready(if self.0.swap(false, Ordering::Relaxed) {
            Err(CredentialsError::provider_error("the refresh failed"))
        } else {
            Ok(Credentials::new("test", "test", None, None, "dummy"))
        })
    }
}

#[tokio::test]
async fn a_worker_outlasts_a_failed_refresh_of_its_credentials() {
    let (script, credentials) = (Script::default(), FlakyCredentials::default());
    let config = (script.client().await.config().to_builder())
        .identity_cache(IdentityCache::no_cache())
        .credentials_provider(credentials.clone());
    let client = Client::from_conf(config.build());
    let swf = builder().connect(&client).await.unwrap();
    credentials.0.store(true, Ordering::Relaxed);
    working(&swf, async {
        script.request("PollForDecisionTask").await;
        script.request("PollForActivityTask").await;
    })
    .await;
    assert!(!credentials.0.load(Ordering::Relaxed));
}

/// Well short of the 70 seconds that a poll may take.
const SHORT_CALL: Duration = Duration::from_secs(50);

#[tokio::test]
async fn a_heartbeat_that_hangs_does_not_hold_up_the_next() {
    let workflow = hanging::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value("{}"));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        run.decide().await;
        // One after another, these would take longer than the test waits.
        for _ in 0..12 {
            run.script.hang("RecordActivityTaskHeartbeat");
        }
        let cancel = json!({ "cancelRequested": true });
        run.script.reply("RecordActivityTaskHeartbeat", cancel);
        run.hand_out(&run.last());
        let cancelled = run.script.request("RespondActivityTaskCanceled");
        timeout(SHORT_CALL, cancelled).await.unwrap();
    })
    .await;
}

#[tokio::test]
async fn a_reply_that_hangs_is_sent_again() {
    let workflow = doubler::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"n": 4}"#));
    with_run(builder().serve(&workflow), launch, async |mut run, _| {
        let replies = [
            "RespondDecisionTaskCompleted",
            "RespondActivityTaskCompleted",
        ];
        for reply in replies {
            run.script.hang(reply);
        }
        run.decide().await;
        run.outcome(&run.last()).await;
        for reply in replies {
            timeout(SHORT_CALL, run.script.request(reply))
                .await
                .unwrap();
        }
    })
    .await;
}
