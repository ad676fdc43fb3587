//! `.sync`

use std::time::Duration;

use asl_durable::{Launch, Store};
use asl_runtime::{Untyped, Workflow};
use serde_json::json;
use tempfile::TempDir;

use crate::job_service::{Job, JobService, Phase, SERVICES, input, job, now};
use crate::server::{NoHandler, Reply, failure, run, until, workflow};

type Jobs = Workflow<job::Machine, Untyped<NoHandler>>;

async fn open(folder: &TempDir, workflow: &Jobs) -> Store {
    let builder = Store::builder(folder.path().join("db")).serve(workflow);
    builder.open().await.unwrap()
}

/// Runs a test for each service, side by side.
pub async fn for_each_service<F>(test: impl Fn(&'static str) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let tests: tokio::task::JoinSet<()> = SERVICES.into_iter().map(test).collect();
    tests.join_all().await;
}

#[tokio::test]
async fn the_result_is_the_job_once_it_has_succeeded() {
    for_each_service(async |name| {
        let service = JobService::start(Phase::Running).await;
        let execution = workflow::<job::Machine>(&service.server.aws()).spawn(input(name));
        service.polled().await;
        assert!(!execution.is_finished());
        service.state().jobs[0].phase = Phase::Succeeded;
        let result = execution.await.unwrap();
        let (found, wanted) = match name {
            "athena" => (&result["QueryExecution"]["Status"]["State"], "SUCCEEDED"),
            "batch" => (&result["Status"], "SUCCEEDED"),
            "codebuild" => (&result["Build"]["BuildStatus"], "SUCCEEDED"),
            "ecs" => (&result["StartedBy"], "AWS Step Functions"),
            _ => (&result["Arguments"]["--own"], "1"),
        };
        assert_eq!(*found, wanted, "{result}");
        assert_eq!(result.get("SdkHttpMetadata").is_some(), name == "codebuild");
        assert_eq!(service.phases(), [Phase::Succeeded]);
    })
    .await;
}

#[tokio::test]
async fn each_retry_and_each_redrive_starts_a_new_job() {
    for_each_service(async |name| {
        let (service, folder) = (
            JobService::start(Phase::Failed).await,
            TempDir::new().unwrap(),
        );
        let workflow = workflow(&service.server.aws());
        let store = open(&folder, &workflow).await;
        let execution = store
            .start(Launch::new(&workflow, "a", input(name)))
            .await
            .unwrap();
        let Err(asl_durable::Error::Execution(error)) = execution.result().await else {
            panic!("the execution did not fail");
        };
        assert_eq!(error.name(), Some("States.TaskFailed"));
        assert!(error.cause().unwrap().contains(r#""3""#), "{error}");
        // Two attempts of the Task in each of two of the Parallel.
        assert_eq!(service.phases(), [Phase::Failed; 4], "{name}");

        service.state().first_phase = Phase::Succeeded;
        execution.redrive().await.unwrap();
        execution.result().await.unwrap();
        assert_eq!(service.phases().len(), 5, "{name}");
    })
    .await;
}

#[tokio::test]
async fn embedded_executions_of_one_name_have_their_own_jobs() {
    let service = JobService::start(Phase::Succeeded).await;
    let workflow = workflow::<job::Machine>(&service.server.aws());
    for _ in 0..2 {
        workflow
            .execution()
            .name("a")
            .run(input("ecs"))
            .await
            .unwrap();
    }
    assert_eq!(service.phases().len(), 2);
}

#[tokio::test]
async fn two_stores_have_their_own_jobs_for_one_name() {
    let service = JobService::start(Phase::Succeeded).await;
    let workflow = workflow(&service.server.aws());
    for folder in [(); 2].map(|()| TempDir::new().unwrap()) {
        let store = open(&folder, &workflow).await;
        let execution = store
            .start(Launch::new(&workflow, "a", input("glue")))
            .await;
        execution.unwrap().result().await.unwrap();
        store.shutdown(Duration::ZERO).await;
    }
    assert_eq!(service.phases().len(), 2);
}

#[tokio::test]
async fn glue_may_not_know_a_new_job_yet() {
    let service = JobService::start(Phase::Succeeded).await;
    service.state().faults = vec![Reply::error(400, "EntityNotFoundException")];
    let aws = service.server.aws();
    run::<job::Machine>(&aws, input("glue").into())
        .await
        .unwrap();
    assert_eq!(service.phases(), [Phase::Succeeded]);
}

#[tokio::test]
async fn a_stop_stops_the_job() {
    for_each_service(async |name| {
        let (service, folder) = (
            JobService::start(Phase::Running).await,
            TempDir::new().unwrap(),
        );
        let aws = service.server.aws();
        let workflow = workflow(&aws);
        let embedded = workflow.spawn(input(name));
        service.polled().await;
        embedded.stop("Stop", "");
        embedded.await.unwrap_err();
        until("the job is stopped", || {
            service.phases() == [Phase::Stopped]
        })
        .await;

        let store = open(&folder, &workflow).await;
        let durable = store
            .start(Launch::new(&workflow, "a", input(name)))
            .await
            .unwrap();
        until("a second job runs", || service.phases().len() == 2).await;
        durable.stop("Stop", "").await.unwrap();
        store.shutdown(Duration::ZERO).await;
        aws.flush().await;
        assert_eq!(service.phases(), [Phase::Stopped; 2], "{name}");
    })
    .await;
}

#[tokio::test]
async fn a_timeout_stops_the_job() {
    let (service, folder) = (
        JobService::start(Phase::Running).await,
        TempDir::new().unwrap(),
    );
    let (aws, hasty) = (
        service.server.aws(),
        json!({"service": "ecs", "timeout": 1}),
    );
    assert_eq!(
        failure::<job::Machine>(&aws, hasty.clone()).await.0,
        "States.Timeout"
    );
    aws.flush().await;
    assert_eq!(service.phases(), [Phase::Stopped]);

    let workflow = workflow(&aws);
    let store = open(&folder, &workflow).await;
    let execution = store.start(Launch::new(&workflow, "a", hasty.into())).await;
    execution.unwrap().result().await.unwrap_err();
    aws.flush().await;
    assert_eq!(service.phases(), [Phase::Stopped; 2]);
}

#[tokio::test]
async fn a_job_whose_start_is_under_way_is_stopped_too() {
    let service = JobService::start(Phase::Running).await;
    service.state().holds_starts = true;
    let (aws, started) = (service.server.aws(), || !service.phases().is_empty());
    let workflow = workflow::<job::Machine>(&aws);
    tokio::select! {
        result = workflow.run(input("batch")) => panic!("it ended with {result:?}"),
        () = until("the job is started", started) => {}
    }
    service.state().holds_starts = false;
    aws.flush().await;
    assert_eq!(service.phases(), [Phase::Stopped]);
}

#[tokio::test]
async fn a_shutdown_leaves_the_job_to_the_next_process() {
    for_each_service(async |name| {
        let (service, folder) = (
            JobService::start(Phase::Running).await,
            TempDir::new().unwrap(),
        );
        let aws = service.server.aws();
        let workflow = workflow(&aws);
        let store = open(&folder, &workflow).await;
        store
            .start(Launch::new(&workflow, "a", input(name)))
            .await
            .unwrap();
        service.polled().await;
        store.shutdown(Duration::ZERO).await;
        aws.flush().await;
        assert_eq!(service.phases(), [Phase::Running], "{name}");

        // Other programs' jobs push this one off the first pages of the list.
        service
            .state()
            .jobs
            .extend((0..5).map(|_| other_job(now())));
        service.state().jobs[0].phase = Phase::Succeeded;
        let store = open(&folder, &workflow).await;
        store.handle(&workflow, "a").result().await.unwrap();
        assert_eq!(service.phases().len(), 6, "{name}");
    })
    .await;
}

fn other_job(created: u64) -> Job {
    Job {
        start: json!({}),
        phase: Phase::Failed,
        created,
    }
}

#[tokio::test]
async fn only_a_repeated_attempt_searches_for_its_job_and_ends_at_older_ones() {
    for name in ["batch", "codebuild", "glue"] {
        let (service, folder) = (
            JobService::start(Phase::Running).await,
            TempDir::new().unwrap(),
        );
        let workflow = workflow(&service.server.aws());
        let store = open(&folder, &workflow).await;
        let launch = Launch::new(&workflow, "a", input(name));
        store.start(launch).await.unwrap();
        service.polled().await;
        store.shutdown(Duration::ZERO).await;
        assert_eq!(service.state().pages, 0, "{name} searched at first");

        // To the next process it looks as if the start had never arrived.
        service.state().jobs = (0..50).map(|_| other_job(now() - 3600)).collect();
        service.state().first_phase = Phase::Succeeded;
        let store = open(&folder, &workflow).await;
        store.handle(&workflow, "a").result().await.unwrap();
        assert_eq!(service.state().pages, 1, "{name}");
        assert_eq!(service.phases().len(), 51, "{name}");
    }
}

#[tokio::test]
async fn polling_outlasts_throttling_outages_and_a_job_that_is_not_known_yet() {
    let service = JobService::start(Phase::Succeeded).await;
    service.state().faults = vec![
        Reply::error(400, "ThrottlingException"),
        Reply::new(503, ""),
        Reply::json(&json!({"failures": [{"reason": "MISSING"}]})),
    ];
    run::<job::Machine>(&service.server.aws(), input("ecs").into())
        .await
        .unwrap();
    assert_eq!(service.state().polls, 4);
    assert_eq!(service.phases(), [Phase::Succeeded]);
}

#[tokio::test]
async fn a_job_that_cannot_be_watched_is_stopped() {
    let service = JobService::start(Phase::Running).await;
    service.state().faults = (0..4)
        .map(|_| Reply::error(400, "AccessDeniedException"))
        .collect();
    let aws = service.server.aws();
    let (name, _) = failure::<job::Machine>(&aws, input("ecs").into()).await;
    assert_eq!(name, "ECS.AccessDeniedException");
    aws.flush().await;
    assert!(service.phases().iter().all(|&it| it == Phase::Stopped));
}
