//! The options of a workflow.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::family::NamedChildren;
use crate::arn::Location;
use crate::{Callbacks, Limits, Observer};

/// What a workflow was built with, which the workflows that it starts inherit.
#[derive(Clone, Default)]
pub(crate) struct Options {
    /// Without them, each machine has its dialect's.
    pub limits: Option<Limits>,
    pub callbacks: Callbacks,
    pub observers: Vec<Arc<dyn Observer>>,
    pub settings: Vec<(String, String)>,
    pub location: Location,
    /// What built-in integrations call services with. Only `asl-aws` knows its type.
    pub aws: Option<Arc<dyn Any + Send + Sync>>,
    /// The `Fallback` of the module `handler`.
    pub fallback: Option<Arc<dyn Any + Send + Sync>>,
    /// Whether the handlers of branches and iterations run as tasks of their own.
    pub spread: bool,
    /// Where executions of a typed module have needed the driver.
    pub untyped_states: Arc<Mutex<BTreeSet<&'static str>>>,
    pub named_children: NamedChildren,
    #[cfg(feature = "tracing")]
    pub trace_payloads: bool,
    #[cfg(feature = "object-store")]
    pub objects: crate::Objects,
}

impl Options {
    pub fn set(&mut self, key: String, value: String) {
        self.settings.retain(|(known, _)| *known != key);
        self.settings.push((key, value));
    }

    pub fn setting(&self, key: &str) -> &str {
        self.settings
            .iter()
            .find(|(known, _)| known == key)
            .map_or("", |(_, value)| value)
    }

    pub fn limits(&self, definition: &crate::definition::Definition) -> Limits {
        self.limits
            .unwrap_or_else(|| definition.dialect.default_limits())
    }
}
