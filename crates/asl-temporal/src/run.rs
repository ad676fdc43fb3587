//! One run of a Temporal workflow: activations in, commands out.

use std::collections::{HashMap, VecDeque};

use asl_durable::Error;
use asl_durable::engine::{
    Completion, Decider, Decision, DecisionBatch, Id, Record, Registry, ended, execution_id,
    random_seed,
};
use asl_runtime::Status;
use temporalio_common::protos::coresdk::workflow_activation::{
    InitializeWorkflow, QueryWorkflow, WorkflowActivation,
};
use temporalio_common::protos::coresdk::workflow_commands::{
    CancelChildWorkflowExecution, CancelTimer, QueryResult, QuerySuccess, RequestCancelActivity,
    UpdateResponse, query_result, update_response,
};

use crate::builder::Settings;
use crate::client::policy;
use crate::command::{self, Command};
use crate::job::{self, Job};
use crate::wire;

/// A server takes requests of 4 MiB, and a command may take 2. Once a reply has this many bytes,
/// the remaining decisions wait for the next.
const REPLY_BYTES: usize = 3 << 19;

/// All of this follows from the history, so Temporal's core may drop it and replay at any time.
#[derive(Default)]
pub struct Run {
    decider: Option<Decider>,
    /// What has been decided, and not yet sent.
    backlog: VecDeque<Decision>,
    /// The decision that ends the run.
    last: Option<Decision>,
    /// The timer after which the backlog is taken up again.
    pause: Option<u32>,
    /// Temporal's core knows activities, timers and children by number: the index here, plus one.
    started: Vec<Option<Id>>,
    numbers: HashMap<Id, u32>,
    now: i64,
    is_replaying: bool,
}

impl Run {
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
                Job::QueryWorkflow(query) => replies.push(self.answer(query)),
                Job::DoUpdate(update) => replies.push(reject(update.protocol_instance_id)),
                job => {
                    let id_of = |seq: u32| self.started.get(seq.checked_sub(1)? as usize)?.clone();
                    if let Some(completion) = job::completion(job, id_of) {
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
                let (decider, step) = Decider::start(&settings.registry, record, self.now)?;
                self.decider = Some(decider);
                self.take(step, settings);
            }
            None => self.last = Some(adopt(start, &settings.registry)?),
        }
        Ok(())
    }

    fn feed(&mut self, completion: Completion, settings: &Settings) {
        match (completion, &self.last, &mut self.decider) {
            // The next run would not hear of it.
            (Completion::Stop(reason), Some(Decision::Continue(_)), _) => {
                self.last = Some(Decision::Close(Err(ended(Status::Aborted, reason))));
            }
            (completion, _, Some(decider)) => {
                let step = decider.feed(completion, self.now);
                self.take(step, settings);
            }
            _ => {}
        }
    }

    fn take(&mut self, step: DecisionBatch, settings: &Settings) {
        if let Some(decider) = self.decider.as_ref().filter(|_| !self.is_replaying) {
            decider.notify(&step);
            step.notify_observers(&settings.observers);
        }
        for decision in step.decisions {
            match decision {
                Decision::Close(_) | Decision::Continue(_) => self.last = Some(decision),
                _ => self.backlog.push_back(decision),
            }
        }
    }

    fn commands(&mut self, settings: &Settings) -> Vec<Command> {
        let (mut commands, mut bytes) = (Vec::new(), 0);
        while self.last.is_none()
            && self.pause.is_none()
            && let Some(decision) = self.backlog.pop_front()
        {
            if let Some(command) = self.translate(decision, settings) {
                bytes += command::bytes(&command);
                commands.push(command);
            }
            if bytes >= REPLY_BYTES && !self.backlog.is_empty() {
                let seq = self.number(None);
                self.pause = Some(seq);
                commands.push(command::timer(seq, 0));
            }
        }
        // When a run ends, the server cancels its activities, timers and awaited children.
        if let Some(last) = self.last.take() {
            self.backlog.clear();
            return self.translate(last, settings).into_iter().collect();
        }
        commands
    }

    fn translate(&mut self, decision: Decision, settings: &Settings) -> Option<Command> {
        let (id, start) = match decision {
            Decision::ScheduleTask(id, request) => {
                let start = command::activity(self.number(Some(&id)), &id, &request, settings);
                (id, start)
            }
            Decision::StartChild {
                id,
                record,
                awaited,
            } => {
                let start = command::child(self.number(Some(&id)), *record, awaited, settings);
                (id, start)
            }
            Decision::StartTimer { id, due, .. } => {
                let delay = due.saturating_sub(self.now).try_into().unwrap_or(0);
                return Some(command::timer(self.number(Some(&id)), delay));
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
            Decision::CancelChild { id, .. } => {
                return Some(Command::CancelChildWorkflowExecution(
                    CancelChildWorkflowExecution {
                        child_workflow_seq: self.numbers.remove(&id)?,
                        reason: "The parent no longer waits for it.".to_owned(),
                    },
                ));
            }
            Decision::Marker(state) => return Some(command::marker(state)),
            Decision::Close(ending) => return Some(command::close(ending)),
            Decision::Continue(record) => return Some(command::continue_as_new(*record)),
        };
        start
            .map_err(|too_large| {
                self.numbers.remove(&id);
                self.feed(Completion::Refused(id, too_large), settings);
            })
            .ok()
    }

    fn number(&mut self, id: Option<&Id>) -> u32 {
        self.started.push(id.cloned());
        let seq = u32::try_from(self.started.len()).expect("the policy bounds a history");
        self.numbers.extend(id.map(|id| (id.clone(), seq)));
        seq
    }

    fn answer(&self, query: QueryWorkflow) -> Command {
        let variant = match wire::read::<String>(query.arguments.first()) {
            Ok(token) if query.query_type == wire::AWAITS => {
                let awaits = self
                    .decider
                    .as_ref()
                    .is_some_and(|decider| decider.awaits(&token));
                query_result::Variant::Succeeded(QuerySuccess {
                    response: Some(wire::payload(&awaits)),
                })
            }
            _ => query_result::Variant::Failed(wire::refusal(format_args!(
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
    let pin = registry.current(workflow).ok_or_else(|| {
        crate::engine_error(format!("the workflow `{workflow}` is not served here"))
    })?;
    let input = match wire::plain_input(&start.arguments) {
        Ok(input) => input,
        Err(failure) => return Ok(Decision::Close(Err(ended(Status::Failed, failure)))),
    };
    let name = id.strip_prefix(&execution_id(workflow, "")).unwrap_or(id);
    let mut record = Record::new(pin, name.to_owned(), input, random_seed()?, policy());
    record.id.clone_from(id);
    Ok(Decision::Continue(Box::new(record)))
}

fn reject(protocol_instance_id: String) -> Command {
    let reason = wire::refusal("this workflow takes no updates");
    Command::UpdateResponse(UpdateResponse {
        protocol_instance_id,
        response: Some(update_response::Response::Rejected(reason)),
    })
}
