//! Which executions to list, and where a page begins.

use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::clock::since_epoch;
use crate::{Error, ExecutionStatus};

/// Which executions to list. By default, the first 100.
///
/// [`Client::list`](crate::Client::list) gives the newest first, and
/// [`Store::list`](crate::Store::list) goes by id.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    pub(super) workflow: Option<String>,
    pub(super) fingerprint: Option<String>,
    pub(super) status: Option<ExecutionStatus>,
    pub(super) state: Option<String>,
    pub(super) parent: Option<String>,
    pub(super) since: Option<i64>,
    pub(super) until: Option<i64>,
    pub(super) after: String,
    cursor: Option<String>,
    pub(super) is_by_last_change: bool,
    pub(super) limit: usize,
    pub(super) has_payloads: bool,
}

/// An execution's place in a list that is ordered by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub time: i64,
    pub key: i64,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            workflow: None,
            fingerprint: None,
            status: None,
            state: None,
            parent: None,
            since: None,
            until: None,
            after: String::new(),
            cursor: None,
            is_by_last_change: false,
            limit: 100,
            has_payloads: true,
        }
    }
}

impl Filter {
    /// Only those of the workflow whose module has this name.
    pub fn workflow(mut self, name: impl Into<String>) -> Self {
        self.workflow = Some(name.into());
        self
    }

    /// Only those that are pinned to the definition with this fingerprint.
    pub fn fingerprint(mut self, fingerprint: impl Into<String>) -> Self {
        self.fingerprint = Some(fingerprint.into());
        self
    }

    /// Only those with this status.
    pub fn status(mut self, status: ExecutionStatus) -> Self {
        self.status = Some(status);
        self
    }

    /// Only those that are in the top-level state with this name, or that were ended by an error
    /// which arose in the state with this name.
    pub fn state(mut self, name: impl Into<String>) -> Self {
        self.state = Some(name.into());
        self
    }

    /// Only those that the execution with this id started.
    pub fn parent(mut self, id: impl Into<String>) -> Self {
        self.parent = Some(id.into());
        self
    }

    /// Only those that were started at this time or later.
    pub fn since(mut self, time: SystemTime) -> Self {
        self.since = Some(since_epoch(time));
        self
    }

    /// Only those that were started before this time.
    pub fn until(mut self, time: SystemTime) -> Self {
        self.until = Some(since_epoch(time));
        self
    }

    /// Only those with a greater id, which is how to get the next page of
    /// [`Store::list`](crate::Store::list).
    pub fn after(mut self, id: impl Into<String>) -> Self {
        self.after = id.into();
        self
    }

    /// Makes [`Client::list`](crate::Client::list) go on from an earlier page's
    /// [`next`](crate::Page::next).
    pub fn cursor(mut self, cursor: impl Into<String>) -> Self {
        self.cursor = Some(cursor.into());
        self
    }

    /// Makes [`Client::list`](crate::Client::list) order executions as AWS does: by when they
    /// ended, or else were last redriven, or else were started.
    pub fn by_last_change(mut self) -> Self {
        self.is_by_last_change = true;
        self
    }

    /// At most this many.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// Leaves each `input` as `null` and each `result` as `None`, so that a page is quick and small
    /// however large those are.
    pub fn without_payloads(mut self) -> Self {
        self.has_payloads = false;
        self
    }

    /// The cursor of the page that comes after `place`.
    pub(super) fn cursor_after(&self, place: Place) -> String {
        let order = u8::from(self.is_by_last_change);
        URL_SAFE_NO_PAD.encode(format!("{order} {} {}", place.time, place.key))
    }

    /// The place that its cursor stands for.
    pub(super) fn place(&self) -> Result<Option<Place>, Error> {
        let read = |cursor: &String| {
            let text = String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
            let mut numbers = text.split(' ').skip(1).map(|number| number.parse().ok());
            let (time, key) = (numbers.next()??, numbers.next()??);
            Some(Place { time, key }).filter(|&place| self.cursor_after(place) == *cursor)
        };
        let cursor = self.cursor.as_ref();
        cursor
            .map(|it| read(it).ok_or(Error::InvalidCursor))
            .transpose()
    }
}
