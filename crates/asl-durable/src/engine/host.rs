//! The host under a decider's driver: it performs nothing, and turns each effect into decisions.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use asl_runtime::__private::engine::{
    BYTES_PER_UNIT, Budget, Call, Checkpoints, Child, Chunking, Environment, Host, Location,
    Position, Request, Traced, event_cost, is_in_map_run, uuid,
};
use asl_runtime::__private::{Definition, Failure, Target};
use asl_runtime::{Event, MapProgress, Value};
use ecow::{EcoString, eco_format};

use super::checkpoints::BranchCheckpoints;
use super::effects::{Effect, Effects, Key};
use super::{
    Attempt, Begin, Decision, Id, Record, Revision, Served, TaskRequest, Version, Work,
    execution_id, secret,
};
use crate::lock;

pub(super) struct ReplayHost {
    pub record: Arc<Record>,
    pub served: Served,
    pub effects: Arc<Mutex<Effects>>,
    /// Present if the run can be redriven.
    pub branches: Option<BranchCheckpoints>,
    pub budget: Budget,
    pub is_cancelled: bool,
    pub events: Vec<Event>,
    pub progress: Vec<MapProgress>,
    /// Present if spans are made of the run.
    pub traced: Option<Vec<Traced>>,
}

/// An effect as the driver holds it.
pub(super) enum Pending {
    Open(Arc<Mutex<Effects>>, Key),
    Ready(Result<Value, Failure>),
}

pub(super) struct Timer(Pending);

impl Environment for ReplayHost {
    fn now(&self) -> i64 {
        lock(&self.effects).now
    }

    fn random(&self, position: &Position, draw: u32) -> u128 {
        secret::derive(&self.record, format_args!("random {position} {draw}"))
    }

    fn execution_name(&self) -> &str {
        &self.record.name
    }

    fn location(&self) -> &Location {
        &self.record.location
    }

    fn setting(&self, key: &str) -> &str {
        self.served.workflow.setting(key)
    }

    fn budget(&self) -> &Budget {
        &self.budget
    }
}

impl Host for ReplayHost {
    const REPLAYS: bool = true;

    type Timer = Timer;
    type Pending = Pending;

    fn sleep(&mut self, position: &Position, duration: Duration) -> Timer {
        // If this is the pause before a retry, all the state's branches start over.
        if let Some(branches) = &mut self.branches {
            branches.forget_within(&position.visit());
        }
        if duration.is_zero() {
            return Timer(Pending::Ready(Ok(Value::NULL)));
        }
        let millis = duration
            .as_nanos()
            .div_ceil(1_000_000)
            .try_into()
            .unwrap_or(i64::MAX);
        self.timer(eco_format!("timer-{position}"), millis)
    }

    fn call(&mut self, call: Call) -> Pending {
        if let Some(activity) = self.record.worker_activities[call.task.resource].as_str() {
            return self.open(self.offer(call, activity));
        }
        let millis = |seconds: u32| i64::from(seconds) * 1000;
        let revision = self.record.policy.revision;
        let mut effect = Effect {
            name: eco_format!("{}", call.position),
            token: call.token.as_deref().map(str::to_owned),
            task_state: call.state.name,
            task: Some(call.task),
            prefers_answer: call.prefers_answer(),
            ..Effect::default()
        };
        // Other tasks are timed by their worker, so that an outage does not count against them.
        if call.token.is_some() || matches!(call.task.target, Target::Workflow(_)) {
            effect.deadline = call
                .timeout_seconds
                .map(|seconds| self.now() + millis(seconds));
            effect.heartbeat = call.heartbeat_seconds.map(millis);
            effect.defers_heartbeat_clock =
                revision >= Revision::Second && call.defers_heartbeat_clock();
        }
        effect.job = Some(match call.task.target {
            Target::Method(_, handler)
            | Target::BuiltIn(_, handler)
            | Target::Fallback(handler) => self.task(
                eco_format!("task-{}", effect.name),
                handler,
                Work::Call(Attempt::of(call, self.record.redrive_count, self.now())),
            ),
            Target::Workflow(definition) => {
                let id = eco_format!("child-{}", effect.name);
                let name = || self.child_name(&id);
                let (pattern, location) = (call.task.pattern, self.location());
                let mut child = Child::new(definition, pattern, &call.input, location, name);
                if revision >= Revision::Second {
                    let limits = self.served.workflow.limits(call.definition);
                    let depth = self.record.depth.unwrap_or(0);
                    child = child.and_then(|child| child.check_name()?.nest(depth, &limits));
                }
                let child = match child {
                    Ok(child) => child,
                    Err(failure) => return Pending::Ready(Err(failure)),
                };
                let mut record = self.child(&id, definition, &child.name);
                if definition.is(self.served.definition) {
                    record.pin = self.served.current_pin();
                }
                record.input = child.input.clone();
                record.depth = Some(child.depth).filter(|&depth| depth > 0);
                let awaited = child.is_awaited();
                effect.child = Some(Box::new(child));
                Decision::StartChild {
                    id,
                    record,
                    awaited,
                }
            }
        });
        self.open(effect)
    }

    fn is_offered(&self, call: &Pending) -> bool {
        !self.record.worker_activities.is_null()
            && matches!(call, Pending::Open(effects, key) if lock(effects).is_offered(*key))
    }

    fn take_worker(&mut self, call: &Pending) -> Option<Value> {
        match call {
            Pending::Open(effects, key) if !self.record.worker_activities.is_null() => {
                lock(effects).take_worker(*key)
            }
            _ => None,
        }
    }

    fn request(&mut self, position: &Position, serial: u64, request: Request) -> Pending {
        let kind = match request {
            Request::Read(_) => "read",
            Request::Write(_) => "write",
            Request::Group(_) => "group",
        };
        let name = eco_format!("{kind}-{position}-{serial}");
        let id = name.clone();
        let job = match request {
            Request::Read(read) => self.task(id, Work::READ, Work::Read(read)),
            Request::Write(write) => self.task(id, Work::WRITE, Work::Write(write)),
            Request::Group(group) => {
                let mut record = self.child(&id, self.served.definition, &self.child_name(&id));
                // A group's tasks have the idempotency keys that they would have in the parent.
                record.incarnation.clone_from(&self.record.incarnation);
                record.name.clone_from(&self.record.name);
                record.context = self.record.context.clone();
                record.depth = self.record.depth;
                record.begin = Begin::Group(group);
                Decision::StartChild {
                    id,
                    record,
                    awaited: true,
                }
            }
        };
        self.open(Effect {
            name,
            job: Some(job),
            ..Effect::default()
        })
    }

    fn cancel_child(&mut self, _: &Position, effect: &Pending, error: &Failure) -> bool {
        matches!(effect, Pending::Open(effects, key) if lock(effects).cancel_child(*key, error))
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }

    fn token(&mut self, position: &Position) -> EcoString {
        secret::token(&self.record, position).into()
    }

    fn event(&mut self, event: Event) {
        if let Some(traced) = &mut self.traced {
            traced.push(Traced::Event(event.clone()));
        }
        if !is_in_map_run(&event) {
            // Whether a worker has observers must not change what it decides.
            if self.record.policy.keeps_history {
                self.budget.charge(event_cost(&event));
            }
            self.events.push(event);
        }
    }

    fn map_progress(&mut self, progress: &MapProgress) {
        if let Some(traced) = &mut self.traced {
            traced.push(Traced::Progress(progress.clone()));
        }
        // A group knows only its own share.
        if !matches!(self.record.begin, Begin::Group(_)) {
            self.progress.push(progress.clone());
        }
    }

    fn checkpoints(&mut self) -> Option<&mut dyn Checkpoints> {
        Some(self.branches.as_mut()?)
    }

    fn chunking(&self) -> Chunking {
        let policy = &self.record.policy;
        Chunking {
            items: policy.chunk_items,
            bytes: policy.chunk_bytes,
            groups: policy.groups,
        }
    }
}

impl ReplayHost {
    pub fn timer(&self, name: Id, millis: i64) -> Timer {
        let deadline = Some(self.now().saturating_add(millis));
        Timer(self.open(Effect {
            name,
            deadline,
            ..Effect::default()
        }))
    }

    fn open(&self, effect: Effect) -> Pending {
        let bytes = effect.job.as_ref().map_or(0, Decision::bytes);
        self.budget.charge(bytes / BYTES_PER_UNIT);
        let key = lock(&self.effects).open(effect);
        Pending::Open(self.effects.clone(), key)
    }

    pub fn task(&self, id: Id, handler: &str, work: Work) -> Decision {
        let request = TaskRequest {
            pin: self.record.pin.clone(),
            handler: handler.to_owned(),
            execution: self.record.name.clone(),
            incarnation: self.record.incarnation.clone(),
            location: self.record.location.clone(),
            data: self.record.data.clone(),
            work,
        };
        Decision::ScheduleTask(id, Box::new(request))
    }

    fn child_name(&self, id: &Id) -> String {
        uuid(secret::derive(&self.record, format_args!("name {id}")))
    }

    fn child(&self, id: &Id, definition: &Definition, name: &str) -> Box<Record> {
        let parent = &self.record;
        let seed = secret::seed(secret::derive(parent, format_args!("seed {id}")));
        let mut record = Record::new(
            parent.pin.clone(),
            name.to_owned(),
            Value::NULL,
            seed,
            parent.policy,
        );
        record.pin.machine = Version::of(definition);
        record.id = execution_id(definition.name, name);
        record.data = parent.data.clone();
        record.location = parent.location.clone();
        if parent.incarnation.is_some() {
            record.use_unique_keys();
        }
        Box::new(record)
    }
}

impl Future for Pending {
    type Output = Result<Value, Failure>;

    fn poll(self: std::pin::Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match &*self {
            Self::Open(effects, key) => lock(effects).poll(*key, cx.waker()),
            Self::Ready(result) => Poll::Ready(result.clone()),
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let Self::Open(effects, key) = self {
            lock(effects).close(*key);
        }
    }
}

impl Future for Timer {
    type Output = ();

    fn poll(mut self: std::pin::Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        std::pin::Pin::new(&mut self.0).poll(cx).map(drop)
    }
}
