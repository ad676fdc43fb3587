//! State machines: the store's workflows, and the Express ones.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use asl_durable::StoredDefinition;
use asl_runtime::Value;
use tokio::sync::RwLock;

use super::arguments::{Arguments, EXECUTION_ARN, INCLUDED_DATA, MACHINE_ARN, RESOURCE_ARN};
use super::arn::{self, Arn};
use super::{Api, Reply, object, paging, timestamp};
use crate::express::Express;
use crate::refusal::Refusal;

/// The store's workflows as they were last read, by ARN, so that a start need not read them.
#[derive(Default)]
pub(super) struct Catalog(RwLock<HashMap<String, Arc<Workflow>>>);

pub(super) struct Workflow {
    /// The current one, or else the newest.
    pub definition: StoredDefinition,
    created: SystemTime,
}

pub(super) enum Machine<'a> {
    Standard(Arc<Workflow>),
    Express(&'a Express),
}

impl Api {
    pub(super) async fn list_machines(&self, arguments: &Arguments) -> Reply {
        let definitions = self.app.client.definitions().await?;
        let versions = definitions.chunk_by(|one, other| one.workflow == other.workflow);
        let stored = versions.filter_map(Workflow::of);
        let stored = stored.filter(|it| !self.app.express.contains_key(&*it.definition.workflow));
        let express = self.app.express.values().map(Machine::Express);
        let machines = stored.map(Machine::Standard).chain(express);
        let items = machines.map(|it| (it.name().to_owned(), object(it.summary())));
        paging::by_key(arguments, "stateMachines", items.collect())
    }

    pub(super) async fn describe_machine(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[MACHINE_ARN, INCLUDED_DATA])?;
        // Another process may have stored a new definition.
        self.catalog
            .0
            .write()
            .await
            .remove(arguments.text(MACHINE_ARN));
        let machine = self.machine(arguments.text(MACHINE_ARN)).await?;
        let text = match &machine {
            Machine::Standard(workflow) => workflow.definition.text.as_deref(),
            Machine::Express(express) => express.text(),
        };
        let members = machine.summary().into_iter();
        let members = members.chain([("status", "ACTIVE".into())]);
        Ok(object(members.chain(details(
            machine.arn(),
            text,
            arguments,
        ))))
    }

    pub(super) async fn describe_machine_of(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[EXECUTION_ARN, INCLUDED_DATA])?;
        let execution = self.execution(arguments, false).await?;
        let description = execution.description;
        let client = &self.app.client;
        let pinned = client.definition(&description.workflow, &description.fingerprint);
        let pinned = pinned.await?;
        let updated = pinned
            .as_ref()
            .map_or(description.started, |it| it.first_seen);
        let members = [
            ("stateMachineArn", execution.machine_arn.as_str().into()),
            ("name", description.workflow.into()),
            ("updateDate", timestamp(updated)),
        ];
        let text = pinned.as_ref().and_then(|it| it.text.as_deref());
        let details = details(&execution.machine_arn, text, arguments);
        Ok(object(members.into_iter().chain(details)))
    }

    pub(super) async fn list_tags(&self, arguments: &Arguments) -> Reply {
        arguments.check(&[RESOURCE_ARN])?;
        let arn = Arn::parse(arguments.text(RESOURCE_ARN), &["activity", "stateMachine"])?;
        let exists = match arn.kind {
            "activity" => self.find_activity(arn).await?.is_some(),
            _ => self.find_machine(arn).await?.is_some(),
        };
        if !exists {
            return Err(resource_not_found(arn.text));
        }
        Ok(object([("tags", Vec::<Value>::new().into())]))
    }

    pub(super) async fn machine(&self, arn: &str) -> Result<Machine<'_>, Refusal> {
        let machine = self.find_machine(Arn::parse(arn, &["stateMachine"])?);
        machine.await?.ok_or_else(|| {
            let message = format!("State Machine Does Not Exist: '{arn}'");
            Refusal::new("StateMachineDoesNotExist", message)
        })
    }

    pub(super) async fn workflow(&self, arn: Arn<'_>) -> Result<Option<Arc<Workflow>>, Refusal> {
        if let Some(known) = self.catalog.0.read().await.get(arn.text) {
            return Ok(Some(known.clone()));
        }
        let versions = self.app.client.definitions_of(arn.name).await?;
        let workflow = Workflow::of(&versions).filter(|it| it.definition.arn == arn.text);
        if let Some(workflow) = &workflow {
            let mut known = self.catalog.0.write().await;
            known.insert(arn.text.to_owned(), workflow.clone());
        }
        Ok(workflow)
    }

    async fn find_machine(&self, arn: Arn<'_>) -> Result<Option<Machine<'_>>, Refusal> {
        Ok(match self.app.express.get(arn.name) {
            Some(express) => (express.arn == arn.text).then_some(Machine::Express(express)),
            None => self.workflow(arn).await?.map(Machine::Standard),
        })
    }
}

impl Workflow {
    /// `versions` has the newest first.
    fn of(versions: &[StoredDefinition]) -> Option<Arc<Self>> {
        let current = versions.iter().find(|it| it.is_current);
        Some(Arc::new(Self {
            definition: current.or(versions.first())?.clone(),
            created: versions.last()?.first_seen,
        }))
    }
}

impl Machine<'_> {
    fn name(&self) -> &str {
        match self {
            Self::Standard(workflow) => &workflow.definition.workflow,
            Self::Express(express) => express.name(),
        }
    }

    fn arn(&self) -> &str {
        match self {
            Self::Standard(workflow) => &workflow.definition.arn,
            Self::Express(express) => &express.arn,
        }
    }

    fn summary(&self) -> [(&'static str, Value); 4] {
        let (kind, created) = match self {
            Self::Standard(workflow) => ("STANDARD", workflow.created),
            Self::Express(express) => ("EXPRESS", express.created),
        };
        [
            ("stateMachineArn", self.arn().into()),
            ("name", self.name().into()),
            ("type", kind.into()),
            ("creationDate", timestamp(created)),
        ]
    }
}

/// A definition that is withheld or was never stored is an empty object, since the member is required.
fn details(
    machine_arn: &str,
    text: Option<&str>,
    arguments: &Arguments,
) -> [(&'static str, Value); 5] {
    let text = text.filter(|_| arguments.includes_data());
    let logging = [
        ("level", "OFF".into()),
        ("includeExecutionData", false.into()),
    ];
    [
        ("definition", text.unwrap_or("{}").into()),
        ("roleArn", arn::role(machine_arn).into()),
        ("loggingConfiguration", object(logging)),
        ("tracingConfiguration", object([("enabled", false.into())])),
        (
            "encryptionConfiguration",
            object([("type", "AWS_OWNED_KEY".into())]),
        ),
    ]
}

pub(super) fn type_not_supported() -> Refusal {
    Refusal::new(
        "StateMachineTypeNotSupported",
        "This operation is not supported by this type of state machine",
    )
}

pub(super) fn resource_not_found(arn: &str) -> Refusal {
    Refusal::new("ResourceNotFound", format!("Resource not found: '{arn}'"))
}
