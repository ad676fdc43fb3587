//! The run that a repair replaces, and what the next must know of it.

use crate::Error;
use crate::engine::{Begin, Cancel, Completion, Record};
use crate::store::tables::{Entry, Head, Tables, unreadable};

/// The run that is under way, or comes next.
pub struct Run {
    pub record: Record,
    /// When it began, if it has.
    pub began: Option<i64>,
    is_cancelled: bool,
    /// Whether it was stopped while nothing served it. The execution may have been redriven since.
    is_stopped: bool,
}

impl Run {
    /// `None` if the journal has no record.
    pub fn read(tables: &Tables, head: &Head) -> Result<Option<Self>, Error> {
        let entries = tables.journal(head.key, 0)?;
        let Some((first, rest)) = entries.split_first().filter(|(it, _)| it.number == 0) else {
            return Ok(None);
        };
        let is_cancel = |it: &Entry| matches!(it.completion(), Ok((Completion::Cancel(_), _)));
        let is_stop = |it: &Entry| matches!(it.completion(), Ok((Completion::Stop(_), _)));
        Ok(Some(Self {
            record: first
                .record()
                .map_err(|error| unreadable(&head.id, error))?,
            began: first.time,
            is_cancelled: rest.iter().any(is_cancel),
            is_stopped: rest.last().is_some_and(is_stop),
        }))
    }

    /// Whether the execution has entered a state, in this run or an earlier one.
    pub fn has_begun(&self) -> bool {
        self.began.is_some() || self.record.begin != Begin::Start
    }

    /// Whether the run that takes its place is a redrive.
    pub fn is_redrive_next(&self) -> bool {
        self.is_stopped || (self.began.is_none() && self.is_redrive())
    }

    /// When the execution's latest redrive began.
    pub fn redriven(&self) -> Option<i64> {
        (self.began.filter(|_| self.is_redrive())).or(self.record.redriven)
    }

    /// The record of the run that takes its place, but for where that begins.
    pub fn into_next_record(self) -> Record {
        let (redriven, has_begun) = (self.redriven(), self.has_begun());
        let mut record = self.record;
        if let Some(began) = self.began {
            record.started.get_or_insert(began);
            (record.redriven, record.repair) = (redriven, None);
            if self.is_cancelled || record.cancel.is_some() {
                record.cancel = Some(Cancel::Raised);
            }
        }
        if self.is_stopped && has_begun {
            (record.cancel, record.redrive_count) = (None, record.redrive_count + 1);
        }
        record
    }

    fn is_redrive(&self) -> bool {
        matches!(self.record.begin, Begin::Redrive(..))
    }
}
