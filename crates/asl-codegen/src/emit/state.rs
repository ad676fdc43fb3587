//! The functions and statics of each kind of state.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::docs::doc;
use super::expr::Scope;
use super::methods::Callee;
use super::table::{Unit, optional};
use super::tokens::parameter;
use super::{exit, lints, map, types};
use crate::ir::{
    Choice, Envelope, Expr, ExprKind, Kind, Language, Pattern, Retrier, State, StateId, Target,
    Task, Wait,
};
use crate::lower::{Exit, Lowered, Operand, Source, lower};

/// Collects the items of one state's module.
pub struct Module<'a, 'u> {
    pub scope: Scope<'a, 'u>,
    pub items: TokenStream,
    lowered: &'a Lowered<'u>,
}

/// The items of a state's module, and its `rt::Kind` as seen from outside that.
pub fn emit(unit: &mut Unit<'_>, id: StateId, name: &Ident) -> (TokenStream, TokenStream) {
    let state = &unit.machine[id];
    let lowered = &lower(state);
    let scope = Scope {
        unit,
        state,
        input: quote!(&*data),
        result: None,
        site: "Template",
    };
    let mut module = Module {
        scope,
        items: TokenStream::new(),
        lowered,
    };
    let kind = match &state.kind {
        Kind::Pass(_) => {
            module.pass();
            quote!(Pass(#name::run))
        }
        Kind::Choice(choice) => {
            module.choice(choice);
            let (rules, has_default) = (
                Literal::usize_unsuffixed(choice.rules.len()),
                state.exit.next.is_some(),
            );
            quote!(Choice { choose: #name::run, rules: #rules, has_default: #has_default })
        }
        Kind::Succeed => {
            module.pass();
            quote!(Succeed(#name::run))
        }
        Kind::Fail { error, cause } => {
            let [error, cause] = [(error, "Error"), (cause, "Cause")].map(|(expr, field)| {
                optional(
                    expr.as_ref()
                        .map(|expr| module.scope.at("Other").owned(expr, field)),
                )
            });
            module.transform(
                &quote!(let error = #error; let cause = #cause; Err(cx.fail(error, cause))),
            );
            quote!(Fail(#name::run))
        }
        Kind::Wait(wait) => {
            module.wait(wait);
            quote!(Wait(&#name::WAIT))
        }
        Kind::Task(task) => {
            module.task(id, task);
            quote!(Task(&#name::WORK, &#name::TASK))
        }
        Kind::Parallel(branches) => {
            module.work(&lowered.argument);
            let unit = &module.scope.unit;
            let starts = branches
                .iter()
                .map(|&branch| unit.id(unit.machine[branch].start));
            module
                .items
                .extend(quote!(pub const BRANCHES: &[u32] = &[#(#starts),*];));
            quote!(Parallel(&#name::WORK, #name::BRANCHES))
        }
        Kind::Map(map) => {
            module.work(&lowered.argument);
            map::emit(&mut module, map);
            quote!(Map(&#name::WORK, &#name::MAP))
        }
    };
    (module.items, quote!(rt::Kind::#kind))
}

impl<'u> Module<'_, 'u> {
    /// Adds an `rt::Eval` for `field`, and gives its name.
    pub fn eval(&mut self, field: &str, site: &'static str, expr: &Expr) -> Ident {
        let value = self
            .scope
            .reading(quote!(input))
            .at(site)
            .owned(expr, field);
        self.add_eval(field, &value)
    }

    /// An `Option<rt::Eval>` for a payload template, or JSONata in its place.
    pub fn template(&mut self, field: &str, expr: Option<&Expr>) -> TokenStream {
        optional(expr.map(|expr| self.eval(field, "Template", expr)))
    }

    /// An `rt::Field`.
    pub fn field(&mut self, field: &str, site: &'static str, expr: &Expr) -> TokenStream {
        let (source, eval) = (expr.source(), self.eval(field, site, expr));
        quote!(rt::Field(#source, #eval))
    }

    /// An `rt::Amount`.
    pub fn amount(&mut self, field: &str, expr: &Expr) -> TokenStream {
        if let ExprKind::Number(number) = &expr.kind
            && let Some(fixed) = number.as_u64().map(Literal::u64_unsuffixed)
        {
            return quote!(rt::Amount::Fixed(#fixed));
        }
        let field = self.field(field, "Other", expr);
        quote!(rt::Amount::Computed(#field))
    }

    pub fn optional_amount(&mut self, field: &str, expr: Option<&Expr>) -> TokenStream {
        expr.map_or_else(
            || quote!(rt::Amount::Unset),
            |expr| self.amount(field, expr),
        )
    }

    /// What this state's language calls `Parameters`.
    pub fn parameters_field(&self) -> &'static str {
        if self.state().language == Language::Jsonata {
            "Arguments"
        } else {
            "Parameters"
        }
    }

    fn state(&self) -> &'u State {
        self.scope.state
    }

    fn add_eval(&mut self, field: &str, value: &TokenStream) -> Ident {
        let name = format_ident!("{}", heck::ToSnakeCase::to_snake_case(field));
        let body = quote!(Ok(#value));
        let [cx, input] = ["cx", "input"].map(|it| parameter(it, &body));
        let parameters = quote!(#cx: &rt::Cx<'_>, #input: &Value);
        self.add_function(&quote!(fn #name), &parameters, &quote!(Value), &body);
        name
    }

    fn add_function(
        &mut self,
        head: &TokenStream,
        parameters: &TokenStream,
        output: &TokenStream,
        body: &TokenStream,
    ) {
        let allow = lints::allow_in_function(parameters, body);
        self.items
            .extend(quote!(#allow #head(#parameters) -> Result<#output, rt::Failure> { #body }));
    }

    pub fn add_static(&mut self, item: &TokenStream) {
        let allow = lints::allow(item);
        self.items.extend(quote!(#allow #item));
    }

    /// An `Option<rt::Eval>`, which is `None` if the operand changes nothing.
    fn optional_eval(&mut self, operand: Option<&Operand<'_>>) -> TokenStream {
        let operand = operand.filter(|it| !matches!(it.source, Source::Whole));
        optional(operand.map(|operand| {
            let value = self.scope.reading(quote!(input)).source(operand);
            self.add_eval(&operand.field, &value)
        }))
    }

    /// The statement that sets `input`, if there is an `InputPath`.
    fn select_input(&mut self) -> Option<TokenStream> {
        let value = self.scope.operand(self.lowered.input.as_ref()?);
        Some(quote!(let input = #value;))
    }

    /// The body of a function that takes an exit.
    fn leave(&mut self, exit: &Exit<'_>) -> TokenStream {
        let (operations, next) = (self.scope.exit(exit), self.scope.next(exit));
        quote!(#operations #next)
    }

    fn transform(&mut self, body: &TokenStream) {
        let [cx, data] = ["cx", "data"].map(|it| parameter(it, body));
        let parameters = quote!(#cx: &mut rt::Cx<'_>, #data: &mut Value);
        self.add_function(&quote!(pub fn run), &parameters, &quote!(rt::Next), body);
    }

    /// For the states that only work on their data.
    fn pass(&mut self) {
        let (input, exit) = (self.select_input(), self.leave(&self.lowered.exit));
        self.transform(&quote!(#input #exit));
    }

    fn choice(&mut self, choice: &Choice) {
        let lowered = self.lowered;
        let mut body = self.select_input().unwrap_or_default();
        for (index, (rule, exit)) in choice.rules.iter().zip(&lowered.rules).enumerate() {
            let condition = (self.scope)
                .reading(exit::borrowed(lowered.effective_input()))
                .at("Choice")
                .condition(&rule.condition, &format!("Choices[{index}]/Condition"));
            let output = self.scope.exit(exit);
            let (index, next) = (
                Literal::usize_unsuffixed(index),
                exit.next.map(|next| self.scope.unit.id(next)),
            );
            body.extend(
                quote!(if #condition { #output return Ok(rt::Next::by_rule(#index, #next)); }),
            );
        }
        body.extend(if lowered.exit.next.is_some() {
            self.leave(&lowered.exit)
        } else {
            quote!(Err(cx.no_choice_matched()))
        });
        self.transform(&body);
    }

    fn wait(&mut self, wait: &Wait) {
        let select = self.optional_eval(self.lowered.input.as_ref());
        let (variant, value) = match wait {
            Wait::Seconds(seconds) => (quote!(Seconds), self.amount("Seconds", seconds)),
            Wait::Timestamp(timestamp) => (
                quote!(Timestamp),
                self.field("Timestamp", "Other", timestamp),
            ),
        };
        self.pass();
        self.add_static(&quote!(pub static WAIT: rt::Wait = rt::Wait { select: #select, until: rt::Until::#variant(#value), exit: run };));
    }

    /// What Task, Parallel and Map share.
    fn work(&mut self, argument: &Operand<'_>) {
        let (state, lowered) = (self.state(), self.lowered);
        let select = self.optional_eval(lowered.input.as_ref());
        let parameters = self.optional_eval(Some(argument));
        self.finish(&format_ident!("finish"), &lowered.exit);
        let mut catchers = Vec::new();
        for (index, (catcher, exit)) in state.catch.iter().zip(&lowered.catchers).enumerate() {
            let (name, errors) = (format_ident!("catch_{index}"), &catcher.errors);
            let comment = catcher.comment.as_deref();
            (self.items).extend(comment.map(|comment| doc("A catcher.", Some(comment))));
            self.finish(&name, exit);
            catchers.push(quote!(rt::Catcher { errors: &[#(#errors),*], finish: #name }));
        }
        let retriers = state.retry.iter().map(retrier);
        self.add_static(&quote! {
            pub static WORK: rt::Work = rt::Work { select: #select, parameters: #parameters, finish, retry: &[#(#retriers),*], catch: &[#(#catchers),*] };
        });
    }

    fn finish(&mut self, name: &Ident, exit: &Exit<'_>) {
        let body = self.leave(exit);
        let [cx, data, result] = ["cx", "data", "result"].map(|it| parameter(it, &body));
        let parameters = quote!(#cx: &mut rt::Cx<'_>, #data: &mut Value, #result: Value);
        self.add_function(&quote!(fn #name), &parameters, &quote!(rt::Next), &body);
    }

    fn task(&mut self, id: StateId, task: &Task) {
        let methods = self.scope.unit.methods;
        let mut parameters = self.state().parameters.clone();
        let mut check_answer = None;
        let provided = |index: usize| methods.provided[index].unraw().to_string();
        let target = match methods.callees[&id] {
            Callee::Method(index) => {
                let method = &methods.methods[index];
                let [_, output] = types::of_method(method);
                check_answer = (method.sends_token && method.types.is_some())
                    .then(|| quote!(rt::fits::<super::super::#output>));
                let (index, name) = (
                    Literal::usize_unsuffixed(index),
                    method.name.unraw().to_string(),
                );
                quote!(Method(#index, #name))
            }
            Callee::BuiltIn(index) => {
                let (call, name) = (self.scope.unit.calls.add(task), provided(index));
                quote!(BuiltIn(&#call, #name))
            }
            Callee::Fallback(index) => {
                let name = provided(index);
                quote!(Fallback(#name))
            }
            callee => {
                parameters.iter_mut().for_each(settle_machine_arn);
                let child = if let Callee::Child(index) = callee {
                    Some(types::child_aliases(index)[2].clone())
                } else {
                    None
                };
                child.map_or_else(
                    || quote!(Workflow(&super::super::DEFINITION)),
                    |child| quote!(Workflow(super::super::declared::#child)),
                )
            }
        };
        self.work(&Operand {
            source: parameters.as_ref().map_or(Source::Whole, Source::Template),
            ..self.lowered.argument.clone()
        });
        let service = match task.resource.target {
            Target::Function(_) => quote!(Function),
            Target::Activity(_) => quote!(Activity),
            _ if task.has_invocation_type => quote!(LambdaInvokeWithType),
            _ if task.envelope == Envelope::Lambda => quote!(LambdaInvoke),
            Target::Integration(_) | Target::Other => quote!(Other),
        };
        let pattern = match task.resource.pattern {
            Pattern::Response => quote!(Response),
            Pattern::Sync => quote!(Sync),
            Pattern::SyncParsed => quote!(SyncParsed),
            Pattern::Token => quote!(Token),
        };
        let timeout = self.optional_amount("TimeoutSeconds", task.timeout_seconds.as_ref());
        let heartbeat = self.optional_amount("HeartbeatSeconds", task.heartbeat_seconds.as_ref());
        let credentials = self.template("Credentials", task.credentials.as_ref());
        let has_token = task.has_token;
        let (resource, check_answer) = (&task.resource.text, optional(check_answer));
        self.add_static(&quote! {
            pub static TASK: rt::Task = rt::Task {
                resource: #resource,
                service: rt::Service::#service,
                pattern: rt::Pattern::#pattern,
                has_token: #has_token,
                target: rt::Target::#target,
                timeout: #timeout,
                heartbeat: #heartbeat,
                credentials: #credentials,
                check_answer: #check_answer,
            };
        });
    }
}

/// The binding says which workflow to start, so a placeholder in `StateMachineArn` needs no value.
fn settle_machine_arn(parameters: &mut Expr) {
    let ExprKind::Object(members) = &mut parameters.kind else {
        return;
    };
    for (_, arn) in members
        .iter_mut()
        .filter(|(key, _)| key == "StateMachineArn")
    {
        if let ExprKind::Text(pieces) = &arn.kind {
            arn.kind = ExprKind::String(pieces.iter().map(ToString::to_string).collect());
        }
    }
}

fn retrier(retrier: &Retrier) -> TokenStream {
    let Retrier {
        errors,
        full_jitter,
        ..
    } = retrier;
    let [interval, attempts] =
        [retrier.interval_seconds, retrier.max_attempts].map(Literal::u32_unsuffixed);
    let (rate, cap) = (
        Literal::f64_unsuffixed(retrier.backoff_rate),
        optional(retrier.max_delay_seconds.map(Literal::u32_unsuffixed)),
    );
    quote! {
        rt::Retrier {
            errors: &[#(#errors),*],
            interval_seconds: #interval,
            max_attempts: #attempts,
            backoff_rate: #rate,
            max_delay_seconds: #cap,
            full_jitter: #full_jitter,
        }
    }
}
