//! The functions of each kind of state, for one route to it.

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::body::{Body, Leaves, Phase};
use super::general::Reads;
use super::routes::{Arm, Stop};
use super::slots::{SlotId, Source, Type};
use super::view::{Document, Holder, Location, Root, View};
use super::{Function, Typed};
use crate::emit::tokens::optional;
use crate::ir::{Choice, Envelope, Expr, ExprKind, Kind, StateId, Task, Wait};
use crate::lower::{Lowered, lower, why_untyped};

/// A state as it is entered by one route.
pub struct Visit<'t, 'a, 'u> {
    pub typed: &'t mut Typed<'a, 'u>,
    pub id: StateId,
    pub route: usize,
    pub document: Document<'u>,
    pub lowered: Lowered<'u>,
    /// What its first function leaves for the others.
    pub input: View<'u>,
    pub entry_slots: Vec<SlotId>,
}

impl Typed<'_, '_> {
    /// Writes the functions for each route that is known, and for those that they lead to.
    pub fn visit_all(&mut self) {
        while let Some((id, route)) = self.routes.unvisited.pop_front() {
            let state = &self.unit.machine[id];
            if why_untyped(state).is_some() {
                continue;
            }
            let mut visit = Visit {
                document: self.routes.to(Stop::State(id))[route].clone(),
                typed: self,
                id,
                route,
                lowered: lower(state),
                input: View::Absent,
                entry_slots: Vec::new(),
            };
            match &state.kind {
                Kind::Pass(_) | Kind::Succeed => visit.pass(),
                Kind::Choice(choice) => visit.choice(choice),
                Kind::Fail { error, cause } => visit.fail([error, cause].map(Option::as_ref)),
                Kind::Wait(wait) => visit.wait(wait),
                Kind::Task(task) => visit.task(task),
                Kind::Parallel(branches) => visit.parallel(branches),
                Kind::Map(map) => visit.map(map),
            }
        }
    }
}

impl<'u> Visit<'_, '_, 'u> {
    /// Adds this route's arm to a function, and gives the slots that it needs.
    pub fn write(
        &mut self,
        function: Function,
        write: impl FnOnce(&mut Body<'_, '_, 'u>, &Lowered<'u>) -> Result<(), Leaves>,
    ) -> BTreeSet<Location> {
        let has_work = !matches!(
            self.typed.unit.machine[self.id].kind,
            Kind::Pass(_) | Kind::Succeed | Kind::Choice(_)
        );
        let phase = match function {
            Function::Enter if has_work => Phase::Entry,
            Function::Catch(index) => Phase::Other(index + 2),
            Function::Begin(_) => Phase::Other(1),
            _ => Phase::Other(0),
        };
        let mut body = Body::new(self.typed, self.id, phase, &self.document);
        body.held.extend(&self.entry_slots);
        body.input = self.input.clone();
        let code = body.finish(|body| write(body, &self.lowered));
        let Body { jumps, touched, .. } = body;
        self.add(function, code, jumps);
        touched
    }

    pub fn add(&mut self, function: Function, code: TokenStream, jumps: Vec<(Stop, usize)>) {
        let route = self.route;
        let arms = self.typed.arms.entry((self.id, function)).or_default();
        arms.push(Arm { route, code, jumps });
    }

    /// Writes the first function of a state that goes on to wait. `prepare` gives a view that the
    /// later ones need, and code of type `Step`.
    pub fn enter(
        &mut self,
        prepare: impl FnOnce(
            &mut Body<'_, '_, 'u>,
            &Lowered<'u>,
        ) -> Result<(View<'u>, TokenStream), Leaves>,
    ) -> Option<View<'u>> {
        let mut entered = None;
        self.write(Function::Enter, |body, lowered| {
            body.select_input(lowered.input.as_ref())?;
            let (mut view, step) = prepare(body, lowered)?;
            let mut input = body.input.clone();
            body.keep(&mut [&mut view, &mut input]);
            body.code.extend(quote!(Some(#step)));
            entered = Some((view, input, body.locals.clone()));
            Ok(())
        });
        let view;
        (view, self.input, self.entry_slots) = entered?;
        Some(view)
    }

    pub fn catchers(&mut self) {
        for index in 0..self.lowered.catchers.len() {
            self.write(Function::Catch(index), |body, lowered| {
                let exit = &lowered.catchers[index];
                let slot = body.typed.error_slot(exit.next);
                let error = body.receive(slot);
                body.code.extend(quote!(#error.admit(&mut thread.room)?;));
                body.leave(exit)
            });
        }
    }

    fn pass(&mut self) {
        self.write(Function::Enter, |body, lowered| {
            body.select_input(lowered.input.as_ref())?;
            body.leave(&lowered.exit)
        });
    }

    fn choice(&mut self, choice: &'u Choice) {
        self.write(Function::Enter, |body, lowered| {
            body.select_input(lowered.input.as_ref())?;
            let input = body.register(lowered.effective_input());
            for (rule, exit) in choice.rules.iter().zip(&lowered.rules) {
                let condition = body.condition(&rule.condition, &input);
                body.returns_early = true;
                let exit = body.aside(|body| body.leave(exit));
                body.returns_early = false;
                body.code.extend(quote!(if #condition { #exit }));
            }
            let default = body.aside(|body| match lowered.exit.next {
                Some(_) => body.leave(&lowered.exit),
                None => Err(Leaves),
            });
            body.code.extend(default);
            Ok(())
        });
    }

    fn fail(&mut self, fields: [Option<&'u Expr>; 2]) {
        self.write(Function::Enter, |body, _| {
            let mut reads = Reads::default();
            fields.iter().flatten().for_each(|expr| reads.expr(expr));
            let failure = body.evaluate(&reads, &body.document.data.clone(), |scope| {
                let [error, cause] =
                    fields.map(|it| optional(it.map(|expr| scope.at("Other").owned(expr, ""))));
                quote!(cx.fail(#error, #cause))
            });
            body.code.extend(quote!(Step::fail(#failure)));
            Ok(())
        });
    }

    fn wait(&mut self, wait: &'u Wait) {
        let entered = self.enter(|body, lowered| {
            let (Wait::Seconds(expr) | Wait::Timestamp(expr)) = wait;
            let delay = match &expr.kind {
                ExprKind::Number(seconds) if seconds.is_u64() => {
                    let seconds = seconds.as_u64().map(Literal::u64_unsuffixed);
                    quote!(::core::time::Duration::from_secs(#seconds))
                }
                _ => {
                    let operands = body.field_operands(expr, lowered);
                    quote!(thread.delay(#operands)?)
                }
            };
            // The delay is computed before anything is stored, as that may fail.
            body.code.extend(quote!(let value = #delay;));
            Ok((View::Absent, quote!(Step::Wait(value))))
        });
        if entered.is_some() {
            self.write(Function::Wake, |body, lowered| body.leave(&lowered.exit));
        }
    }

    fn task(&mut self, task: &'u Task) {
        // Only a method is spared the envelope.
        let is_lambda =
            task.envelope == Envelope::Lambda && self.typed.method_of(self.id).is_some();
        let Some(argument) = self.enter(|body, lowered| {
            let parameters = body.operand(&lowered.argument)?;
            body.limit(&parameters)?;
            body.amount(task.timeout_seconds.as_ref(), lowered);
            let argument = if is_lambda {
                payload(parameters)?
            } else {
                parameters
            };
            Ok((argument, quote!(Step::Call)))
        }) else {
            return;
        };
        let needed = self.write(Function::Leave, |body, lowered| {
            let slot = body.typed.result_slot(body.id);
            let result = body.receive(slot);
            body.code.extend(quote!(#result.admit(&mut thread.room)?;));
            if is_lambda {
                let envelope = View::Part(Root::Envelope, Vec::new());
                body.result = View::With((envelope, "Payload", body.result.clone()).into());
            }
            body.limit(&body.result.clone())?;
            body.leave(&lowered.exit)
        });
        self.catchers();

        let state = &self.typed.unit.machine[self.id];
        let is_final = state.retry.is_empty() && state.catch.is_empty();
        let is_spent = |location: Location| {
            let is_own = location.holder == Holder::Frame(state.scope);
            is_own
                && !needed.contains(&location)
                && (is_final || self.entry_slots.contains(&location.slot))
        };
        let of = self.typed.argument_type(self.id);
        let code =
            self.typed
                .parts(state.scope)
                .build(&argument, (&of.name, of.passing), &is_spent);
        self.add(Function::Argument, code, Vec::new());
    }
}

impl<'u> Body<'_, '_, 'u> {
    /// Code of type `Operands`, for a field that the state's table computes from the effective input.
    pub fn field_operands(&mut self, expr: &'u Expr, lowered: &Lowered<'u>) -> TokenStream {
        self.operands(&Reads::of(expr), &self.register(lowered.effective_input()))
    }

    /// Computes a Task's timeout or a Map's concurrency, unless it is a literal.
    pub fn amount(&mut self, expr: Option<&'u Expr>, lowered: &Lowered<'u>) {
        if let Some(expr) =
            expr.filter(|it| !matches!(&it.kind, ExprKind::Number(it) if it.is_u64()))
        {
            let operands = self.field_operands(expr, lowered);
            self.code.extend(quote!(thread.compute_amount(#operands)?;));
        }
    }
}

impl Typed<'_, '_> {
    pub fn result_slot(&mut self, id: StateId) -> SlotId {
        let holds = self.result_type(id).clone();
        self.slots.get(Source::Result(id), holds, "")
    }

    pub fn error_slot(&mut self, next: Option<StateId>) -> SlotId {
        self.slots.get(Source::Error(next), Type::Value, "error")
    }
}

/// What a Lambda function is given of the parameters of `lambda:invoke`.
fn payload(parameters: View<'_>) -> Result<View<'_>, Leaves> {
    match (&parameters, parameters.member("Payload")) {
        (
            View::Literal(_)
            | View::Object {
                may_lack: false, ..
            },
            View::Absent,
        ) => Ok(parameters),
        (
            View::Literal(_)
            | View::Object {
                may_lack: false, ..
            },
            payload,
        ) => Ok(payload),
        _ => Err(Leaves),
    }
}
