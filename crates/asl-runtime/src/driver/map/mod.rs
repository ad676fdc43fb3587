//! The Map state, inline and distributed.

mod ending;
mod feed;
mod group;
mod results;
mod tolerance;

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use self::feed::{Feed, Input};
use self::group::Grouping;
use self::results::Results;
use self::tolerance::Tolerance;
use super::Host;
use super::crew::{Crew, Ended, Member};
use super::run::Run;
use super::thread::{Thread, apply};
use crate::definition::{Map, Work};
use crate::entropy::{self, Entropy};
use crate::eval::{self, Frame, Quantity};
use crate::failure::{Class, Failure};
use crate::history::{Details, EventKind};
use crate::{Value, identity};

/// After starting this many iterations a Map lets others run.
const STARTS_PER_POLL: usize = 1024;

pub(super) struct MapRun<H: Host> {
    map: &'static Map,
    feed: Feed<H>,
    /// Whether the feed has nothing more, or is no longer wanted.
    drained: bool,
    crew: Crew<H>,
    /// How many members the crew may have.
    concurrency: usize,
    next_index: usize,
    tolerance: Tolerance,
    last_failure: Option<Failure>,
    /// The latest `MapIterationSucceeded`, which the Map's end points to and the next iteration not.
    last_success: Option<u64>,
    /// Why the feed stopped early, while the export of what it gave is being finished.
    feed_failure: Option<Failure>,
    results: Results<H>,
    /// For a distributed Map, or one with a writer.
    name: Option<RunName>,
    /// The inputs and start time of each member, by its first index, where they are needed later.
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
}

impl<H: Host> MapRun<H> {
    pub fn start(
        run: &mut Run<H>,
        frame: &mut Frame,
        work: &Work,
        map: &'static Map,
        data: &Value,
    ) -> Result<Box<Self>, Failure> {
        let cx = run.cx(frame);
        let input = apply(work.select, &cx, data)?;
        let concurrency = cx
            .count(&map.max_concurrency, &Quantity::CONCURRENCY, &input)?
            .unwrap_or(0);
        let feed = Feed::new(&cx, map, input.clone().into_owned())?;
        let length = feed.known();
        let mut this = Self::new(
            frame,
            map,
            feed,
            run.rules.limits.concurrency(map.distributed, concurrency),
        );
        run.emit(frame, EventKind::StateStarted, || {
            Details::Named("length", length.into())
        });

        let cx = run.cx(frame);
        this.tolerance = Tolerance::new(&cx, map, &input)?;
        this.feed.configure(&cx, map)?;
        if map.distributed || map.writer.is_some() {
            let uuid = entropy::uuid(cx.random());
            let name = RunName {
                machine: format!(
                    "{}/{}",
                    run.rules.definition.name,
                    map.label.unwrap_or(&uuid)
                ),
                uuid,
            };
            if let Some(writer) = &map.writer {
                this.results = Results::new(&cx, writer, &name, &input)?;
                this.started = Some(HashMap::new());
            }
            if map.distributed {
                run.emit(frame, EventKind::MapRunStarted, || {
                    Details::Named("mapRunArn", name.id().into())
                });
            }
            this.name = Some(name);
        }
        let chunking = run.host.chunking();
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

    fn new(frame: &Frame, map: &'static Map, feed: Feed<H>, concurrency: usize) -> Box<Self> {
        Box::new(Self {
            map,
            results: Results::plain(feed.known()),
            feed,
            drained: false,
            crew: Crew::new(frame),
            concurrency,
            next_index: 0,
            tolerance: Tolerance::default(),
            last_failure: None,
            last_success: None,
            feed_failure: None,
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
        run: &mut Run<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Value, Failure>> {
        let result = ready!(self.poll_iterations(run, frame, cx));
        self.abort_iterations(run, frame);
        self.feed.release();
        if let Some(event) = self.last_success.filter(|_| result.is_ok()) {
            frame.follow(event);
        }
        match &result {
            _ if !self.map.distributed || self.is_group() => {}
            Ok(_) => run.mark(frame, EventKind::MapRunSucceeded),
            Err(failure) if *failure.class() == Class::Terminal => {}
            Err(failure) => run.emit(frame, EventKind::MapRunFailed, || {
                Details::Failure(failure.clone())
            }),
        }
        Poll::Ready(result)
    }

    pub fn abort(&mut self, run: &mut Run<H>, frame: &mut Frame) {
        self.abort_iterations(run, frame);
        if self.map.distributed {
            run.emit_aside(frame, EventKind::MapRunAborted, || Details::None);
        }
    }

    fn abort_iterations(&mut self, run: &mut Run<H>, frame: &mut Frame) {
        self.drained = true;
        self.crew.abort(run, |run, index| {
            if !self.map.distributed {
                run.emit_aside(frame, EventKind::MapIterationAborted, || {
                    Details::Index(index)
                });
            }
        });
    }

    fn poll_iterations(
        &mut self,
        run: &mut Run<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Value, Failure>> {
        self.crew.refresh(cx.waker());
        while let Some(ended) = self.crew.next_ended(run) {
            self.conclude(run, frame, ended)?;
        }
        let mut starts = 0;
        while !self.drained && self.crew.running() < self.concurrency {
            if starts == STARTS_PER_POLL {
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            starts += 1;
            ready!(self.results.poll_ready(run, &frame.position, cx))?;
            let input = match ready!(self.feed.poll_next(run, frame, cx)) {
                // A bad row must not lose the results of the rows that have run.
                Err(failure) if self.results.exports() && self.next_index > 0 => {
                    self.feed_failure = Some(failure);
                    None
                }
                input => input?,
            };
            self.drained = input.is_none();
            if self.next_index == 0 {
                self.reconsider_grouping();
            }
            let ended = match input {
                _ if self.grouping.is_some() => self.gather(run, frame, input, cx.waker()),
                Some(input) => self.start_iteration(run, frame, input, cx.waker())?,
                None => None,
            };
            if let Some(ended) = ended {
                self.conclude(run, frame, ended)?;
            }
        }
        if self.crew.running() > 0 {
            return Poll::Pending;
        }
        // An export is finished even if the Map fails, since it says which items did.
        let result = ready!(self.results.poll_close(run, &frame.position, cx))?;
        let exceeded = !self.is_group() && self.tolerance.is_exceeded(self.feed.total());
        let last = self.last_failure.as_ref().filter(|_| exceeded);
        let failure = self.feed_failure.take();
        Poll::Ready(
            match failure.or_else(|| last.map(|last| self.tolerance.failure(last))) {
                Some(failure) => Err(self.results.point_to_export(failure)),
                None => Ok(result),
            },
        )
    }

    #[inline]
    fn start_iteration(
        &mut self,
        run: &mut Run<H>,
        frame: &mut Frame,
        (input, items): Input,
        waker: &Waker,
    ) -> Result<Option<Ended>, Failure> {
        if !run.rules.limits.admits(&input) {
            return Err(run.cx(frame).too_large("An iteration's input", &input));
        }
        let index = self.next_index;
        self.next_index += 1;
        if let Some(started) = &mut self.started {
            started.insert(index, (vec![(input.clone(), items)], run.host.now()));
        }
        let mut inner = self.crew.frame(run, frame, index, self.map.body);
        if self.map.distributed {
            self.separate(run, &mut inner, &input);
        } else if frame.notes.is_some() {
            run.emit_aside(frame, EventKind::MapIterationStarted, || {
                Details::Index(index)
            });
            inner.follow(run.events);
        }
        Ok(self.crew.start(
            run,
            Member {
                thread: Thread::new(inner, input),
                ticket: items,
            },
            waker,
        ))
    }

    /// Makes an iteration an execution of its own, as far as it can tell.
    fn separate(&self, run: &Run<H>, frame: &mut Frame, input: &Value) {
        frame.variables = ecow::EcoVec::new();
        let (Some(notes), Some(name)) = (&mut frame.notes, &self.name) else {
            return;
        };
        notes.in_map_run = true;
        if let Some(context) = notes
            .context
            .as_mut()
            .filter(|_| run.rules.definition.reads_context)
        {
            let iteration = Some((name.machine.clone(), name.iteration(frame.position.branch)));
            let (input, extra) = (input.clone(), context.extra.clone());
            *context = Arc::new(eval::Context {
                input,
                started: run.host.now(),
                extra,
                iteration,
                ..Default::default()
            });
        }
    }
}

impl RunName {
    fn id(&self) -> String {
        identity::map_run_id(&self.machine, &self.uuid)
    }

    fn iteration(&self, index: usize) -> String {
        format!("{}-{index}", self.uuid)
    }
}
