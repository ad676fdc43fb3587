//! Starting executions.

use std::time::SystemTime;

use asl_durable::{Error, ExecutionStatus};
use asl_runtime::__private::Dialect;
use asl_runtime::Value;
use tokio::task::JoinHandle;

use super::arguments::{Arguments, INCLUDED_DATA, INPUT, MACHINE_ARN, NAME, TRACE_HEADER, invalid};
use super::executions::payloads;
use super::machines::{Machine, Workflow, type_not_supported};
use super::{Api, Reply, arn, object, timestamp, unavailable};
use crate::express::{Express, Finished};
use crate::random;
use crate::refusal::Refusal;

struct Launch {
    name: String,
    input: Value,
}

impl Api {
    pub(super) async fn start(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[MACHINE_ARN, NAME, INPUT, TRACE_HEADER])?;
        let (machine, launch) = self.launch(arguments).await?;
        let (arn, started) = match machine {
            Machine::Standard(workflow) => self.start_standard(&workflow, launch).await?,
            Machine::Express(express) => {
                let started = SystemTime::now();
                (self.start_express(express, &launch)?.0, started)
            }
        };
        Ok(object([
            ("executionArn", arn.into()),
            ("startDate", timestamp(started)),
        ]))
    }

    pub(super) async fn start_sync(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[MACHINE_ARN, NAME, INPUT, TRACE_HEADER, INCLUDED_DATA])?;
        let (Machine::Express(express), launch) = self.launch(arguments).await? else {
            return Err(type_not_supported());
        };
        let (arn, running) = self.start_express(express, &launch)?;
        let finished = running
            .await
            .map_err(|error| unavailable(error.to_string()))?;
        let status = ExecutionStatus::of(Some(&finished.result));
        let members = [
            ("executionArn", arn.into()),
            ("stateMachineArn", express.arn.as_str().into()),
            ("name", launch.name.into()),
            ("status", status.to_string().into()),
            ("startDate", timestamp(finished.started)),
            ("stopDate", timestamp(finished.stopped)),
            ("traceHeader", arguments.optional(TRACE_HEADER).into()),
        ];
        let payloads = payloads(&launch.input, Some(&finished.result), arguments);
        Ok(object(members.into_iter().chain(payloads)))
    }

    async fn launch(&self, arguments: &Arguments) -> Result<(Machine<'_>, Launch), Refusal> {
        let arn = arguments.text(MACHINE_ARN);
        if arn::Arn::parse(arn, &["stateMachine"])?.name.contains('/') {
            return Err(invalid(
                "The ARN of a distributed Map's body cannot be started.",
            ));
        }
        let machine = self.machine(arn).await?;
        let name = arguments.optional(NAME);
        let name = name.map_or_else(random::uuid, str::to_owned);
        // The name becomes part of an ARN, so AWS's rule holds in either dialect.
        if Dialect::Aws.check_execution_name(&name).is_err() {
            return Err(Refusal::new(
                "InvalidName",
                format!("Invalid Name: '{name}'"),
            ));
        }
        let input = arguments.optional(INPUT).unwrap_or("{}");
        let input = input.parse().map_err(|error| {
            let message = format!("Invalid State Machine Execution Input: '{error}'");
            Refusal::new("InvalidExecutionInput", message)
        })?;
        Ok((machine, Launch { name, input }))
    }

    async fn start_standard(
        &self,
        Workflow { definition, .. }: &Workflow,
        Launch { name, input }: Launch,
    ) -> Result<(String, SystemTime), Refusal> {
        let arn = arn::of_execution(&definition.arn, &name);
        match self
            .app
            .client
            .start(&definition.workflow, &name, input)
            .await
        {
            Ok(it) if it.is_new || it.status == ExecutionStatus::Running => Ok((arn, it.started)),
            Ok(_) | Err(Error::AlreadyExists(_)) => Err(Refusal::new(
                "ExecutionAlreadyExists",
                format!("Execution Already Exists: '{arn}'"),
            )),
            Err(error) => Err(error.into()),
        }
    }

    fn start_express(
        &self,
        express: &Express,
        launch: &Launch,
    ) -> Result<(String, JoinHandle<Finished>), Refusal> {
        let started = self
            .app
            .start_express(express, &launch.name, launch.input.clone());
        started.map_err(|message| Refusal::new("ExecutionLimitExceeded", message))
    }
}
