//! Starting an execution once. SWF refuses a workflow id only while it is open.

use asl_durable::Error;
use asl_durable::engine::{Backoff, Record};
use aws_sdk_swf::types::{ChildPolicy, WorkflowExecution};

use crate::retry::{Retries, call};
use crate::service::Service;
use crate::{lookup, wire};

/// Also succeeds if the execution exists, and has the same input, data and context. `name_check`
/// counts only if it does not, since an earlier release may have started it under any name.
pub async fn start(
    service: &Service,
    record: &Record,
    name_check: Result<(), Error>,
) -> Result<WorkflowExecution, Error> {
    let (settings, id) = (&service.settings, wire::name(&record.id));
    let tag = wire::start_tag(record);
    let input = settings
        .payloads
        .send("The execution's input", record)
        .await?;
    let request = (service.client.start_workflow_execution())
        .domain(&settings.domain)
        .workflow_id(&id)
        .workflow_type(wire::workflow_type(&record.pin.machine.name))
        .task_list(wire::task_list(&settings.task_list))
        .input(input)
        .execution_start_to_close_timeout(wire::YEAR_SECONDS.to_string())
        .task_start_to_close_timeout(settings.timeout_seconds())
        .child_policy(ChildPolicy::RequestCancel)
        .set_lambda_role(settings.lambda_role.clone())
        .tag_list(&tag);
    let mut backoff = Backoff::default();
    loop {
        // This comes before each try, since one whose reply was lost may have run to its end.
        if let Some(existing) = lookup::find(service, &id, Retries::Limited).await? {
            let is_same = existing.tag_list().contains(&tag);
            return (existing.execution.filter(|_| is_same)).ok_or(Error::AlreadyExists(id));
        }
        name_check.clone()?;
        let error = match call(Retries::Throttling, || request.clone().send()).await {
            Ok(started) => return Ok(wire::execution(&id, &started.run_id.unwrap_or_default())),
            Err(error) if error.has_code("WorkflowExecutionAlreadyStartedFault") => {
                Error::AlreadyExists(id.clone())
            }
            Err(error) if error.is_transient() => error.into(),
            Err(error) => return Err(error.into()),
        };
        if !backoff.pause(Backoff::BRIEFLY).await {
            return Err(error);
        }
    }
}
