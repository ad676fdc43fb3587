//! Replays a run's history through the driver, and gives what the engine should do next.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Wake, Waker};

use asl_runtime::__private::Failure;
use asl_runtime::__private::engine::{
    Budget, Context, Driver, Progress, ReplayTrace, Setup, Snapshot,
};
use asl_runtime::{Status, Value};
use ecow::eco_format;

use super::batch::{DecisionBatch, withdraw_starts};
use super::checkpoints::BranchCheckpoints;
use super::effects::{Effects, OpenToken};
use super::host::{ReplayHost, Timer};
use super::{
    Begin, Cancel, Completion, Decision, Record, Registry, Revision, Served, Size, repair,
};
use crate::{Error, lock};

/// A run continues as new after this many top-level states, which bounds the cost of a replay even
/// where they add nothing to the history.
const STATES_PER_RUN: u32 = 4096;

/// The work of one step, in units of about one plain state. After that the decider waits for a
/// timer of no length, so that a loop with no effect in it can be stopped and timed out.
const UNITS_PER_STEP: i64 = 1 << 16;

/// The first revision has no budget. It waits for that timer once the driver has yielded this often.
const FIRST_YIELDS_PER_STEP: u32 = 16;

/// A run that has had to wait for that timer this often continues as new, which bounds the cost of
/// a replay where states are costly.
const PAUSES_PER_RUN: u32 = 8;

/// One run of an execution. It does no I/O and reads no clock. Dropping it has no effect.
pub struct Decider {
    record: Arc<Record>,
    served: Served,
    effects: Arc<Mutex<Effects>>,
    /// Until the run has ended.
    driver: Option<Driver<ReplayHost>>,
    woken: Arc<WakeFlag>,
    pause: Option<Timer>,
    /// When the run began. A Wait that was moved is entered at an earlier time.
    began: i64,
    size: Size,
    completions: usize,
    states: u32,
    /// How many steps have run out of budget.
    pauses: u32,
    /// Whether the current top-level state has had its marker.
    has_marker: bool,
    /// The start of the current top-level state, if the run can be redriven.
    restart: Option<Snapshot>,
    redrive: Option<Box<Record>>,
    /// The cause of this run's cancel.
    cancel_cause: Option<String>,
}

#[derive(Default)]
struct WakeFlag(AtomicBool);

impl Decider {
    /// Begins a run at the time that its history gives for that. The only error is
    /// [`Error::NotServed`], after which the engine must leave the execution as it is.
    pub fn start(
        registry: &Registry,
        record: Record,
        now: i64,
    ) -> Result<(Self, DecisionBatch), Error> {
        Self::begin(registry, record, now, |decider| {
            if let Some(Cancel::Due(cause)) = decider.record.cancel.clone() {
                decider.cancel(cause);
            }
            if let Some(entered) = decider.record.repair.as_ref().and_then(|it| it.entered) {
                lock(&decider.effects).now = entered;
            }
            decider.advance()
        })
    }

    /// Ends a run that was stopped before it began, without entering a state.
    pub fn start_stopped(
        registry: &Registry,
        record: Record,
        now: i64,
        reason: Failure,
    ) -> Result<(Self, DecisionBatch), Error> {
        Self::begin(registry, record, now, |decider| {
            decider.interrupt(Status::Aborted, reason)
        })
    }

    fn begin(
        registry: &Registry,
        mut record: Record,
        now: i64,
        first: impl FnOnce(&mut Self) -> Option<Decision>,
    ) -> Result<(Self, DecisionBatch), Error> {
        let served = registry.find(&record.pin)?;
        let started = *record.started.get_or_insert(now);
        if let Begin::Redrive(..) = record.begin {
            record.redriven = Some(now);
        }
        let setup = Setup {
            definition: served.definition,
            limits: served.workflow.limits(served.definition),
            observed: record.policy.keeps_history || !served.workflow.observers().is_empty(),
            context: Some(Arc::new(Context {
                input: record.input.clone(),
                started,
                redrive_count: record.redrive_count,
                redriven: record.redriven,
                extra: record.context.clone(),
                ..Context::default()
            })),
            format_1: record.policy.revision == Revision::First,
        };
        let mut decider = Self {
            effects: Arc::new(Mutex::new(Effects::new(now, &record.policy))),
            size: Size {
                entries: 0,
                bytes: record.bytes(),
            },
            record: Arc::new(record),
            served,
            driver: None,
            woken: Arc::default(),
            pause: None,
            began: now,
            completions: 0,
            states: 0,
            pauses: 0,
            has_marker: false,
            restart: None,
            redrive: None,
            cancel_cause: None,
        };
        let (host, record) = (decider.host(), &decider.record);
        let driver = match &record.begin {
            Begin::Start => Driver::start(host, setup, record.input.clone()),
            Begin::Resume(snapshot) | Begin::Redrive(snapshot, _) => {
                Driver::resume(host, setup, snapshot.clone()).map(|mut driver| {
                    repair::add_events(&mut driver, record);
                    driver
                })
            }
            Begin::Group(request) => Driver::group(host, setup, request),
        };
        let last = match driver {
            Ok(driver) => {
                decider.restart = driver.host().branches.as_ref().map(|_| driver.snapshot());
                decider.driver = Some(driver);
                first(&mut decider)
            }
            Err(error) => Some(Decision::Close(Err(error))),
        };
        let batch = decider.finish_batch(last);
        Ok((decider, batch))
    }

    /// Takes the next completion of the history, with its time. Once the run has ended, the batch
    /// is empty.
    pub fn feed(&mut self, completion: Completion, now: i64) -> DecisionBatch {
        self.size.add(completion.bytes());
        self.completions += 1;
        let mut effects = lock(&self.effects);
        effects.advance_to(now);
        let interruption = match completion {
            Completion::Stop(reason) => Some((Status::Aborted, reason)),
            Completion::Refused(id, failure) if effects.is_timer(&id) => {
                Some((Status::Failed, failure))
            }
            Completion::Cancel(cause) => {
                drop(effects);
                self.cancel(cause);
                let last = self.advance();
                return self.finish_batch(last);
            }
            completion => {
                effects
                    .complete(completion)
                    .into_iter()
                    .for_each(Waker::wake);
                None
            }
        };
        drop(effects);
        let last = match interruption {
            Some((status, failure)) => self.interrupt(status, failure),
            None => self.advance(),
        };
        self.finish_batch(last)
    }

    /// Whether an answer or a heartbeat for `token` would be taken.
    pub fn awaits(&self, token: &str) -> bool {
        lock(&self.effects).awaits(token)
    }

    /// Says why an answer does not fit the type declared for its Task, if it does not.
    pub fn check(&self, completion: &Completion) -> Result<(), String> {
        lock(&self.effects).check(completion)
    }

    /// What waits with `token`, if anything does.
    pub fn token(&self, token: &str) -> Option<OpenToken> {
        lock(&self.effects).token(token)
    }

    /// Whether it has decided to close, or to continue as new.
    pub fn has_ended(&self) -> bool {
        self.driver.is_none()
    }

    /// After it has closed without success: the record of a run that carries on from there, if the
    /// policy keeps history.
    pub fn take_redrive(&mut self) -> Option<Box<Record>> {
        self.redrive.take()
    }

    /// How large the run's history is.
    pub fn size(&self) -> Size {
        self.size
    }

    /// What the run began with.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// What serves it.
    pub fn served(&self) -> &Served {
        &self.served
    }

    /// Tells the workflow's observers of a batch. Do not call it in a replay.
    pub fn notify(&self, batch: &DecisionBatch) {
        batch.notify(&self.served);
    }

    fn host(&self) -> ReplayHost {
        ReplayHost {
            record: self.record.clone(),
            served: self.served.clone(),
            effects: self.effects.clone(),
            branches: BranchCheckpoints::of(&self.record),
            budget: Budget::replayable(match self.record.policy.revision {
                Revision::First => i64::MAX,
                Revision::Second => UNITS_PER_STEP,
            }),
            is_cancelled: self.record.cancel == Some(Cancel::Raised),
            events: Vec::new(),
            progress: Vec::new(),
            traced: (self.record.policy.keeps_history && ReplayTrace::is_wanted()).then(Vec::new),
        }
    }

    /// Runs the driver until it waits. Gives the decision that ends the run, if it ends.
    fn advance(&mut self) -> Option<Decision> {
        let waker = Waker::from(self.woken.clone());
        let mut cx = task::Context::from_waker(&waker);
        let mut yields = 0;
        self.pause = None;
        self.driver.as_ref()?.host().budget.refill();
        loop {
            let driver = self.driver.as_mut()?;
            self.woken.0.store(false, Ordering::Relaxed);
            match driver.poll_state(&mut cx) {
                Poll::Ready(Ok(Progress::Succeeded(output))) => {
                    return Some(Decision::Close(Ok(output)));
                }
                Poll::Ready(Err(error)) => return Some(Decision::Close(Err(error))),
                Poll::Ready(Ok(Progress::Paused)) => {
                    self.states += 1;
                    self.has_marker = false;
                    lock(&self.effects).advance_to(self.began);
                    if let Some(branches) = &mut driver.host_mut().branches {
                        *branches = BranchCheckpoints::default();
                        self.restart = Some(driver.snapshot());
                    }
                    // A run always waits at least once, so that there is a time to stop it.
                    if self.completions == 0 && self.states >= STATES_PER_RUN {
                        break;
                    }
                    if self.should_continue() {
                        let snapshot = self.driver.as_ref()?.snapshot();
                        let mut record = self.next_record(Begin::Resume(snapshot));
                        record.cancel = self.cancel_to_carry();
                        return Some(Decision::Continue(record));
                    }
                }
                Poll::Pending if driver.host().budget.end_poll(&cx) => {
                    self.pauses += 1;
                    break;
                }
                Poll::Pending if !self.woken.0.load(Ordering::Relaxed) => return None,
                Poll::Pending if self.record.policy.revision != Revision::First => {}
                Poll::Pending if yields < FIRST_YIELDS_PER_STEP => yields += 1,
                Poll::Pending => break,
            }
        }
        let id = eco_format!("pause-{}", self.completions);
        self.pause = Some(self.driver.as_ref()?.host().timer(id, 0));
        None
    }

    /// Only an execution's first cancel counts.
    fn cancel(&mut self, cause: String) {
        if let Some(driver) = &mut self.driver
            && !std::mem::replace(&mut driver.host_mut().is_cancelled, true)
        {
            driver.cancel(&Failure::cancelled(&cause));
            self.cancel_cause = Some(cause);
        }
    }

    /// What the next run must know of a cancel.
    fn cancel_to_carry(&self) -> Option<Cancel> {
        let driver = self.driver.as_ref().filter(|it| it.host().is_cancelled)?;
        let due = self.cancel_cause.clone().filter(|_| driver.is_cancel_due());
        Some(due.map_or(Cancel::Raised, Cancel::Due))
    }

    fn should_continue(&self) -> bool {
        let limit = self.record.policy.continue_at;
        let is_large = self.size.entries >= limit.entries || self.size.bytes >= limit.bytes;
        self.states >= STATES_PER_RUN
            || self.pauses >= PAUSES_PER_RUN
            || (self.completions > 0 && is_large)
    }

    fn next_record(&self, begin: Begin) -> Box<Record> {
        let mut record = Box::new(Record {
            begin,
            cancel: None,
            repair: None,
            ..Record::clone(&self.record)
        });
        if !self.served.definition.reads_context {
            record.input = Value::NULL;
        }
        record
    }

    fn redrive_record(&mut self, error: Option<&str>) -> Option<Box<Record>> {
        let driver = self.driver.as_ref()?;
        let snapshot = Snapshot {
            events: driver.snapshot().events,
            ..self.restart.take()?
        };
        // The results that were too large together must not be kept.
        let branches = driver
            .host()
            .branches
            .as_ref()
            .filter(|_| error != Some("States.DataLimitExceeded"));
        let mut record = self.next_record(Begin::Redrive(
            snapshot,
            branches.map(BranchCheckpoints::to_value).into(),
        ));
        record.redrive_count += 1;
        Some(record)
    }

    fn interrupt(&mut self, status: Status, failure: Failure) -> Option<Decision> {
        Some(Decision::Close(Err(self
            .driver
            .as_mut()?
            .interrupt(status, failure))))
    }

    /// Gathers what has been decided.
    fn finish_batch(&mut self, mut last: Option<Decision>) -> DecisionBatch {
        let mut batch = DecisionBatch::default();
        if last.is_none() {
            batch.decisions = lock(&self.effects).take_decisions();
            if let Some(driver) = self.driver.as_ref().filter(|_| !self.has_marker) {
                self.has_marker = true;
                batch
                    .decisions
                    .insert(0, Decision::Marker(driver.current().0.name));
            }
            batch
                .decisions
                .iter()
                .for_each(|decision| self.size.add(decision.bytes()));
            last = self
                .overflow()
                .and_then(|failure| self.interrupt(Status::Failed, failure));
        }
        if let Some(host) = self.driver.as_mut().map(Driver::host_mut) {
            batch.events = std::mem::take(&mut host.events);
            batch.progress = std::mem::take(&mut host.progress);
            batch.traced = host.traced.as_mut().map(std::mem::take).unwrap_or_default();
        }
        if let Some(last) = last {
            if let Decision::Close(Err(error)) = &last {
                self.redrive = self.redrive_record(error.name());
            }
            (self.driver, self.pause) = (None, None);
            batch.decisions.extend(lock(&self.effects).take_decisions());
            withdraw_starts(&mut batch.decisions);
            batch.decisions.push(last);
        }
        batch.tokens = std::mem::take(&mut lock(&self.effects).changed_tokens);
        batch
    }

    fn overflow(&self) -> Option<Failure> {
        let (size, limit) = (self.size, self.record.policy.fail_at);
        let (most, unit) = if size.entries > limit.entries {
            (limit.entries, "entries")
        } else if size.bytes > limit.bytes {
            (limit.bytes, "bytes")
        } else {
            return None;
        };
        Some(Failure::named(
            "States.Runtime",
            format_args!(
                "The history passed this engine's limit of {most} {unit} within one top-level \
                 state. Move the loop to the top level, or split the work among child executions."
            ),
        ))
    }
}

impl Wake for WakeFlag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl fmt::Debug for Decider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Decider")
            .field("execution", &self.record.id)
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}
