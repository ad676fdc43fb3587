//! What a Map does when an iteration, or a group of them, has ended.

use super::results::IterationRecord;
use super::tolerance::{Failures, Tolerance};
use super::{MapRun, group};
use crate::Value;
use crate::definition::Frame;
use crate::driver::Host;
use crate::driver::branches::EndedBranch;
use crate::driver::shared::Shared;
use crate::failure::{Class, Failure};
use crate::history::{Details, EventKind, MapProgress};

impl<H: Host> MapRun<H> {
    #[inline]
    pub(super) fn conclude(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        ended: EndedBranch,
    ) -> Result<(), Failure> {
        match ended.result {
            Ok(output) if self.name.is_none() && frame.tracking.is_none() => {
                self.results.keep(ended.index, output);
                Ok(())
            }
            _ => self.conclude_fully(shared, frame, ended),
        }
    }

    fn conclude_fully(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        ended: EndedBranch,
    ) -> Result<(), Failure> {
        self.branches.note_ending(shared, &ended);
        let EndedBranch {
            index,
            items,
            mut result,
            last_event,
        } = ended;
        if !self.map.distributed {
            frame.follow(last_event);
            result = self.end_inline(shared, frame, index, result)?;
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
                    self.record_result(shared, index + offset, *items, outcome, (input, started));
                }
            }
        } else {
            self.record_result(
                shared,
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
        ) = (&self.tolerance, self.source.total());
        if shared.config.observed && self.map.distributed {
            shared.host.map_progress(&MapProgress {
                state: frame.state.name,
                succeeded: *succeeded,
                failed: *failed,
                total,
            });
        }
        if self.tolerance.is_exceeded(total) && !self.branches.join.is_cancelled() {
            self.abort_iterations(shared, frame);
        }
        Ok(())
    }

    /// Fails the Map, unless the iteration succeeded or its failure may be tolerated.
    fn end_inline(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        index: usize,
        result: Result<Value, Failure>,
    ) -> Result<Result<Value, Failure>, Failure> {
        let failure = match result {
            Ok(output) => {
                shared.emit_unchained(frame, EventKind::MapIterationSucceeded, || {
                    Details::Index(index)
                });
                self.last_success = Some(shared.events);
                return Ok(Ok(output));
            }
            Err(failure) if *failure.class() == Class::Terminal => return Err(failure),
            Err(failure) => failure,
        };
        let tolerant = self.tolerance.is_set() || self.branches.join.is_cancelled();
        if !tolerant {
            self.abort_iterations(shared, frame);
        }
        shared.emit_unchained(frame, EventKind::MapIterationFailed, || {
            Details::Index(index)
        });
        if tolerant {
            Ok(Err(failure))
        } else {
            Err(failure.leaving_branch())
        }
    }

    fn record_result(
        &mut self,
        shared: &Shared<H>,
        index: usize,
        items: usize,
        result: Result<Value, Failure>,
        (input, started): (&Value, i64),
    ) {
        match &result {
            Ok(_) => self.tolerance.succeeded += items,
            Err(failure) => {
                self.tolerance.failed += items;
                Failures::add(&mut self.failures, index, failure);
                self.branches.join.note_failure(failure);
            }
        }
        match (self.group_start, &self.name, result) {
            (Some(first), _, result) => self.results.keep(index - first, group::encode(result)),
            (_, Some(name), result) if self.map.writer.is_some() => {
                self.results.write(
                    index,
                    result,
                    &IterationRecord {
                        run_name: name,
                        input,
                        started,
                        stopped: shared.host.now(),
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
