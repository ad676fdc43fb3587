//! Runs cases on the moto server at `AWS_ENDPOINT_URL`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use asl_swf::aws_sdk_swf::config::interceptors::{
    BeforeSerializationInterceptorContextRef, FinalizerInterceptorContextRef,
};
use asl_swf::aws_sdk_swf::config::{ConfigBag, Credentials, Intercept, Region, RuntimeComponents};
use asl_swf::aws_sdk_swf::error::BoxError;
use asl_swf::aws_sdk_swf::operation::poll_for_decision_task::PollForDecisionTaskOutput;
use asl_swf::aws_sdk_swf::operation::respond_decision_task_completed::RespondDecisionTaskCompletedInput;
use asl_swf::aws_sdk_swf::{Client, Config};
use asl_swf::object_store::memory::InMemory;
use asl_swf::{Builder, Error, Swf};
use tokio::sync::{Semaphore, watch};

use crate::case::Result;
use crate::real_time::{Reports, Round, Unsupported};

/// What a request costs moto grows with the square of a domain's size, so each round has its own.
pub const RUNS_PER_ROUND: usize = 16;
static ROUNDS: Semaphore = Semaphore::const_new(8);

const MOTO_LACKS: [&str; 6] = [
    "ContinueAsNewWorkflowExecution",
    "RequestCancelActivityTask",
    "RequestCancelExternalWorkflowExecution",
    "ScheduleLambdaFunction",
    "SignalExternalWorkflowExecution",
    "StartChildWorkflowExecution",
];

/// Holds back the replies that moto would answer with HTTP 500.
#[derive(Clone, Debug, Default)]
struct Gaps {
    /// Workflow ids, by the tokens of their decision tasks.
    executions: Arc<Mutex<HashMap<String, String>>>,
    /// The decision that each execution needed, by workflow id.
    needs: watch::Sender<HashMap<String, &'static str>>,
}

pub async fn serve(round: &Round<'_>) -> Result<Reports> {
    let _place = ROUNDS.acquire().await?;
    let gaps = Gaps::default();
    let config = Config::builder()
        .endpoint_url(std::env::var("AWS_ENDPOINT_URL")?)
        .region(Region::new("us-east-1"))
        .credentials_provider(Credentials::new("test", "test", None, None, "dummy"))
        .http_client(aws_smithy_http_client::Builder::new().build_http())
        .interceptor(gaps.clone());
    let swf = round
        .workflows()
        .fold(Swf::builder(&round.queue, "cases"), Builder::serve_erased)
        .observer(round.histories.clone())
        .payloads(InMemory::new())
        // moto has no lock, and can give one task to two polls.
        .pollers(1)
        .connect(&Client::from_conf(config.build()))
        .await?;
    let mut reports = Ok(Vec::new());
    let execute = async |launch| {
        let execution = swf.start(launch).await?;
        tokio::select! {
            result = execution.result() => result,
            gap = gaps.met_by(execution.id()) => Err(Error::Engine(Arc::new(gap))),
        }
    };
    swf.work(async { reports = round.run(execute).await })
        .await?;
    reports
}

impl Gaps {
    async fn met_by(&self, execution: &str) -> Unsupported {
        let mut needs = self.needs.subscribe();
        let needs = needs
            .wait_for(|needs| needs.contains_key(execution))
            .await
            .unwrap();
        Unsupported(format!("moto lacks the decision {}", needs[execution]))
    }
}

impl Intercept for Gaps {
    fn name(&self) -> &'static str {
        "Gaps"
    }

    fn read_before_execution(
        &self,
        context: &BeforeSerializationInterceptorContextRef<'_>,
        _: &mut ConfigBag,
    ) -> std::result::Result<(), BoxError> {
        let Some(reply) = context
            .input()
            .downcast_ref::<RespondDecisionTaskCompletedInput>()
        else {
            return Ok(());
        };
        let execution = self
            .executions
            .lock()
            .unwrap()
            .remove(reply.task_token().unwrap_or_default());
        let is_needed = |kind: &&str| {
            reply
                .decisions()
                .iter()
                .any(|decision| decision.decision_type.as_str() == *kind)
        };
        let Some(kind) = MOTO_LACKS.into_iter().find(is_needed) else {
            return Ok(());
        };
        self.needs
            .send_modify(|needs| needs.extend(execution.map(|id| (id, kind))));
        Err(kind.into())
    }

    fn read_after_execution(
        &self,
        context: &FinalizerInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> std::result::Result<(), BoxError> {
        if let Some(Ok(output)) = context.output_or_error()
            && let Some(task) = output.downcast_ref::<PollForDecisionTaskOutput>()
            && let Some(run) = task.workflow_execution()
        {
            self.executions
                .lock()
                .unwrap()
                .insert(task.task_token.clone(), run.workflow_id.clone());
        }
        Ok(())
    }
}
