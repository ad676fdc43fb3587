//! One run of a Temporal workflow: activations in, commands out.

use std::collections::{HashMap, HashSet, VecDeque};

use asl_durable::Error;
use asl_durable::engine::remote::{engine_error, feed_open_run};
use asl_durable::engine::{
    Completion, Decider, Decision, DecisionBatch, Id, Record, Registry, Revision, ended,
    execution_id, random_seed,
};
use asl_runtime::{Status, Value};
use temporalio_common::protos::coresdk::workflow_activation::{
    InitializeWorkflow, QueryWorkflow, WorkflowActivation,
};
use temporalio_common::protos::coresdk::workflow_commands::{
    CancelTimer, QueryResult, QuerySuccess, RequestCancelActivity, UpdateResponse, query_result,
    update_response,
};

use crate::command::{self, Command};
use crate::job::{self, Job};
use crate::settings::{Settings, policy};
use crate::wire;

/// A server takes requests of 4 MiB, and a command may take 2. Once a reply has this many bytes,
/// the remaining decisions wait for the next.
const REPLY_BYTES: usize = 3 << 19;

/// All of this follows from the history, so Temporal's core may drop it and replay at any time.
#[derive(Default)]
pub struct WorkflowRun {
    decider: Option<Decider>,
    /// What has been decided, and not yet sent.
    backlog: VecDeque<Decision>,
    /// The decision that ends the run.
    closing: Option<Decision>,
    /// The timer after which the backlog is taken up again.
    pause: Option<u32>,
    /// Temporal's core knows activities, timers and children by number: the index here, plus one.
    started: Vec<Option<Id>>,
    numbers: HashMap<Id, u32>,
    /// The numbers of the children that have started, and not ended.
    running_children: HashSet<u32>,
    /// What to tell children as soon as they have started, by number.
    for_starting_children: HashMap<u32, Decision>,
    now: i64,
    is_replaying: bool,
}

impl WorkflowRun {
    /// After an error the workflow task must fail, which leaves the execution to another worker.
    pub fn activate(
        &mut self,
        activation: WorkflowActivation,
        settings: &Settings,
    ) -> Result<Vec<Command>, Error> {
        let time = activation.timestamp.unwrap_or_default();
        self.now = time.seconds * 1000 + i64::from(time.nanos) / 1_000_000;
        self.is_replaying = activation.is_replaying;
        let mut replies = Vec::new();
        for job in activation.jobs.into_iter().filter_map(|job| job.variant) {
            match job {
                Job::InitializeWorkflow(start) => self.start(&start, settings)?,
                Job::FireTimer(timer) if self.pause == Some(timer.seq) => self.pause = None,
                Job::QueryWorkflow(query) => replies.push(self.answer_query(query)),
                Job::DoUpdate(update) => replies.push(reject_update(update.protocol_instance_id)),
                job => {
                    self.track_children(&job);
                    if let Some(completion) = job::completion(job, |seq| self.id_of(seq)) {
                        self.feed(completion, settings);
                    }
                }
            }
        }
        replies.extend(self.commands(settings));
        Ok(replies)
    }

    fn start(&mut self, start: &InitializeWorkflow, settings: &Settings) -> Result<(), Error> {
        match wire::record(&start.arguments)? {
            Some(record) => {
                let (decider, batch) = Decider::start(&settings.worker.registry, record, self.now)?;
                self.decider = Some(decider);
                self.enqueue(batch, settings);
            }
            None => self.closing = Some(adopt(start, &settings.worker.registry)?),
        }
        Ok(())
    }

    fn id_of(&self, seq: u32) -> Option<Id> {
        self.started.get(seq.checked_sub(1)? as usize)?.clone()
    }

    fn track_children(&mut self, job: &Job) {
        match job {
            Job::ResolveChildWorkflowExecutionStart(start) if job::has_started(start) => {
                self.running_children.insert(start.seq);
                (self.backlog).extend(self.for_starting_children.remove(&start.seq));
            }
            Job::ResolveChildWorkflowExecution(child) => {
                self.running_children.remove(&child.seq);
                // An earlier job of this activation may have made the decider cancel it, and the
                // core fails the workflow task if told to cancel a child that was terminated.
                if let Some(id) = self.id_of(child.seq) {
                    self.numbers.remove(&id);
                }
            }
            _ => {}
        }
    }

    fn feed(&mut self, completion: Completion, settings: &Settings) {
        let (decider, closing) = (self.decider.as_mut(), self.closing.as_ref());
        let batch = feed_open_run(decider, closing, completion, self.now);
        self.enqueue(batch, settings);
    }

    fn enqueue(&mut self, batch: DecisionBatch, settings: &Settings) {
        if let Some(decider) = self.decider.as_ref().filter(|_| !self.is_replaying) {
            settings.worker.notify(decider, &batch);
        }
        for decision in batch.decisions {
            match decision {
                Decision::Close(_) | Decision::Continue(_) => self.closing = Some(decision),
                _ => self.backlog.push_back(decision),
            }
        }
    }

    fn commands(&mut self, settings: &Settings) -> Vec<Command> {
        let (mut commands, mut bytes) = (Vec::new(), 0);
        while self.closing.is_none()
            && self.pause.is_none()
            && let Some(decision) = self.backlog.pop_front()
        {
            if let Some(command) = self.translate(decision, settings) {
                bytes += command::bytes(&command);
                commands.push(command);
            }
            if bytes >= REPLY_BYTES && !self.backlog.is_empty() {
                let seq = self.next_number(None);
                self.pause = Some(seq);
                commands.push(command::timer(seq, 0));
            }
        }
        // When a run ends, the server cancels its activities, timers and awaited children.
        if let Some(closing) = self.closing.take() {
            self.backlog.clear();
            return self.translate(closing, settings).into_iter().collect();
        }
        commands
    }

    fn translate(&mut self, decision: Decision, settings: &Settings) -> Option<Command> {
        let (id, start) = match decision {
            Decision::ScheduleTask(id, request) => {
                let start = command::activity(self.next_number(Some(&id)), &id, &request, settings);
                (id, start)
            }
            Decision::StartChild {
                id,
                record,
                awaited,
            } => {
                let start = command::child(self.next_number(Some(&id)), *record, awaited, settings);
                (id, start)
            }
            Decision::StartTimer { id, due, .. } => {
                let delay = due.saturating_sub(self.now).try_into().unwrap_or(0);
                return Some(command::timer(self.next_number(Some(&id)), delay));
            }
            Decision::CancelTask(id) => {
                let seq = self.numbers.remove(&id)?;
                return Some(Command::RequestCancelActivity(RequestCancelActivity {
                    seq,
                }));
            }
            Decision::CancelTimer(id) => {
                let seq = self.numbers.remove(&id)?;
                return Some(Command::CancelTimer(CancelTimer { seq }));
            }
            Decision::CancelChild { id, execution } => {
                return self.cancel_child(&id, execution, settings);
            }
            Decision::RaiseInChild {
                ref id,
                ref execution,
                ref cause,
            } => {
                let child = *self.numbers.get(id)?;
                if !self.running_children.contains(&child) {
                    self.for_starting_children.insert(child, decision);
                    return None;
                }
                let cancel = Completion::Cancel(cause.clone());
                return Some(command::signal(
                    self.next_number(None),
                    execution,
                    &cancel,
                    settings,
                ));
            }
            Decision::Marker(state) => return Some(command::marker(state)),
            Decision::Close(ending) => return Some(command::close(ending)),
            Decision::Continue(record) => return Some(command::continue_as_new(*record)),
        };
        start
            .map_err(|refusal| {
                self.numbers.remove(&id);
                self.feed(Completion::Refused(id, refusal), settings);
            })
            .ok()
    }

    fn cancel_child(&mut self, id: &Id, execution: String, settings: &Settings) -> Option<Command> {
        let seq = *self.numbers.get(id)?;
        if self.running_children.contains(&seq) {
            return Some(command::cancel_running_child(seq, execution, settings));
        }
        // The first release did not wait for the start, and its histories must replay.
        if self.decider.as_ref()?.record().policy.revision == Revision::First {
            return Some(command::cancel_starting_child(seq));
        }
        let id = id.clone();
        (self.for_starting_children).insert(seq, Decision::CancelChild { id, execution });
        None
    }

    fn next_number(&mut self, id: Option<&Id>) -> u32 {
        self.started.push(id.cloned());
        let seq = u32::try_from(self.started.len()).expect("the policy bounds a history");
        self.numbers.extend(id.map(|id| (id.clone(), seq)));
        seq
    }

    fn answer_query(&self, query: QueryWorkflow) -> Command {
        let variant = match wire::read::<String>(query.arguments.first()) {
            Ok(token) if query.query_type == wire::AWAITS => {
                let decider = self.decider.as_ref().filter(|it| it.awaits(&token));
                let answer = wire::read(query.arguments.get(1)).ok();
                let fault = decider
                    .zip(answer)
                    .and_then(|(it, answer)| it.check(&answer).err());
                let verdict = fault.map_or(decider.is_some().into(), Value::from);
                query_result::Variant::Succeeded(QuerySuccess {
                    response: Some(wire::payload(&verdict)),
                })
            }
            _ => query_result::Variant::Failed(wire::retryable_failure(format_args!(
                "the only query is `{}`, of a token",
                wire::AWAITS
            ))),
        };
        Command::RespondToQuery(QueryResult {
            query_id: query.query_id,
            variant: Some(variant),
        })
    }
}

/// Takes on a workflow that another client started with nothing but its input. It continues as new
/// at once, which puts its definition's fingerprint and a secret seed on record.
fn adopt(start: &InitializeWorkflow, registry: &Registry) -> Result<Decision, Error> {
    let (workflow, id) = (&start.workflow_type, &start.workflow_id);
    let pin = registry
        .current(workflow)
        .ok_or_else(|| engine_error(format!("the workflow `{workflow}` is not served here")))?;
    let input = match wire::plain_input(&start.arguments) {
        Ok(input) => input,
        Err(failure) => return Ok(Decision::Close(Err(ended(Status::Failed, failure)))),
    };
    let name = id.strip_prefix(&execution_id(workflow, "")).unwrap_or(id);
    let location = registry.find(&pin)?.workflow.location().clone();
    let mut record = Record::new(pin, name.to_owned(), input, random_seed()?, policy());
    record.use_unique_keys();
    record.id.clone_from(id);
    record.location = location;
    Ok(Decision::Continue(Box::new(record)))
}

fn reject_update(protocol_instance_id: String) -> Command {
    let reason = wire::retryable_failure("this workflow takes no updates");
    Command::UpdateResponse(UpdateResponse {
        protocol_instance_id,
        response: Some(update_response::Response::Rejected(reason)),
    })
}
