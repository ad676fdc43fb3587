//! The workflows that an engine serves, old and new definitions side by side.

use std::collections::HashMap;
use std::fmt;
use std::sync::Weak;

use asl_runtime::__private::Definition;
use asl_runtime::__private::engine::{ErasedWorkflow, TokenSink, attach};
use asl_runtime::{HandledBy, Workflow};
use serde::de::DeserializeOwned;

use super::{Pin, Version};
use crate::Error;

/// Served workflows, with the children that they are bound to.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    /// By name, in the order added.
    workflows: HashMap<&'static str, Vec<ErasedWorkflow>>,
}

/// A definition, and the workflow whose handlers and options serve it.
#[derive(Clone)]
pub struct Served {
    /// The workflow's own, or a child's.
    pub definition: &'static Definition,
    /// The workflow that was added.
    pub workflow: ErasedWorkflow,
}

impl Registry {
    /// Serves `workflow`, with its earlier versions. Of those with one name, the last added is the current one.
    pub fn add<M, H>(&mut self, workflow: &Workflow<M, H>)
    where
        M: HandledBy<H, Data: DeserializeOwned>,
        H: Send + Sync + 'static,
    {
        self.insert(ErasedWorkflow::new(workflow));
    }

    /// Like [`add`](Self::add), with the types already erased.
    pub fn insert(&mut self, workflow: ErasedWorkflow) {
        let name = workflow.definition().name;
        let versions = self.workflows.entry(name).or_default();
        versions.extend(workflow.earlier());
        versions.push(workflow);
    }

    /// What serves an execution, or [`Error::NotServed`].
    pub fn find(&self, pin: &Pin) -> Result<Served, Error> {
        let versions = self.versions(&pin.root.name);
        let roots = || {
            versions
                .iter()
                .rev()
                .filter(|root| pin.root.is(root.definition()))
        };
        if let Some(served) = roots()
            .flat_map(family)
            .find(|served| pin.machine.is(served.definition))
        {
            return Ok(served);
        }
        Err(if roots().next().is_none() {
            not_served(&pin.root, versions.iter().map(ErasedWorkflow::definition))
        } else {
            not_served(
                &pin.machine,
                roots().flat_map(|root| root.definition().family_versions()),
            )
        })
    }

    /// The current definition of a workflow, for an execution that is started by its name alone.
    pub fn current(&self, workflow: &str) -> Option<Pin> {
        Some(Pin::of(self.versions(workflow).last()?.definition()))
    }

    /// Every definition that can run, children included. One may come up more than once.
    pub fn served(&self) -> impl Iterator<Item = Served> {
        self.workflows.values().flatten().flat_map(family)
    }

    /// Makes each workflow's `Callbacks` offer its answers to `engine`, while that lives.
    pub fn attach(&self, engine: &Weak<dyn TokenSink>) {
        for workflow in self.workflows.values().flatten() {
            attach(workflow.callbacks(), engine.clone());
        }
    }

    fn versions(&self, workflow: &str) -> &[ErasedWorkflow] {
        self.workflows.get(workflow).map_or(&[], Vec::as_slice)
    }
}

impl Served {
    /// The pin of its executions.
    pub fn pin(&self) -> Pin {
        Pin {
            machine: Version::of(self.definition),
            root: Version::of(self.workflow.definition()),
        }
    }

    /// The pin of an execution of itself that it starts. That is of the current version, or a
    /// workflow which renews itself would never leave an earlier one.
    pub(super) fn current_pin(&self) -> Pin {
        let is_replaced = !self.workflow.current().is(self.workflow.definition());
        let is_it = |machine: &&'static Definition| {
            machine.versions().any(|it| it.is(self.definition))
                || (is_replaced && machine.name == self.definition.name)
        };
        let under = |root: &'static Definition| {
            Some(Pin {
                machine: Version::of(root.family().into_iter().find(is_it)?),
                root: Version::of(root),
            })
        };
        (under(self.workflow.current()).or_else(|| under(self.workflow.definition())))
            .unwrap_or_else(|| self.pin())
    }
}

impl fmt::Debug for Served {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pin().fmt(formatter)
    }
}

fn family(workflow: &ErasedWorkflow) -> impl Iterator<Item = Served> {
    // An earlier version of the workflow itself is a root of its own.
    let root = workflow.definition();
    let children = root
        .family()
        .into_iter()
        .skip(1)
        .flat_map(Definition::versions);
    let family = std::iter::once(root).chain(children);
    family.map(|definition| Served {
        definition,
        workflow: workflow.clone(),
    })
}

fn not_served(wanted: &Version, known: impl Iterator<Item = &'static Definition>) -> Error {
    Error::NotServed {
        workflow: wanted.name.clone(),
        fingerprint: wanted.fingerprint.clone(),
        served: known
            .filter(|definition| definition.name == wanted.name)
            .map(|definition| definition.fingerprint.to_owned())
            .collect(),
    }
}
