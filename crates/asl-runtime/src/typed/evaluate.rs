//! Runs the driver's code for one expression or field, without leaving the typed code.

use std::cell::Cell;
use std::time::Duration;

use asl_primitives::entropy::Entropy;
use asl_value::projection::{Part, Slot};
use ecow::EcoVec;
use serde::Serialize;

use super::Thread;
use crate::Value;
use crate::budget::BYTES_PER_UNIT;
use crate::definition::{Config, Cx, Frame, Kind, MapItem, Tracking};
use crate::eval::IntegerField;
use crate::failure::Failure;

/// The JSON of what an expression can read.
#[derive(Default)]
#[must_use]
pub struct Operands {
    input: Value,
    result: Value,
    item: Value,
    variables: EcoVec<Option<Value>>,
}

impl Operands {
    pub fn input(self, input: Value) -> Self {
        Self { input, ..self }
    }

    pub fn result(self, result: Value) -> Self {
        Self { result, ..self }
    }

    pub fn item(self, item: Value) -> Self {
        Self { item, ..self }
    }

    pub fn variable(mut self, slot: usize, value: Option<Value>) -> Self {
        while self.variables.len() <= slot {
            self.variables.push(None);
        }
        self.variables.make_mut()[slot] = value;
        self
    }

    pub(super) fn variables(self, variables: EcoVec<Option<Value>>) -> Self {
        Self { variables, ..self }
    }

    fn bytes(&self) -> usize {
        let fixed = [&self.input, &self.result, &self.item].into_iter();
        let all = fixed.chain(self.variables.iter().flatten());
        all.map(Value::json_len).sum()
    }
}

impl Thread<'_> {
    /// `expression` is given the effective input and the result.
    pub fn evaluate<T>(
        &self,
        operands: Operands,
        expression: fn(&Cx<'_>, &Value, Value) -> Result<T, Failure>,
    ) -> Option<T> {
        let mut result = None;
        self.with_cx(operands, &mut |cx, input, given| {
            result = expression(cx, input, given).ok();
        });
        result
    }

    /// How long the current Wait lasts.
    pub fn delay(&self, operands: Operands) -> Option<Duration> {
        self.evaluate(operands, |cx, input, _| match cx.frame.state.kind {
            Kind::Wait(wait) => cx.delay(&wait.until, input),
            _ => Ok(Duration::ZERO),
        })
    }

    /// Computes the current Task's timeout, or the current Map's concurrency.
    pub fn compute_amount(&mut self, operands: Operands) -> Option<()> {
        let amount = self.evaluate(operands, |cx, input, _| match cx.frame.state.kind {
            Kind::Task(_, task) => cx.amount(&task.timeout, &IntegerField::TIMEOUT, input),
            Kind::Map(_, map) => cx.amount(&map.max_concurrency, &IntegerField::CONCURRENCY, input),
            _ => Ok(None),
        });
        self.amount = amount??.unsigned_abs();
        Some(())
    }

    /// Gives a computed value a slot.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hold<T: asl_value::projection::Project + Serialize>(
        &mut self,
        value: T,
    ) -> Option<Slot<T>> {
        let mut slot = Slot::new(value);
        slot.admit(&mut self.room)?;
        self.budget().charge(slot.weight() / BYTES_PER_UNIT);
        Some(slot)
    }

    /// The same, or an empty slot for what is absent.
    pub fn json(&mut self, value: Option<Value>) -> Option<Slot<Value>> {
        value.map_or(Some(Slot::default()), |value| self.hold(value))
    }

    /// What the path `$` matches in a Choice rule.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn whole_input<'a, 't>(&self, input: Part<'a, 't>) -> Option<Part<'a, 't>> {
        (!input.is_null() || self.shared.definition.dialect.tests_null_input()).then_some(input)
    }

    pub(super) fn random(&self) -> u128 {
        self.evaluate(Operands::default(), |cx, _, _| Ok(cx.random()))
            .unwrap_or_default()
    }

    pub(super) fn with_cx(&self, operands: Operands, run: &mut dyn FnMut(&Cx<'_>, &Value, Value)) {
        self.budget().charge(1 + operands.bytes() / BYTES_PER_UNIT);
        // Before an iteration enters its first state, its Map applies the `ItemSelector`.
        let map = self.parent.filter(|_| self.step == 0);
        let (owner, source) = (map.unwrap_or(self), MapItem::state_data());
        let item = map.map(|_| MapItem {
            index: self.branch,
            value: &operands.item,
            key: None,
            source: &source,
        });
        let mut frame = owner.driver_frame(operands.variables);
        let cx = Cx {
            environment: self.shared,
            config: &Config {
                definition: self.shared.definition,
                limits: self.shared.limits,
                observed: false,
                format_1: false,
            },
            frame: &mut frame,
            item: item.as_ref(),
            token: None,
        };
        run(&cx, &operands.input, operands.result);
        owner.set_draws(frame.draws.get());
    }

    pub(super) fn driver_frame(&self, variables: EcoVec<Option<Value>>) -> Frame {
        Frame {
            state: self.current(),
            position: self.position(),
            variables,
            draws: Cell::new(self.draws()),
            tracking: self.shared.context.as_ref().map(|context| {
                Box::new(Tracking {
                    context: Some(context.clone()),
                    entered: self.entered,
                    ..Tracking::default()
                })
            }),
        }
    }
}
