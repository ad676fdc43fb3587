//! The Map state, inline and distributed.

mod ending;
mod group;
mod items;
mod results;
mod tolerance;

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use asl_primitives::entropy::{self, Entropy};

use self::group::Grouping;
use self::items::{Input, ItemSource};
use self::results::Results;
use self::tolerance::{Failures, Tolerance};
use super::Host;
use super::branches::{Branch, Branches, EndedBranch};
use super::shared::Shared;
use super::thread::{Thread, apply};
use crate::Value;
use crate::arn::Location;
use crate::definition::{self, Frame, Map, Work};
use crate::eval::IntegerField;
use crate::failure::{Class, Failure};
use crate::history::{Details, EventKind};

pub(super) struct MapRun<H: Host> {
    map: &'static Map,
    source: ItemSource<H>,
    /// Whether the source has nothing more, or is no longer wanted.
    drained: bool,
    branches: Branches<H>,
    /// How many iterations or groups may run at once.
    concurrency: usize,
    next_index: usize,
    tolerance: Tolerance,
    failures: Option<Box<Failures>>,
    /// The latest `MapIterationSucceeded`, which is the `previousEventId` of the Map's end.
    last_success: Option<u64>,
    /// Why the source stopped early, while the export of what it gave is being finished.
    source_failure: Option<Failure>,
    results: Results<H>,
    /// For a distributed Map, or one with a writer.
    name: Option<RunName>,
    /// The inputs and start time of each iteration or group, by its first index, where they are needed later.
    started: Option<HashMap<usize, (Vec<Input>, i64)>>,
    /// Present while iterations are handed to the host in groups.
    grouping: Option<Grouping>,
    /// The index of the first iteration, if this is itself such a group.
    group_start: Option<usize>,
}

struct RunName {
    /// The machine's name and the Map's label.
    machine: String,
    uuid: String,
    location: Location,
}

impl<H: Host> MapRun<H> {
    pub fn start(
        shared: &mut Shared<H>,
        frame: &mut Frame,
        work: &Work,
        map: &'static Map,
        data: &Value,
    ) -> Result<Box<Self>, Failure> {
        let cx = shared.cx(frame);
        let input = apply(work.select, &cx, data)?;
        let concurrency = cx
            .count(&map.max_concurrency, &IntegerField::CONCURRENCY, &input)?
            .unwrap_or(0);
        let source = ItemSource::new(&cx, map, input.clone().into_owned())?;
        let length = source.known();
        let mut this = Self::new(
            Branches::new(shared, frame),
            map,
            source,
            shared
                .config
                .limits
                .concurrency(map.distributed, concurrency),
        );
        shared.emit(frame, EventKind::StateStarted, || {
            Details::Named("length", length.into())
        });

        let cx = shared.cx(frame);
        this.tolerance = Tolerance::new(&cx, map, &input)?;
        this.source.configure(&cx, map)?;
        if map.distributed || map.writer.is_some() {
            let uuid = entropy::uuid(cx.random());
            let (uuid, redrives) = match shared.host.checkpoints() {
                Some(all) if map.distributed => all.start_map_run(&frame.position, uuid),
                _ => (uuid, 0),
            };
            let name = RunName {
                machine: format!(
                    "{}/{}",
                    shared.config.definition.name,
                    map.label.unwrap_or(&uuid)
                ),
                uuid,
                location: shared.host.location().clone(),
            };
            if let Some(writer) = &map.writer {
                this.results = Results::new(&shared.cx(frame), writer, &name, &input)?;
                this.started = Some(HashMap::new());
            }
            if redrives > 0 {
                shared.emit(frame, EventKind::MapRunRedriven, || {
                    Details::MapRunRedriven(name.id(), redrives)
                });
            } else if map.distributed {
                shared.emit(frame, EventKind::MapRunStarted, || {
                    Details::Named("mapRunArn", name.id().into())
                });
            }
            this.name = Some(name);
        }
        let chunking = shared.host.chunking();
        if let Some(groups) = chunking
            .groups
            .filter(|groups| map.distributed && (map.reader.is_some() || length > groups.size))
        {
            let grouping = Grouping::new(chunking, groups, this.concurrency);
            this.concurrency = grouping.open;
            this.grouping = Some(grouping);
            this.started = Some(HashMap::new());
        }
        Ok(this)
    }

    fn new(
        branches: Branches<H>,
        map: &'static Map,
        source: ItemSource<H>,
        concurrency: usize,
    ) -> Box<Self> {
        Box::new(Self {
            map,
            results: Results::plain(source.known()),
            source,
            drained: false,
            branches,
            concurrency,
            next_index: 0,
            tolerance: Tolerance::default(),
            failures: None,
            last_success: None,
            source_failure: None,
            name: None,
            started: None,
            grouping: None,
            group_start: None,
        })
    }

    pub fn is_group(&self) -> bool {
        self.group_start.is_some()
    }

    pub fn poll(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Value, Failure>> {
        let result = ready!(self.poll_iterations(shared, frame, cx));
        self.abort_iterations(shared, frame);
        self.source.release();
        if let Some(event) = self.last_success.filter(|_| result.is_ok()) {
            frame.follow(event);
        }
        match &result {
            _ if !self.map.distributed || self.is_group() => {}
            Ok(_) => shared.emit_bare(frame, EventKind::MapRunSucceeded),
            Err(failure) if *failure.class() == Class::Terminal => {}
            Err(failure) => shared.emit(frame, EventKind::MapRunFailed, || {
                Details::Failure(failure.clone())
            }),
        }
        Poll::Ready(result)
    }

    /// No more iterations start, and those that are running get the error.
    pub fn cancel(&mut self, shared: &mut Shared<H>, failure: &Failure) {
        self.drained = true;
        self.branches.cancel(shared, failure);
    }

    pub fn abort(&mut self, shared: &mut Shared<H>, frame: &mut Frame) {
        self.abort_iterations(shared, frame);
        if self.map.distributed {
            shared.emit_unchained(frame, EventKind::MapRunAborted, || Details::None);
        }
    }

    fn abort_iterations(&mut self, shared: &mut Shared<H>, frame: &mut Frame) {
        self.drained = true;
        self.branches.abort(shared, |shared, index| {
            if !self.map.distributed {
                shared.emit_unchained(frame, EventKind::MapIterationAborted, || {
                    Details::Index(index)
                });
            }
        });
    }

    fn poll_iterations(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Value, Failure>> {
        self.branches.join.begin_poll(cx);
        while let Some(ended) = ready!(self.branches.next_ended(shared)) {
            self.conclude(shared, frame, ended)?;
        }
        while !self.drained && self.branches.join.running() < self.concurrency {
            ready!(self.branches.join.poll_turn(cx));
            ready!(self.results.poll_ready(shared, &frame.position, cx))?;
            let Poll::Ready(input) = self.source.poll_next(shared, frame, cx) else {
                if shared.host.budget().is_paused() {
                    self.branches.join.interrupt_start();
                }
                return Poll::Pending;
            };
            let input = match input {
                // A bad row must not lose the results of the rows that have run.
                Err(failure) if self.results.exports() && self.next_index > 0 => {
                    self.source_failure = Some(failure);
                    None
                }
                input => input?,
            };
            self.drained = input.is_none();
            if self.next_index == 0 {
                self.reconsider_grouping();
            }
            let ended = match input {
                _ if self.grouping.is_some() => self.gather(shared, frame, input, cx),
                Some(input) => self.start_iteration(shared, frame, input, cx)?,
                None => Poll::Ready(None),
            };
            if let Some(ended) = ready!(ended) {
                self.conclude(shared, frame, ended)?;
            }
        }
        if self.branches.join.running() > 0 {
            return Poll::Pending;
        }
        // An export is finished even if the Map fails, since it says which items did.
        let result = ready!(self.results.poll_close(shared, &frame.position, cx))
            .map_err(|failure| self.unless_cancelled(failure))?;
        let exceeded = !self.is_group() && self.tolerance.is_exceeded(self.source.total());
        let failures = self.failures.as_ref().filter(|_| exceeded);
        // A group only reports how its iterations ended.
        let failure = (self
            .branches
            .join
            .cancellation()
            .filter(|_| !self.is_group()))
        .or_else(|| self.source_failure.take())
        .or_else(|| Some(self.tolerance.failure(failures?, shared.is_format_1())));
        Poll::Ready(match failure {
            Some(failure) => Err(self.results.point_to_export(failure)),
            None => Ok(result),
        })
    }

    /// A cancel's error comes before that of the export, which a retrier could take.
    #[cold]
    fn unless_cancelled(&mut self, failure: Failure) -> Failure {
        self.branches.join.note_failure(&failure);
        let cancellation = self.branches.join.cancellation();
        cancellation.filter(|_| !self.is_group()).unwrap_or(failure)
    }

    #[inline]
    fn start_iteration(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        (input, items): Input,
        cx: &Context<'_>,
    ) -> Result<Poll<Option<EndedBranch>>, Failure> {
        shared.cx(frame).admit_item(&input)?;
        let index = self.next_index;
        self.next_index += 1;
        if let Some(started) = &mut self.started {
            started.insert(index, (vec![(input.clone(), items)], shared.host.now()));
        }
        let mut inner = self.branches.frame(shared, frame, index, self.map.body);
        if self.map.distributed {
            self.isolate(shared, &mut inner, &input);
        } else if frame.tracking.is_some() {
            shared.emit_unchained(frame, EventKind::MapIterationStarted, || {
                Details::Index(index)
            });
            inner.follow(shared.events);
        }
        Ok(self.branches.start(
            shared,
            Branch {
                thread: Thread::new(inner, input),
                items,
            },
            cx,
        ))
    }

    /// Gives a distributed Map's iteration its own variables and context object, as a child has.
    fn isolate(&self, shared: &Shared<H>, frame: &mut Frame, input: &Value) {
        frame.variables = ecow::EcoVec::new();
        let (Some(tracking), Some(name)) = (&mut frame.tracking, &self.name) else {
            return;
        };
        tracking.in_map_run = true;
        if let Some(context) = tracking
            .context
            .as_mut()
            .filter(|_| shared.config.definition.reads_context)
        {
            let iteration = Some((name.machine.clone(), name.iteration(frame.position.branch)));
            let (input, extra) = (input.clone(), context.extra.clone());
            *context = Arc::new(definition::Context {
                input,
                started: shared.host.now(),
                extra,
                iteration,
                ..Default::default()
            });
        }
    }
}

impl RunName {
    fn id(&self) -> String {
        self.location.map_run_id(&self.machine, &self.uuid)
    }

    fn iteration(&self, index: usize) -> String {
        format!("{}-{index}", self.uuid)
    }
}
