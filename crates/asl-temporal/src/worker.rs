//! Polling Temporal for workflow tasks and activities.
//!
//! This uses the core on which Temporal's SDKs are built. The Rust SDK takes the names of workflows
//! and activities from types, and would only put futures between the history and the decider.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use asl_durable::Error;
use asl_durable::engine::remote::{engine_error, heartbeat_period};
use temporalio_common::protos::coresdk::ActivityTaskCompletion;
use temporalio_common::protos::coresdk::activity_task::activity_task::Variant;
use temporalio_common::protos::coresdk::workflow_activation::WorkflowActivation;
use temporalio_common::protos::coresdk::workflow_completion::WorkflowActivationCompletion;
use temporalio_common::worker::WorkerTaskTypes;
use temporalio_sdk_core::{
    CoreRuntime, PollError, RuntimeOptions, Worker, WorkerConfig, WorkerValidationError,
    WorkerVersioningStrategy, init_worker,
};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::run::WorkflowRun;
use crate::service::Service;
use crate::settings::Settings;
use crate::{activity, retry, wire};

/// How many runs stay in memory. Another is replayed when it next has something to decide.
const CACHED_RUNS: usize = 1000;

pub async fn work(service: &Arc<Service>, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    let options = RuntimeOptions::builder().heartbeat_interval(None).build();
    let runtime =
        CoreRuntime::new_assume_tokio(options.map_err(engine_error)?).map_err(engine_error)?;
    let core = init_worker(
        &runtime,
        config(&service.settings)?,
        service.connection.clone(),
    );
    let core = ShutDownOnDrop(Arc::new(core.map_err(engine_error)?));
    let tries = |error: &WorkerValidationError| {
        let WorkerValidationError::NamespaceDescribeError { source, .. } = error;
        retry::until_answered(source)
    };
    tokio::pin!(shutdown);
    tokio::select! {
        biased;
        checked = asl_durable::engine::retry(|| core.0.validate(), tries) => checked.map_err(engine_error)?,
        () = &mut shutdown => return Ok(()),
    };
    let polling = async { tokio::try_join!(decide(&core.0, service), perform(&core.0, service)) };
    let stopping = async {
        shutdown.await;
        core.0.initiate_shutdown();
        std::future::pending().await
    };
    tokio::select! {
        result = polling => result?,
        never = stopping => never,
    };
    core.0.shutdown().await;
    Ok(())
}

/// Stops the core's pollers, however the work ends.
struct ShutDownOnDrop(Arc<Worker>);

impl Drop for ShutDownOnDrop {
    fn drop(&mut self) {
        self.0.initiate_shutdown();
    }
}

fn config(settings: &Settings) -> Result<WorkerConfig, Error> {
    let timeout = settings.worker.timeout();
    WorkerConfig::builder()
        .namespace(&settings.namespace)
        .task_queue(&settings.task_queue)
        .task_types(WorkerTaskTypes {
            enable_remote_activities: true,
            ..WorkerTaskTypes::workflow_only()
        })
        .versioning_strategy(WorkerVersioningStrategy::None {
            build_id: String::new(),
        })
        .max_cached_workflows(CACHED_RUNS)
        .max_outstanding_activities(settings.worker.max_tasks())
        .max_heartbeat_throttle_interval(heartbeat_period(timeout))
        .sticky_queue_schedule_to_start_timeout(timeout / 2)
        .graceful_shutdown_period(timeout)
        .build()
        .map_err(engine_error)
}

async fn decide(core: &Arc<Worker>, service: &Service) -> Result<(), Error> {
    let (mut runs, mut replies) = (HashMap::new(), JoinSet::new());
    while let Some(activation) = polled(core.poll_workflow_activation().await)? {
        let (core, reply) = (core.clone(), activate(&mut runs, activation, service));
        replies.spawn(async move {
            if let Err(error) = core.complete_workflow_activation(reply).await {
                tracing::warn!(%error, "could not complete a workflow task");
            }
        });
        while replies.try_join_next().is_some() {}
    }
    replies.join_all().await;
    Ok(())
}

fn activate(
    runs: &mut HashMap<String, WorkflowRun>,
    activation: WorkflowActivation,
    service: &Service,
) -> WorkflowActivationCompletion {
    let run_id = activation.run_id.clone();
    if activation.is_only_eviction() {
        runs.remove(&run_id);
        return WorkflowActivationCompletion::empty(run_id);
    }
    let run = runs.entry(run_id.clone()).or_default();
    // The core evicts a run whose task has failed, so nothing sees what a panic left behind.
    let activate = AssertUnwindSafe(|| run.activate(activation, &service.settings));
    match catch_unwind(activate).unwrap_or_else(|_| Err(engine_error("the worker panicked"))) {
        Ok(commands) => WorkflowActivationCompletion::from_cmds(run_id, commands),
        Err(error) => {
            tracing::warn!(run_id, %error, "left an execution to other workers");
            WorkflowActivationCompletion::fail(run_id, wire::retryable_failure(error), None)
        }
    }
}

async fn perform(core: &Arc<Worker>, service: &Arc<Service>) -> Result<(), Error> {
    let (mut cancellers, mut tasks) = (HashMap::new(), JoinSet::new());
    while let Some(task) = polled(core.poll_activity_task().await)? {
        let task_token = task.task_token;
        match task.variant {
            Some(Variant::Start(start)) => {
                let (sender, cancelled) = oneshot::channel();
                cancellers.insert(task_token.clone(), sender);
                let (core, service) = (core.clone(), service.clone());
                tasks.spawn(async move {
                    let result =
                        activity::perform(&core, &service, &task_token, start, cancelled).await;
                    let completion = ActivityTaskCompletion {
                        task_token: task_token.clone(),
                        result: Some(result),
                    };
                    if let Err(error) = core.complete_activity_task(completion).await {
                        tracing::warn!(%error, "could not complete an activity");
                    }
                    task_token
                });
            }
            Some(Variant::Cancel(cancel)) => {
                if let Some(canceller) = cancellers.remove(&task_token) {
                    _ = canceller.send(cancel.reason());
                }
            }
            None => {}
        }
        while let Some(Ok(finished)) = tasks.try_join_next() {
            cancellers.remove(&finished);
        }
    }
    tasks.join_all().await;
    Ok(())
}

/// `None` once the worker has shut down.
fn polled<T>(result: Result<T, PollError>) -> Result<Option<T>, Error> {
    match result {
        Err(PollError::ShutDown) => Ok(None),
        result => result.map(Some).map_err(engine_error),
    }
}
