//! What state functions call: paths, templates, Choice tests, intrinsics and the context object.

pub mod choice;
mod context;
mod fields;
pub mod intrinsic;
mod path;
mod template;

use std::fmt::Display;

use asl_primitives::entropy::Entropy;
use ecow::EcoVec;

pub(crate) use fields::IntegerField;
#[cfg(feature = "regex")]
pub use path::Regex;
pub use path::{Lookup, Matches, PathStep, compare_loosely};
pub use template::{Constant, array, key, object, text};

use crate::Value;
use crate::budget::BYTES_PER_UNIT;
use crate::definition::Cx;
use crate::dialect::{DataFault, Dialect};
use crate::failure::{Class, DATA_LIMIT, Failure, QUERY, RUNTIME, excerpt};

/// The kind of field that reads a path, which decides the error if it misses.
#[derive(Clone, Copy)]
pub enum Site {
    Template,
    Intrinsic,
    Items,
    Choice,
    Other,
}

impl Cx<'_> {
    #[inline]
    pub fn variable(&self, slot: usize) -> Option<&Value> {
        self.frame.variables.get(slot)?.as_ref()
    }

    pub fn assign(&mut self, slot: usize, value: Value) -> Result<(), Failure> {
        let names = self.config.definition.variables;
        if !self.config.limits.admits(&value) {
            return Err(self.too_large(&format!("The variable ${}", names[slot]), &value));
        }
        if self.frame.variables.is_empty() {
            self.frame.variables = EcoVec::from_elem(None, names.len());
        }
        self.frame.variables.make_mut()[slot] = Some(value);
        if self.config.observed
            && let Some(tracking) = &mut self.frame.tracking
        {
            tracking.assigned.push(slot);
        }
        Ok(())
    }

    /// Pays for costly evaluation, in units of about one plain state.
    pub fn charge(&self, units: usize) {
        self.environment.budget().charge(units);
    }

    /// Pays for reading or writing so many bytes of JSON. The state's own unit covers a few.
    #[inline]
    fn charge_bytes(&self, bytes: usize) {
        if bytes >= 4 * BYTES_PER_UNIT {
            self.charge(bytes / BYTES_PER_UNIT);
        }
    }

    pub fn setting(&self, key: &str) -> &str {
        self.environment.setting(key)
    }

    /// Requires that a path matched.
    #[inline]
    pub fn found<T>(&self, value: Option<T>, site: Site, path: &'static str) -> Result<T, Failure> {
        match value {
            Some(value) => Ok(value),
            None => Err(self.missing(site, path)),
        }
    }

    #[cold]
    fn missing(&self, site: Site, path: &str) -> Failure {
        let dialect = self.config.definition.dialect;
        let (name, reader) = match site {
            Site::Template => (
                dialect.error_name(DataFault::TemplatePath),
                "a payload template",
            ),
            Site::Intrinsic => (
                dialect.error_name(DataFault::Intrinsic),
                "an intrinsic function",
            ),
            Site::Items => ("States.ReferencePathConflict", "ItemsPath"),
            Site::Choice => (RUNTIME, "a Choice rule"),
            Site::Other => (RUNTIME, "the state"),
        };
        self.error(
            name,
            format_args!("The path '{path}', which {reader} reads, matched nothing."),
        )
    }

    /// `ResultPath`.
    pub fn place(
        &self,
        data: &mut Value,
        steps: &[PathStep],
        result: Value,
        path: &'static str,
    ) -> Result<(), Failure> {
        if let Some(width) = path::place(data, steps, result) {
            // The state's own unit covers a narrow copy.
            if width >= 64 {
                self.charge(width / 8);
            }
            return Ok(());
        }
        let cause = format_args!(
            "The ResultPath '{path}' cannot be applied to the input {}",
            excerpt(data)
        );
        Err(self.fault(DataFault::ResultPath, cause))
    }

    /// Requires that the intrinsic `call` succeeded.
    #[inline]
    pub fn called(&self, result: intrinsic::Result, call: &'static str) -> Result<Value, Failure> {
        result.map_err(|error| self.intrinsic_failure(error, call))
    }

    #[cold]
    fn intrinsic_failure(&self, error: intrinsic::Error, call: &str) -> Failure {
        let cause = format_args!(
            "There was an error while evaluating the intrinsic function: {call}. {error}."
        );
        match error {
            intrinsic::Error::Invalid(_) => self.fault(DataFault::Intrinsic, cause),
            intrinsic::Error::TooLarge => self.error(DATA_LIMIT, cause).classed(Class::Terminal),
        }
    }

    #[cold]
    pub fn no_choice_matched(&self) -> Failure {
        self.fault(
            DataFault::NoChoiceMatched,
            "No rule matched, and the state has no Default.",
        )
    }

    /// A Fail state's error.
    #[cold]
    pub fn fail(&self, error: Option<Value>, cause: Option<Value>) -> Failure {
        let text = |field, value: Option<Value>| match value {
            None => Ok(None),
            Some(value) => match value.as_str() {
                Some(text) => Ok(Some(text.to_owned())),
                None => Err(self.bad_field(field, "", "a string", &value)),
            },
        };
        match (text("Error", error), text("Cause", cause)) {
            (Ok(error), Ok(cause)) => Failure::new(error, cause),
            (Err(failure), _) | (_, Err(failure)) => failure,
        }
    }

    /// Requires that the expression `source` in `field` gave a value.
    #[cfg(feature = "jsonata")]
    #[inline]
    pub fn evaluated(
        &self,
        result: Result<Option<Value>, asl_jsonata::Error>,
        field: &'static str,
        source: &'static str,
    ) -> Result<Value, Failure> {
        match result {
            Ok(Some(value)) => Ok(value),
            Ok(None) => Err(self.expression_failure(None, field, source)),
            Err(error) => Err(self.expression_failure(Some(error), field, source)),
        }
    }

    #[cfg(feature = "jsonata")]
    #[cold]
    fn expression_failure(
        &self,
        error: Option<asl_jsonata::Error>,
        field: &str,
        source: &str,
    ) -> Failure {
        let outcome = match error {
            None => "returned nothing (undefined).".to_owned(),
            Some(error) if error.is_unsupported_result() => {
                "returned an unsupported result type.".to_owned()
            }
            Some(error) => format!("threw an error during evaluation. {error}"),
        };
        let cause = format_args!(
            "The JSONata expression '{source}' specified for the field '{field}' {outcome}"
        );
        self.query_error(field, cause)
    }

    /// A JSONata rule's `Condition`.
    #[inline]
    pub fn condition(
        &self,
        value: &Value,
        field: &'static str,
        source: &'static str,
    ) -> Result<bool, Failure> {
        value
            .as_bool()
            .ok_or_else(|| self.bad_field(field, source, "a Boolean", value))
    }

    #[cold]
    pub(crate) fn error(&self, name: &str, detail: impl Display) -> Failure {
        let state = self.frame.state.name;
        Failure::named(
            name,
            format_args!("An error occurred while executing the state '{state}'. {detail}"),
        )
    }

    /// Requires that an iteration's input is within the limits.
    #[inline]
    pub(crate) fn admit_item(&self, input: &Value) -> Result<(), Failure> {
        if self.config.limits.admits(input) {
            return Ok(());
        }
        Err(self.too_large("An iteration's input", input))
    }

    #[cold]
    pub(crate) fn too_large(&self, what: &str, payload: &Value) -> Failure {
        self.error(DATA_LIMIT, self.config.limits.excess(what, payload))
            .classed(Class::Terminal)
    }

    /// The dialect for the rules that format 1 did not tell apart. An execution stored in that
    /// format keeps the results that it had, since another could change the route of its replay.
    #[inline]
    fn data_dialect(&self) -> Dialect {
        if self.config.format_1 {
            Dialect::Spec
        } else {
            self.config.definition.dialect
        }
    }

    fn fault(&self, fault: DataFault, detail: impl Display) -> Failure {
        self.error(self.config.definition.dialect.error_name(fault), detail)
    }

    fn query_error(&self, field: &str, detail: impl Display) -> Failure {
        self.error(QUERY, detail)
            .classed(Class::Evaluation(field.to_owned()))
    }
}

#[cfg(feature = "jsonata")]
impl asl_jsonata::Host for Cx<'_> {
    fn follows_aws(&self) -> bool {
        self.data_dialect().has_aws_jsonata()
    }

    fn counts_scanning(&self) -> bool {
        !self.config.format_1
    }

    fn note_steps(&self, steps: usize) {
        self.charge(steps / 16);
    }
}

impl Entropy for Cx<'_> {
    fn now(&self) -> i64 {
        self.environment.now()
    }

    fn random(&self) -> u128 {
        let draw = self
            .frame
            .draws
            .replace(self.frame.draws.get().wrapping_add(1));
        self.environment.random(&self.frame.position, draw)
    }
}
