//! What an execution shares with its handlers on every engine: its name, clock, randomness and
//! options, its spans, and the attempts of its Tasks.

mod attempt;
mod cancel;
mod durable;
pub(crate) mod family;
mod options;
#[cfg(feature = "tracing")]
mod replay_trace;
mod seed;
#[cfg_attr(not(feature = "tracing"), path = "untraced.rs")]
pub(crate) mod tracing;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use asl_primitives::entropy;
use ecow::EcoString;
use tokio::time::Instant;

pub(crate) use attempt::{Attempt, AttemptResult, poll_expiry, poll_guarded};
pub(crate) use cancel::Canceller;
pub use durable::{Cancellation, DurableAttempt};
pub(crate) use options::Options;
#[cfg(feature = "tracing")]
pub use replay_trace::ReplayTrace;
#[cfg(not(feature = "tracing"))]
pub use tracing::ReplayTrace;

use self::family::Family;
use crate::arn::Location;
use crate::budget::Budget;
use crate::definition::{Context, Environment};
use crate::failure::Failure;
use crate::position::Position;
use crate::{Observer, Value};

/// What a [`ReplayTrace`] follows.
#[derive(Debug)]
pub enum Traced {
    /// Also one of a distributed Map's item.
    Event(crate::Event),
    /// Such an item has ended.
    Progress(crate::MapProgress),
}

/// What an execution shares with its handlers and its handle. Each part is made when first needed.
pub(crate) struct ExecutionInfo {
    pub options: Arc<Options>,
    /// Used only by an embedded execution.
    pub budget: Budget,
    extras: OnceLock<Box<Extras>>,
}

/// The parts that most executions never need, boxed so that those do not pay for them.
#[derive(Default)]
pub(crate) struct Extras {
    pub name: OnceLock<EcoString>,
    /// Tells a durable execution's idempotency keys from those of earlier ones with its name.
    pub incarnation: Option<EcoString>,
    /// Present if this stands for one attempt of a durable execution.
    pub durable: Option<Box<DurableAttempt>>,
    /// An Express execution's ARN, which its name does not give, since names may repeat.
    pub express_arn: Option<EcoString>,
    /// A durable execution's, which may not be that of the options any more.
    pub location: Option<Location>,
    /// A time in milliseconds since the Unix epoch, and when it was. Counting on from there with
    /// tokio's clock makes virtual time work.
    pub clock: OnceLock<(i64, Instant)>,
    pub seed: Option<u64>,
    /// An object of members for the context object, or `null`.
    pub context: Value,
    pub observers: Vec<Arc<dyn Observer>>,
    /// Why it was stopped.
    pub stop: Mutex<Option<Failure>>,
    pub cancel: cancel::CancelRequest,
    pub family: Family,
    #[cfg(feature = "tracing")]
    pub trace: OnceLock<Box<tracing::Trace>>,
    #[cfg(feature = "testing")]
    pub interceptor: Option<Box<dyn Interceptor>>,
    #[cfg(feature = "object-store")]
    pub readers: asl_objects::Readers,
}

/// Sees the events of an execution and its children, and may answer their calls. The test kit is one.
#[cfg(feature = "testing")]
pub(crate) trait Interceptor: Send + Sync {
    fn for_child(&self) -> Box<dyn Interceptor>;
    fn event(&self, event: &crate::Event);
    /// What serves `call`, unless its handler or its child workflow does.
    fn intercept(&self, call: &crate::driver::Call) -> Option<Serve>;
}

#[cfg(feature = "testing")]
pub(crate) type Serve = Box<dyn FnOnce(Attempt) -> crate::sync::BoxFuture<'static, AttemptResult>>;

impl ExecutionInfo {
    #[inline]
    pub fn new(options: Arc<Options>, extras: Option<Box<Extras>>) -> Arc<Self> {
        Arc::new(Self {
            options,
            budget: Budget::embedded(),
            extras: extras.map_or_else(OnceLock::new, OnceLock::from),
        })
    }

    /// For a child execution, started at `position`.
    pub fn child(&self, name: &str, position: &Position, family: Family) -> Arc<Self> {
        let seed = self
            .extras()
            .seed
            .map(|seed| seed::of_child(seed, position, name));
        let extras = Extras {
            name: EcoString::from(name).into(),
            clock: self.clock().into(),
            seed,
            family,
            #[cfg(feature = "testing")]
            interceptor: self.interceptor().map(Interceptor::for_child),
            ..Extras::default()
        };
        Self::new(self.options.clone(), Some(Box::new(extras)))
    }

    pub fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    #[inline]
    pub fn extras_if_any(&self) -> Option<&Extras> {
        self.extras.get().map(Box::as_ref)
    }

    pub fn durable(&self) -> Option<&DurableAttempt> {
        self.extras_if_any()?.durable.as_deref()
    }

    #[inline]
    pub fn observers(&self) -> impl Iterator<Item = &Arc<dyn Observer>> {
        self.options.observers.iter().chain(
            self.extras_if_any()
                .map_or(&[][..], |extras| &extras.observers),
        )
    }

    /// Whether anything wants its events.
    #[inline]
    pub fn is_observed(&self) -> bool {
        #[cfg(feature = "tracing")]
        if self.trace().is_some() {
            return true;
        }
        #[cfg(feature = "testing")]
        if self.interceptor().is_some() {
            return true;
        }
        self.observers().next().is_some()
    }

    #[cfg(feature = "tracing")]
    #[inline]
    pub fn trace(&self) -> Option<&tracing::Trace> {
        self.extras_if_any()?.trace.get().map(Box::as_ref)
    }

    #[cfg(feature = "testing")]
    #[inline]
    pub fn interceptor(&self) -> Option<&dyn Interceptor> {
        self.extras_if_any()?.interceptor.as_deref()
    }

    /// What the context object shows of an execution that starts now.
    pub fn context(&self, input: Value) -> Context {
        Context {
            input,
            started: self.now(),
            extra: self.extras().context.clone(),
            express_arn: self.extras().express_arn.clone(),
            ..Context::default()
        }
    }

    pub fn name(&self) -> &str {
        self.extras()
            .name
            .get_or_init(|| entropy::uuid(self.random(&Position::default(), 0)).into())
    }

    pub fn location(&self) -> &Location {
        let stored = self.extras_if_any().and_then(|it| it.location.as_ref());
        stored.unwrap_or(&self.options.location)
    }

    pub fn now(&self) -> i64 {
        let (millis, instant) = self.clock();
        millis.saturating_add(instant.elapsed().as_millis().try_into().unwrap_or(i64::MAX))
    }

    pub fn random(&self, position: &Position, draw: u32) -> u128 {
        match self.extras_if_any().and_then(|extras| extras.seed) {
            Some(seed) => seed::bits(seed, position, draw),
            None => unguessable(),
        }
    }

    fn clock(&self) -> (i64, Instant) {
        *self
            .extras()
            .clock
            .get_or_init(|| Extras::clock_at(SystemTime::now()))
    }
}

/// What runs an embedded execution's states: the driver's host, or the typed code.
pub(crate) trait InProcess {
    fn info(&self) -> &ExecutionInfo;
}

impl<T: InProcess> Environment for T {
    fn now(&self) -> i64 {
        self.info().now()
    }

    fn random(&self, position: &Position, draw: u32) -> u128 {
        self.info().random(position, draw)
    }

    fn execution_name(&self) -> &str {
        self.info().name()
    }

    fn location(&self) -> &Location {
        self.info().location()
    }

    fn setting(&self, key: &str) -> &str {
        self.info().options.setting(key)
    }

    #[inline]
    fn budget(&self) -> &Budget {
        &self.info().budget
    }
}

impl Extras {
    pub fn clock_at(time: SystemTime) -> (i64, Instant) {
        let millis =
            |distance: std::time::Duration| i64::try_from(distance.as_millis()).unwrap_or(i64::MAX);
        (
            time.duration_since(SystemTime::UNIX_EPOCH)
                .map_or_else(|before| -millis(before.duration()), millis),
            Instant::now(),
        )
    }
}

/// Random bits from the operating system.
///
/// # Panics
///
/// If that has none to give.
pub fn unguessable() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    u128::from_le_bytes(bytes)
}
