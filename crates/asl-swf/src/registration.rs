//! Registering the domain, and a type for each workflow and handler.

use std::collections::BTreeSet;

use asl_durable::Error;

use crate::retry::{CallError, Retries, call};
use crate::service::Service;
use crate::wire;

const RETENTION_DAYS: &str = "30";

pub async fn register(service: &Service) -> Result<(), Error> {
    let (client, settings) = (&service.client, &service.settings);
    let (domain, registry) = (&settings.domain, &settings.worker.registry);
    let request = client.register_domain().name(domain);
    let request = request.workflow_execution_retention_period_in_days(RETENTION_DAYS);
    ignore_harmless(call(Retries::Limited, || request.clone().send()).await)?;
    let workflows = registry.served().map(|served| served.definition.name);
    for workflow in workflows.collect::<BTreeSet<_>>() {
        let request = client.register_workflow_type().domain(domain);
        let request = request
            .name(wire::name(workflow))
            .version(wire::TYPE_VERSION);
        ignore_harmless(call(Retries::Limited, || request.clone().send()).await)?;
    }
    for handler in registry.handlers() {
        let request = client.register_activity_type().domain(domain);
        let request = request
            .name(wire::name(handler))
            .version(wire::TYPE_VERSION);
        ignore_harmless(call(Retries::Limited, || request.clone().send()).await)?;
    }
    Ok(())
}

/// A worker that may not register can still use what an administrator has registered.
fn ignore_harmless<T>(result: Result<T, CallError>) -> Result<(), CallError> {
    let harmless = [
        "DomainAlreadyExistsFault",
        "TypeAlreadyExistsFault",
        "OperationNotPermittedFault",
        "AccessDeniedException",
    ];
    match result {
        Err(error) if !harmless.iter().any(|code| error.has_code(code)) => Err(error),
        _ => Ok(()),
    }
}
