//! The functions and statics of each kind of state.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::docs::doc;
use super::expr::Scope;
use super::methods::Callee;
use super::table::{Unit, optional};
use super::{fuse, map, types};
use crate::ir::{
    Choice, Envelope, Expr, ExprKind, Kind, Language, PathField, Pattern, Retrier, State, StateId,
    Target, Task, Wait,
};

/// Collects the items of one state's module.
pub struct Module<'a, 'u> {
    pub scope: Scope<'a, 'u>,
    pub items: TokenStream,
}

/// The items of a state's module, and its `rt::Kind` as seen from outside that.
pub fn emit(unit: &mut Unit<'_>, id: StateId, name: &Ident) -> (TokenStream, TokenStream) {
    let state = &unit.machine[id];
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
    };
    let kind = match &state.kind {
        Kind::Pass(result) => {
            let body = module.pass(result.as_ref());
            module.transform(&body);
            quote!(Pass(#name::run))
        }
        Kind::Choice(choice) => {
            let (skip, body) = (fuse::loops(&mut module, id), module.choice(choice));
            module.transform(&quote!(#skip #body));
            let (rules, has_default) = (
                Literal::usize_unsuffixed(choice.rules.len()),
                state.exit.next.is_some(),
            );
            quote!(Choice { choose: #name::run, rules: #rules, has_default: #has_default })
        }
        Kind::Succeed => {
            module.pass_through();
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
            module.work(state.parameters.as_ref());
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
            module.work(None);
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
        self.items.extend(quote! {
            fn #name(cx: &rt::Cx<'_>, input: &Value) -> Result<Value, rt::Failure> {
                Ok(#value)
            }
        });
        name
    }

    fn input_path(&mut self) -> TokenStream {
        let field = &self.state().input_path;
        let value = self.scope.reading(quote!(input)).select(field);
        optional(value.map(|value| self.add_eval("InputPath", &value)))
    }

    fn transform(&mut self, body: &TokenStream) {
        self.items.extend(quote! {
            pub fn run(cx: &mut rt::Cx<'_>, data: &mut Value) -> Result<rt::Next, rt::Failure> {
                #body
            }
        });
    }

    /// For the states that have no result.
    fn pass_through(&mut self) {
        let State {
            input_path, exit, ..
        } = self.state();
        let (input, output, next) = (
            self.scope.narrow(input_path),
            self.scope.exit(exit, None, ""),
            self.scope.next(exit),
        );
        self.transform(&quote!(#input #output #next));
    }

    fn pass(&mut self, result: Option<&Expr>) -> TokenStream {
        let State {
            input_path,
            parameters,
            exit,
            ..
        } = self.state();
        let selected = self.scope.select(input_path);
        let result = match (result.or(parameters.as_ref()), selected) {
            (Some(template), Some(selected)) => {
                let result = self
                    .scope
                    .reading(quote!(&input))
                    .owned(template, "Parameters");
                Some(quote!({ let input = #selected; #result }))
            }
            (Some(template), None) => Some(self.scope.owned(template, "Parameters")),
            (None, None) if matches!(exit.result_path, PathField::Path(_)) => {
                Some(quote!(data.clone()))
            }
            (None, selected) => selected,
        };
        self.scope.result = result.is_some().then_some("result");
        let result = result.map(|result| quote!(let result = #result;));
        let (output, next) = (self.scope.exit(exit, None, ""), self.scope.next(exit));
        quote!(#result #output #next)
    }

    fn choice(&mut self, choice: &Choice) -> TokenStream {
        let State {
            input_path, exit, ..
        } = self.state();
        let mut body = self.scope.narrow(input_path).unwrap_or_default();
        for (index, rule) in choice.rules.iter().enumerate() {
            let prefix = format!("Choices[{index}]/");
            let condition = self
                .scope
                .at("Choice")
                .condition(&rule.condition, &format!("{prefix}Condition"));
            let output = self.scope.exit(&rule.exit, None, &prefix);
            let (index, next) = (
                Literal::usize_unsuffixed(index),
                rule.exit.next.map(|next| self.scope.unit.id(next)),
            );
            body.extend(
                quote!(if #condition { #output return Ok(rt::Next::by_rule(#index, #next)); }),
            );
        }
        if exit.next.is_none() {
            return quote!(#body Err(cx.no_choice_matched()));
        }
        let (output, next) = (self.scope.exit(exit, None, ""), self.scope.next(exit));
        quote!(#body #output #next)
    }

    fn wait(&mut self, wait: &Wait) {
        let select = self.input_path();
        let (variant, value) = match wait {
            Wait::Seconds(seconds) => (quote!(Seconds), self.amount("Seconds", seconds)),
            Wait::Timestamp(timestamp) => (
                quote!(Timestamp),
                self.field("Timestamp", "Other", timestamp),
            ),
        };
        self.pass_through();
        self.items.extend(quote!(pub static WAIT: rt::Wait = rt::Wait { select: #select, until: rt::Until::#variant(#value), exit: run };));
    }

    /// What Task, Parallel and Map share.
    fn work(&mut self, parameters: Option<&Expr>) {
        let state = self.state();
        let (select, parameters) = (
            self.input_path(),
            self.template(self.parameters_field(), parameters),
        );
        self.scope.result = Some("result");
        let (output, next) = (
            self.scope
                .exit(&state.exit, state.result_selector.as_ref(), ""),
            self.scope.next(&state.exit),
        );
        self.finish(&format_ident!("finish"), &quote!(#output #next));
        self.scope.result = Some("errorOutput");
        let mut catchers = Vec::new();
        for (index, catcher) in state.catch.iter().enumerate() {
            let (name, errors) = (format_ident!("catch_{index}"), &catcher.errors);
            let (output, next) = (
                self.scope
                    .exit(&catcher.exit, None, &format!("Catch[{index}]/")),
                self.scope.next(&catcher.exit),
            );
            self.items.extend(
                catcher
                    .comment
                    .as_deref()
                    .map(|comment| doc("A catcher.", Some(comment))),
            );
            self.finish(&name, &quote!(#output #next));
            catchers.push(quote!(rt::Catcher { errors: &[#(#errors),*], finish: #name }));
        }
        self.scope.result = None;
        let retriers = state.retry.iter().map(retrier);
        self.items.extend(quote! {
            pub static WORK: rt::Work = rt::Work { select: #select, parameters: #parameters, finish, retry: &[#(#retriers),*], catch: &[#(#catchers),*] };
        });
    }

    fn finish(&mut self, name: &Ident, body: &TokenStream) {
        self.items.extend(quote! {
            fn #name(cx: &mut rt::Cx<'_>, data: &mut Value, result: Value) -> Result<rt::Next, rt::Failure> {
                #body
            }
        });
    }

    fn task(&mut self, id: StateId, task: &Task) {
        let methods = self.scope.unit.methods;
        let mut parameters = self.state().parameters.clone();
        let mut check_answer = None;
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
        self.work(parameters.as_ref());
        let service = match task.resource.target {
            Target::Function(_) => quote!(Function),
            Target::Activity(_) => quote!(Activity),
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
        self.items.extend(quote! {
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
