//! A compiled machine: its state functions, and the static facts that the driver needs about them.

mod cx;

use std::any::Any;
use std::panic::RefUnwindSafe;

pub(crate) use cx::{Config, Frame, MapItem, Tracking};
pub use cx::{Context, Cx, Environment};

use crate::Value;
use crate::dialect::Dialect;
use crate::failure::{Class, Failure};
use crate::value::Error;

/// Computes a field's value from the data that the field reads.
pub type Eval = fn(&Cx<'_>, &Value) -> Result<Value, Failure>;

/// Turns a state's input into its output, in place. After an error the input is as it was.
pub type Transform = fn(&mut Cx<'_>, &mut Value) -> Result<Next, Failure>;

/// Like [`Transform`], given also a result or an error output.
pub type Finish = fn(&mut Cx<'_>, &mut Value, Value) -> Result<Next, Failure>;

/// Gives the name of a type that a value does not fit, and why.
pub type CheckAnswer = fn(&Value) -> Result<(), (&'static str, Error)>;

pub struct Definition {
    pub name: &'static str,
    pub dialect: Dialect,
    /// A hash of the definition that ignores comments and layout.
    pub fingerprint: &'static str,
    pub timeout_seconds: Option<u64>,
    pub start: u32,
    /// The states of all scopes. The first `top_level` are the machine's own.
    pub states: &'static [State],
    pub top_level: u32,
    /// Names, by slot.
    pub variables: &'static [&'static str],
    /// The keys of the placeholders that are filled when the workflow is built.
    pub settings: &'static [&'static str],
    /// The other machines that its Tasks are bound to.
    pub children: &'static [&'static Definition],
    /// Earlier versions of it, whose Tasks call the same methods.
    pub earlier: &'static [&'static Definition],
    /// Whether it reads more of the context object than the current item and the task token.
    pub reads_context: bool,
}

pub struct State {
    pub name: &'static str,
    pub jsonata: bool,
    pub kind: Kind,
}

pub enum Kind {
    Pass(Transform),
    Choice {
        choose: Transform,
        rules: u32,
        has_default: bool,
    },
    Succeed(Transform),
    Fail(Transform),
    Wait(&'static Wait),
    Task(&'static Work, &'static Task),
    Parallel(&'static Work, &'static [u32]),
    Map(&'static Work, &'static Map),
}

/// Where a state leads, and by which of its ways out.
#[derive(Clone, Copy)]
pub struct Next {
    pub(crate) state: u32,
    pub(crate) via: Via,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// `Next`, `End` or `Default`.
    Exit,
    Rule(u32),
    Catcher(u32),
}

pub struct Wait {
    /// `InputPath`.
    pub select: Option<Eval>,
    pub until: Until,
    pub exit: Transform,
}

pub enum Until {
    Seconds(Amount),
    Timestamp(Field),
}

/// What Task, Parallel and Map share.
pub struct Work {
    /// `InputPath`. The other `Eval`s of the state read its result.
    pub select: Option<Eval>,
    pub parameters: Option<Eval>,
    pub finish: Finish,
    pub retry: &'static [Retrier],
    pub catch: &'static [Catcher],
}

pub struct Retrier {
    pub errors: &'static [&'static str],
    pub interval_seconds: u32,
    pub max_attempts: u32,
    pub backoff_rate: f64,
    pub max_delay_seconds: Option<u32>,
    pub full_jitter: bool,
}

pub struct Catcher {
    pub errors: &'static [&'static str],
    pub finish: Finish,
}

/// A computed field, with its path or expression for messages.
pub struct Field(pub &'static str, pub Eval);

/// A whole number.
pub enum Amount {
    Unset,
    Fixed(u64),
    Computed(Field),
}

pub struct Task {
    pub resource: &'static str,
    pub service: Service,
    pub pattern: Pattern,
    pub has_token: bool,
    pub target: Target,
    pub timeout: Amount,
    pub heartbeat: Amount,
    pub credentials: Option<Eval>,
    /// Checks a callback's output against the type declared for it.
    pub check_answer: Option<CheckAnswer>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Function,
    Activity,
    /// `lambda:invoke` of a known function, whose method sees only payloads.
    LambdaInvoke,
    /// The same, with an `InvocationType` to honour.
    LambdaInvokeWithType,
    Other,
}

impl Service {
    #[inline]
    pub(crate) fn is_lambda_invoke(self) -> bool {
        matches!(self, Self::LambdaInvoke | Self::LambdaInvokeWithType)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Response,
    Sync,
    SyncParsed,
    Token,
}

pub enum Target {
    /// The index and name of a method of `Tasks`.
    Method(u32, &'static str),
    Workflow(&'static Definition),
    /// The `BuiltIn` function that makes the call, and the name that its method would have.
    BuiltIn(&'static (dyn Any + Send + Sync), &'static str),
    /// The builder's fallback handler, and the name that its method would have.
    Fallback(&'static str),
}

// The `Any` is only ever read. Without this, each public type that names a definition would lose the trait.
impl RefUnwindSafe for Target {}

pub struct Map {
    pub body: u32,
    pub distributed: bool,
    pub label: Option<&'static str>,
    pub items: Option<Field>,
    pub item_selector: Option<Eval>,
    pub max_concurrency: Amount,
    pub tolerated_count: Amount,
    pub tolerated_percentage: Option<Field>,
    pub reader: Option<Reader>,
    pub batcher: Option<Batcher>,
    pub writer: Option<Writer>,
}

pub struct Reader {
    pub resource: &'static str,
    pub parameters: Option<Eval>,
    pub config: Eval,
    pub max_items: Amount,
}

pub struct Batcher {
    pub max_items: Amount,
    pub max_bytes: Amount,
    pub batch_input: Option<Eval>,
}

pub struct Writer {
    /// Present if the results are exported.
    pub parameters: Option<Eval>,
    pub transformation: Transformation,
    pub json_lines: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transformation {
    None,
    Compact,
    Flatten,
}

impl Definition {
    /// Stands in for a definition with errors, which does not compile.
    pub const EMPTY: Self = Self {
        name: "",
        dialect: Dialect::Spec,
        fingerprint: "",
        timeout_seconds: None,
        start: 0,
        states: &[],
        top_level: 0,
        variables: &[],
        settings: &[],
        children: &[],
        earlier: &[],
        reads_context: false,
    };

    /// This machine and every one that it can start, each once.
    pub fn family(&'static self) -> Vec<&'static Self> {
        let mut family = vec![self];
        let mut visited = 0;
        while let Some(&machine) = family.get(visited) {
            visited += 1;
            for &child in machine.children {
                if !family.iter().any(|&known| known.is(child)) {
                    family.push(child);
                }
            }
        }
        family
    }

    /// Its earlier versions, and then itself.
    pub fn versions(&'static self) -> impl Iterator<Item = &'static Self> {
        self.earlier.iter().copied().chain([self])
    }

    /// Its [`family`](Self::family), with the earlier versions of each member.
    pub fn family_versions(&'static self) -> impl Iterator<Item = &'static Self> {
        self.family().into_iter().flat_map(Self::versions)
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// Whether `other` is a version of this machine, or of one that it can start.
    pub fn includes(&self, other: &Self) -> bool {
        self.is(other) || (self.children.iter().chain(self.earlier)).any(|it| it.includes(other))
    }

    /// Whether the history has `state` aborted when its `failure` ends a branch of a Parallel.
    pub(crate) fn counts_as_aborted(&self, state: &State, failure: &Failure) -> bool {
        state.task().is_some()
            && *failure.class() != Class::Terminal
            && self.dialect.aborts_failed_task()
    }

    /// The index of the state with this name, in any scope.
    pub fn find(&self, name: &str) -> Option<u32> {
        (0..)
            .zip(self.states)
            .find_map(|(index, state)| (state.name == name).then_some(index))
    }
}

impl State {
    #[inline]
    pub fn work(&self) -> Option<&'static Work> {
        match self.kind {
            Kind::Task(work, _) | Kind::Parallel(work, _) | Kind::Map(work, _) => Some(work),
            _ => None,
        }
    }

    #[inline]
    pub fn task(&self) -> Option<&'static Task> {
        if let Kind::Task(_, task) = self.kind {
            Some(task)
        } else {
            None
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Pass(_) => "Pass",
            Kind::Choice { .. } => "Choice",
            Kind::Succeed(_) => "Succeed",
            Kind::Fail(_) => "Fail",
            Kind::Wait(_) => "Wait",
            Kind::Task(..) => "Task",
            Kind::Parallel(..) => "Parallel",
            Kind::Map(..) => "Map",
        }
    }
}

impl Task {
    /// Says why a callback's output is not of the type declared for it, if it is not.
    #[inline]
    pub fn check_output(&self, output: &Value) -> Result<(), String> {
        (self.check_answer.map_or(Ok(()), |check| check(output)))
            .map_err(|(wanted, error)| format!("callback's output is no `{wanted}`: {error}"))
    }

    /// Whether its history has a `TaskSubmitted`.
    #[inline]
    pub(crate) fn is_submitted(&self) -> bool {
        !matches!(self.service, Service::Function | Service::Activity)
            && self.pattern != Pattern::Response
    }

    /// Whether it waits for a job or a callback, or sends heartbeats.
    #[inline]
    pub(crate) fn is_long_running(&self) -> bool {
        self.pattern != Pattern::Response || !matches!(self.heartbeat, Amount::Unset)
    }
}

impl Next {
    pub const END: Self = Self::to(u32::MAX);

    #[inline]
    pub const fn to(state: u32) -> Self {
        Self {
            state,
            via: Via::Exit,
        }
    }

    #[inline]
    pub const fn by_rule(rule: u32, state: u32) -> Self {
        Self {
            state,
            via: Via::Rule(rule),
        }
    }
}

impl Work {
    /// Stands in for the work of a state that has none.
    pub(crate) const PLAIN: Self = Self {
        select: None,
        parameters: None,
        finish: end_with_result,
        retry: &[],
        catch: &[],
    };
}

#[expect(clippy::unnecessary_wraps, reason = "it is a `Finish`")]
fn end_with_result(_: &mut Cx<'_>, data: &mut Value, result: Value) -> Result<Next, Failure> {
    *data = result;
    Ok(Next::END)
}
