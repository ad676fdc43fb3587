//! States, and the fields that several kinds share.

use super::{
    CalleeId, Choice, Envelope, Expr, Map, Path, Pattern, Resource, ScopeId, Span, StateId,
};

/// A field that a state's kind or language lacks has its default here.
#[derive(Clone, Debug)]
pub struct State {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub scope: ScopeId,
    pub comment: Option<String>,
    pub language: Language,
    pub input_path: PathField,
    /// `Parameters` or `Arguments`. A Map's `Parameters` is its `item_selector` instead.
    pub parameters: Option<Expr>,
    pub result_selector: Option<Expr>,
    /// How it ends without an error. A Choice takes this way by its `Default`.
    pub exit: Exit,
    pub retry: Vec<Retrier>,
    pub catch: Vec<Catcher>,
    pub kind: Kind,
}

impl State {
    /// The names in its retriers and its catchers, with their places.
    pub fn listed_errors(&self) -> impl Iterator<Item = (Span, &str)> {
        let retried = self.retry.iter().map(|it| (&it.error_spans, &it.errors));
        let caught = self.catch.iter().map(|it| (&it.error_spans, &it.errors));
        (retried.chain(caught))
            .flat_map(|(spans, names)| spans.iter().copied().zip(names.iter().map(String::as_str)))
    }

    /// The states that its rules, its catchers and its own exit lead to.
    pub fn successors(&self) -> impl Iterator<Item = StateId> {
        let rules = match &self.kind {
            Kind::Choice(choice) => &choice.rules[..],
            _ => &[],
        };
        (rules.iter().map(|rule| &rule.exit))
            .chain(self.catch.iter().map(|catcher| &catcher.exit))
            .chain([&self.exit])
            .filter_map(|exit| exit.next)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JsonPath,
    Jsonata,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// Holds `Result`, which has only literals and settings.
    Pass(Option<Expr>),
    Task(Box<Task>),
    Choice(Choice),
    Wait(Wait),
    Succeed,
    Fail {
        error: Option<Expr>,
        cause: Option<Expr>,
    },
    Parallel(Vec<ScopeId>),
    Map(Box<Map>),
}

/// `InputPath`, `ResultPath` or `OutputPath`.
#[derive(Clone, Debug, Default)]
pub enum PathField {
    /// Absent, or `$`.
    #[default]
    Whole,
    Null,
    Path(Path),
}

/// One way out of a state: its own, a Choice rule's or a catcher's.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub assign: Vec<Assignment>,
    pub result_path: PathField,
    /// A rule repeats its Choice's; a catcher has none.
    pub output_path: PathField,
    /// JSONata's `Output`.
    pub output: Option<Expr>,
    /// `None` ends the scope or, in a Choice, means that there is no `Default`.
    pub next: Option<StateId>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Retrier {
    pub span: Span,
    pub errors: Vec<String>,
    pub error_spans: Vec<Span>,
    pub interval_seconds: u32,
    pub max_attempts: u32,
    pub backoff_rate: f64,
    pub max_delay_seconds: Option<u32>,
    pub full_jitter: bool,
}

#[derive(Clone, Debug)]
pub struct Catcher {
    pub span: Span,
    pub comment: Option<String>,
    pub errors: Vec<String>,
    pub error_spans: Vec<Span>,
    pub exit: Exit,
}

/// Here and elsewhere, one `Expr` holds a field's literal, its `...Path` twin or its expression.
#[derive(Clone, Debug)]
pub enum Wait {
    Seconds(Expr),
    Timestamp(Expr),
}

#[derive(Clone, Debug)]
pub struct Task {
    pub resource: Resource,
    pub callee: CalleeId,
    pub envelope: Envelope,
    /// A `.waitForTaskToken` Task has one, and so has a `.sync` Task that passes it on.
    pub has_token: bool,
    pub timeout_seconds: Option<Expr>,
    pub heartbeat_seconds: Option<Expr>,
    pub credentials: Option<Expr>,
    pub model: Model,
    /// Whether it is a `lambda:invoke` that may not wait for its method. Only a module with the
    /// setting `aws` has those.
    pub has_invocation_type: bool,
}

/// What the model of a Task's service is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// Nothing: the Task calls no service, or its handler is free to differ from it.
    Ignored,
    /// Warnings. A handler serves the Task.
    Checked,
    /// Errors, and the call itself.
    BuiltIn,
}

impl Task {
    /// Whether its method only sends a token off, and the result comes by callback.
    pub fn sends_token(&self) -> bool {
        self.resource.pattern == Pattern::Token
    }
}
