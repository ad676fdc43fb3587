//! The Map state, inline and distributed.

mod feed;
mod group;
mod results;
mod tolerance;

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use self::feed::{Feed, Input};
use self::group::Grouping;
use self::results::{Record, Results};
use self::tolerance::Tolerance;
use super::crew::{Crew, Ended, Member};
use super::run::Run;
use super::thread::{Phase, Thread, apply};
use super::{Host, Request};
use crate::definition::{Kind, Map, Work};
use crate::entropy::{self, Entropy};
use crate::eval::{self, Frame, Quantity};
use crate::failure::{Class, Failure};
use crate::history::{Details, EventKind, MapProgress};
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

    /// The other end of a [`Request::Group`].
    pub fn group(frame: &mut Frame, request: &Value) -> Option<Box<Self>> {
        let Kind::Map(_, map) = frame.state.kind else {
            return None;
        };
        let number = |key: &str| usize::try_from(request[key].as_u64()?).ok();
        let text = |key: &str| request[key].as_str().map(str::to_owned);
        frame.position = text("Position")?.parse().ok()?;
        let mut this = Self::new(
            frame,
            map,
            Feed::of(request["Inputs"].clone()),
            number("MaxConcurrency")?.max(1),
        );
        this.name = Some(RunName {
            machine: text("Machine")?,
            uuid: text("Run")?,
        });
        this.tolerance.count = number("Tolerated")?;
        this.next_index = number("First")?;
        this.group_start = Some(this.next_index);
        Some(this)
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

    /// A reader's items are counted only once they have been read.
    fn reconsider_grouping(&mut self) {
        let total = self.feed.total().unwrap_or(usize::MAX);
        let is_needless = |it: &mut Grouping| it.is_empty() && it.is_needless_for(total);
        if let Some(grouping) = self.grouping.take_if(is_needless) {
            self.concurrency = grouping.total_concurrency;
        }
    }

    /// Adds an input to the next group, and hands that out if it is full or the last.
    fn gather(
        &mut self,
        run: &mut Run<H>,
        frame: &Frame,
        input: Option<Input>,
        waker: &Waker,
    ) -> Option<Ended> {
        let grouping = self.grouping.as_mut()?;
        if !input.is_none_or(|input| grouping.add(input)) || grouping.is_empty() {
            return None;
        }
        let first = self.next_index;
        let (request, inputs) = grouping.take(frame, self.name.as_ref()?, first, &self.tolerance);
        self.next_index += inputs.len();
        self.started
            .as_mut()?
            .insert(first, (inputs, run.host.now()));
        let mut thread = Thread::new(
            self.crew.frame(run, frame, first, self.map.body),
            Value::NULL,
        );
        thread.phase = Phase::Delegated(run.host.request(
            &frame.position,
            first as u64,
            Request::Group(request),
        ));
        self.crew.start(run, Member { thread, ticket: 0 }, waker)
    }

    #[inline]
    fn conclude(
        &mut self,
        run: &mut Run<H>,
        frame: &mut Frame,
        ended: Ended,
    ) -> Result<(), Failure> {
        match ended.result {
            Ok(output) if self.name.is_none() && frame.notes.is_none() => {
                self.results.keep(ended.index, output);
                Ok(())
            }
            _ => self.conclude_fully(run, frame, ended),
        }
    }

    fn conclude_fully(
        &mut self,
        run: &mut Run<H>,
        frame: &mut Frame,
        ended: Ended,
    ) -> Result<(), Failure> {
        let Ended {
            index,
            ticket: items,
            mut result,
            last_event,
        } = ended;
        if !self.map.distributed {
            frame.follow(last_event);
            result = self.end_inline(run, frame, index, result)?;
        }
        let (inputs, started) = self
            .started
            .as_mut()
            .and_then(|started| started.remove(&index))
            .unwrap_or_default();
        if self.grouping.is_some() {
            for (offset, (input, items)) in inputs.iter().enumerate() {
                // If the group's execution failed, so did all its iterations.
                let outcome = result.as_ref().map_or_else(
                    |failure| Some(Err(failure.clone())),
                    |reply| group::decode(&reply[offset]),
                );
                if let Some(outcome) = outcome {
                    self.account(run, index + offset, *items, outcome, (input, started));
                }
            }
        } else {
            self.account(
                run,
                index,
                items,
                result,
                (
                    inputs.first().map_or(&Value::NULL, |input| &input.0),
                    started,
                ),
            );
        }
        let (
            Tolerance {
                succeeded, failed, ..
            },
            total,
        ) = (&self.tolerance, self.feed.total());
        if run.rules.observed && self.map.distributed {
            run.host.map_progress(&MapProgress {
                state: frame.state.name,
                succeeded: *succeeded,
                failed: *failed,
                total,
            });
        }
        if self.tolerance.is_exceeded(total) {
            self.abort_iterations(run, frame);
        }
        Ok(())
    }

    /// Fails the Map, unless the iteration succeeded or its failure may be tolerated.
    fn end_inline(
        &mut self,
        run: &mut Run<H>,
        frame: &mut Frame,
        index: usize,
        result: Result<Value, Failure>,
    ) -> Result<Result<Value, Failure>, Failure> {
        let failure = match result {
            Ok(output) => {
                run.emit_aside(frame, EventKind::MapIterationSucceeded, || {
                    Details::Index(index)
                });
                self.last_success = Some(run.events);
                return Ok(Ok(output));
            }
            Err(failure) if *failure.class() == Class::Terminal => return Err(failure),
            Err(failure) => failure,
        };
        let tolerant = self.tolerance.is_set();
        if !tolerant {
            self.abort_iterations(run, frame);
        }
        run.emit_aside(frame, EventKind::MapIterationFailed, || {
            Details::Index(index)
        });
        if tolerant {
            Ok(Err(failure))
        } else {
            Err(failure.leaving_branch())
        }
    }

    fn account(
        &mut self,
        run: &Run<H>,
        index: usize,
        items: usize,
        result: Result<Value, Failure>,
        (input, started): (&Value, i64),
    ) {
        match &result {
            Ok(_) => self.tolerance.succeeded += items,
            Err(failure) => {
                self.tolerance.failed += items;
                self.last_failure = Some(failure.clone());
            }
        }
        match (self.group_start, &self.name, result) {
            (Some(first), _, result) => self.results.keep(index - first, group::encode(result)),
            (_, Some(name), result) if self.map.writer.is_some() => {
                self.results.write(
                    index,
                    result,
                    &Record {
                        run: name,
                        input,
                        started,
                        stopped: run.host.now(),
                    },
                );
            }
            (.., Ok(output)) => self.results.keep(index, output),
            (.., Err(failure)) => {
                let members = [
                    ("Status", Some("FAILED")),
                    ("Error", failure.name()),
                    ("Cause", failure.cause()),
                ];
                self.results.keep(
                    index,
                    members
                        .into_iter()
                        .map(|(key, text)| (key, text.into()))
                        .collect(),
                );
            }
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
