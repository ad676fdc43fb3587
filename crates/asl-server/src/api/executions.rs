//! Describing, listing, stopping and redriving executions.

use std::time::{Duration, SystemTime};

use asl_durable::engine::{Ending, execution_id};
use asl_durable::{Description, Error, ExecutionStatus, Filter};
use asl_runtime::{Status, Value};

use super::arguments::{
    Arguments, CAUSE, CLIENT_TOKEN, ERROR, EXECUTION_ARN, INCLUDED_DATA, LONG_NEXT_TOKEN,
    MACHINE_ARN, MAP_RUN_ARN, MAX_RESULTS, REDRIVE_FILTER, STATUS_FILTER, invalid,
};
use super::arn::{self, Arn};
use super::machines::{Machine, resource_not_found, type_not_supported};
use super::paging::Listing;
use super::{Api, Reply, object, timestamp};
use crate::refusal::Refusal;

/// How long to wait for another process to carry out a stop. The stop is on disk either way.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

/// What an `executionArn` names.
pub(super) struct Execution<'a> {
    pub arn: &'a str,
    pub machine_arn: String,
    /// Its key in the store.
    pub id: String,
    pub description: Description,
}

impl Api {
    pub(super) async fn describe_execution(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[EXECUTION_ARN, INCLUDED_DATA])?;
        let execution = self.execution(arguments, true).await?;
        let description = execution.description;
        if let Some(damage) = description.fault {
            return Err(damage.into());
        }
        let obstacle = (!description.is_redrivable).then(|| not_redrivable(description.status));
        let status = if obstacle.is_some() {
            "NOT_REDRIVABLE"
        } else {
            "REDRIVABLE"
        };
        let members = summary(&execution.machine_arn, &description).into_iter();
        let members = members
            .chain(payloads(
                &description.input,
                description.result.as_ref(),
                arguments,
            ))
            .chain([
                ("redriveStatus", status.into()),
                ("redriveStatusReason", obstacle.into()),
            ]);
        Ok(object(members))
    }

    pub(super) async fn list_executions(&self, arguments: &Arguments) -> Reply {
        let (machine_arn, status) = list_arguments(arguments)?;
        let Machine::Standard(workflow) = self.machine(machine_arn).await? else {
            return Err(type_not_supported());
        };
        let listing = Listing(format!("{machine_arn} {status:?}"));
        let mut filter = Filter::default()
            .workflow(&workflow.definition.workflow)
            .by_last_change()
            .limit(arguments.page_size())
            .without_payloads();
        if let Some(status) = status {
            filter = filter.status(status);
        }
        if let Some(cursor) = listing.place(arguments)? {
            filter = filter.cursor(cursor);
        }
        let page = self.app.client.list(filter).await?;
        let items = (page.executions.iter()).map(|it| object(summary(machine_arn, it)));
        Ok(listing.page("executions", items.collect(), page.next.as_deref()))
    }

    pub(super) async fn stop(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[EXECUTION_ARN, ERROR, CAUSE])?;
        let execution = self.execution(arguments, false).await?;
        let [error, cause] = [ERROR, CAUSE].map(|it| arguments.optional(it).map(str::to_owned));
        let client = &self.app.client;
        let stopped = client.stop(&execution.id, error, cause).await;
        stopped.map_err(|error| refusal(execution.arn, error))?;
        _ = tokio::time::timeout(STOP_PATIENCE, client.result(&execution.id)).await;
        let stopped = client.summary(&execution.id, false).await?.stopped;
        Ok(object([(
            "stopDate",
            timestamp(stopped.unwrap_or_else(SystemTime::now)),
        )]))
    }

    pub(super) async fn redrive(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[EXECUTION_ARN, CLIENT_TOKEN])?;
        let execution = self.execution(arguments, false).await?;
        let token = arguments.optional(CLIENT_TOKEN);
        match self.app.client.redrive_once(&execution.id, token).await {
            Ok(time) => Ok(object([("redriveDate", timestamp(time))])),
            Err(Error::NotRedrivable(_)) => {
                let reason = not_redrivable(execution.description.status);
                let message = format!("Execution ARN invalid for redrive as: {reason}");
                Err(Refusal::new("ExecutionNotRedrivable", message))
            }
            Err(error) => Err(refusal(execution.arn, error)),
        }
    }

    pub(super) async fn execution<'a>(
        &self,
        arguments: &'a Arguments,
        has_payloads: bool,
    ) -> Result<Execution<'a>, Refusal> {
        let arn = arguments.text(EXECUTION_ARN);
        let (machine_arn, name) = Arn::parse(arn, &["execution"])?.split_execution()?;
        let machine = Arn::parse(&machine_arn, &["stateMachine"])?;
        self.workflow(machine)
            .await?
            .ok_or_else(|| does_not_exist(arn))?;
        let id = execution_id(machine.name, name);
        let description = self.app.client.summary(&id, has_payloads).await;
        let description = description.map_err(|error| refusal(arn, error))?;
        // Workflows whose names have dots can make the same id. A damaged row may name none.
        if description.workflow != machine.name && !description.workflow.is_empty() {
            return Err(does_not_exist(arn));
        }
        Ok(Execution {
            arn,
            machine_arn,
            id,
            description,
        })
    }
}

/// The reply to an error about the execution with this ARN.
pub(super) fn refusal(arn: &str, error: Error) -> Refusal {
    match error {
        Error::NotFound(_) => does_not_exist(arn),
        error => error.into(),
    }
}

/// The machine and the status that `ListExecutions` asks for. Its other filters concern Map Runs.
fn list_arguments(arguments: &Arguments) -> Result<(&str, Option<ExecutionStatus>), Refusal> {
    arguments.check(&[
        MACHINE_ARN.required(false),
        STATUS_FILTER,
        MAX_RESULTS,
        LONG_NEXT_TOKEN,
        MAP_RUN_ARN,
        REDRIVE_FILTER,
    ])?;
    let machine_arn = match [MACHINE_ARN, MAP_RUN_ARN].map(|it| arguments.optional(it)) {
        [Some(arn), None] => arn,
        [None, Some(arn)] => return Err(resource_not_found(Arn::parse(arn, &["mapRun"])?.text)),
        _ => {
            return Err(invalid(
                "Must provide a StateMachine ARN or MapRun ARN, but not both.",
            ));
        }
    };
    if arguments.optional(REDRIVE_FILTER).is_some() {
        return Err(invalid(
            "A redriveFilter can be used only with a MapRun ARN.",
        ));
    }
    let status = arguments
        .optional(STATUS_FILTER)
        .map(str::parse)
        .transpose();
    let status =
        status.map_err(|_| invalid("PENDING_REDRIVE can be used only with a MapRun ARN."))?;
    Ok((machine_arn, status))
}

fn summary(machine_arn: &str, execution: &Description) -> [(&'static str, Value); 8] {
    let arn = arn::of_execution(machine_arn, &execution.name);
    [
        ("executionArn", arn.into()),
        ("stateMachineArn", machine_arn.into()),
        ("name", execution.name.as_str().into()),
        ("status", execution.status.to_string().into()),
        ("startDate", timestamp(execution.started)),
        ("stopDate", execution.stopped.map(timestamp).into()),
        ("redriveCount", execution.redrive_count.into()),
        ("redriveDate", execution.redriven.map(timestamp).into()),
    ]
}

/// An execution's input and, once it has ended, its output or its error.
pub(super) fn payloads(
    input: &Value,
    ending: Option<&Ending>,
    arguments: &Arguments,
) -> [(&'static str, Value); 6] {
    let is_included = arguments.includes_data();
    let text = |value: &Value| Value::from(is_included.then(|| value.to_string()));
    let details = object([("included", is_included.into())]);
    let output = ending.and_then(|ending| ending.as_ref().ok());
    let error = ending.and_then(|ending| ending.as_ref().err());
    let error = error.filter(|error| is_included && error.status() != Status::TimedOut);
    [
        ("input", text(input)),
        ("inputDetails", details.clone()),
        ("output", output.map(text).into()),
        ("outputDetails", output.map(|_| details).into()),
        ("error", error.and_then(|error| error.name()).into()),
        ("cause", error.and_then(|error| error.cause()).into()),
    ]
}

fn not_redrivable(status: ExecutionStatus) -> String {
    match status {
        ExecutionStatus::Running | ExecutionStatus::Succeeded => {
            format!("Execution is {status} and cannot be redriven")
        }
        _ => "Execution ended with no state to go on from, and cannot be redriven".to_owned(),
    }
}

fn does_not_exist(arn: &str) -> Refusal {
    Refusal::new(
        "ExecutionDoesNotExist",
        format!("Execution Does Not Exist: '{arn}'"),
    )
}
