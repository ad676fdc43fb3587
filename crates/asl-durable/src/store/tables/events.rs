//! The rows of an execution's history.

use std::ops::{ControlFlow, Range};

use asl_runtime::__private::engine::{EventParts, event_position};
use asl_runtime::Event;
use rusqlite::params;

use super::event_text::{Reader, StoredEvent, Writer};
use super::file::sql;
use super::large_values::{Lifetime, MARK};
use super::{Key, Tables, bytes, count, damaged};
use crate::Error;

/// A longer row of a table `WITHOUT ROWID` takes a page of its own.
const ROW_BYTES: usize = 960;

impl Tables {
    /// Adds events, and drops those that are more than `kept` behind them.
    pub fn add_events(&self, key: Key, events: &[Event], kept: u64) -> Result<(), Error> {
        let Some(last) = events.last() else {
            return Ok(());
        };
        let dropped = last.id().saturating_sub(kept);
        let mut events = &events[events.partition_point(|event| event.id() <= dropped)..];
        let mut row = String::with_capacity(ROW_BYTES);
        while !events.is_empty() {
            let written = self.write_row(key, events, &mut row)?;
            self.insert_events(key, events[written - 1].id(), &row)?;
            events = &events[written..];
        }
        if dropped > 0 {
            let params = [key, dropped.cast_signed()];
            self.execute("DELETE FROM events WHERE execution = ? AND id <= ?", params)?;
            self.execute(
                "UPDATE events SET first_kept = ?2 + 1
                 WHERE execution = ?1 AND id = (SELECT min(id) FROM events WHERE execution = ?1)",
                params,
            )?;
        }
        Ok(())
    }

    /// Adds an event of the whole execution, which no decider gave.
    pub fn add_execution_event(&self, key: Key, event: &EventParts<&str>) -> Result<(), Error> {
        let mut row = String::new();
        Writer::default().write(event, None, &mut row, |payload, out| {
            self.write_value(key, payload, Lifetime::Run, out)
        })?;
        self.insert_events(key, event.id, &row)
    }

    fn insert_events(&self, key: Key, last_id: u64, row: &str) -> Result<(), Error> {
        self.execute(
            "INSERT INTO events VALUES (?, ?, ?, NULL)",
            params![key, last_id.cast_signed(), row],
        )
        .map(drop)
    }

    /// Fills `row` with at least one of the events, and says with how many.
    fn write_row(&self, key: Key, events: &[Event], row: &mut String) -> Result<usize, Error> {
        let mut lines = Writer::default();
        row.clear();
        for (index, event) in events.iter().enumerate() {
            let length = row.len();
            row.extend((index > 0).then_some('\n'));
            let place = event.state_name().map(|it| (event_position(event), it));
            lines.write(&EventParts::of(event), place, row, |payload, out| {
                self.write_value(key, payload, Lifetime::Run, out)
            })?;
            if index > 0 && row.len() > ROW_BYTES {
                row.truncate(length);
                return Ok(index);
            }
        }
        Ok(events.len())
    }

    /// The id of the latest event that is kept.
    pub fn last_event(&self, key: Key) -> Result<Option<u64>, Error> {
        self.one(
            "SELECT id FROM events WHERE execution = ? ORDER BY id DESC LIMIT 1",
            [key],
            |row| row.get(0).map(i64::cast_unsigned),
        )
    }

    /// No event before this one is kept.
    pub(super) fn first_event(&self, key: Key) -> Result<Option<i64>, Error> {
        self.one(
            "SELECT coalesce(first_kept, 1) FROM events WHERE execution = ? ORDER BY id LIMIT 1",
            [key],
            |row| row.get(0),
        )
    }

    /// Visits the events with these ids, until `visit` breaks off. Without `has_large_values`, each
    /// of those is `null`.
    pub fn visit_events(
        &self,
        key: Key,
        ids: &Range<u64>,
        is_newest_first: bool,
        has_large_values: bool,
        mut visit: impl FnMut(StoredEvent) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        // A row has the id of its last event, so one row from `ids.end` on may be needed too.
        let query = format!(
            "SELECT id, event, first_kept FROM events WHERE execution = ?1 AND id >= ?2 AND id <= coalesce(
                 (SELECT id FROM events WHERE execution = ?1 AND id >= ?3 - 1 ORDER BY id LIMIT 1), ?3
             ) ORDER BY id {}",
            if is_newest_first { "DESC" } else { "ASC" }
        );
        let mut query = self.connection.prepare_cached(&query).map_err(sql)?;
        let rows = query.query([key, count(ids.start), count(ids.end)]);
        let mut rows = rows.map_err(sql)?;
        while let Some(row) = rows.next().map_err(sql)? {
            let last = row.get::<_, i64>(0).map_err(sql)?.cast_unsigned();
            let first_kept = row.get::<_, Option<i64>>(2).map_err(sql)?;
            let wanted = ids.start.max(first_kept.unwrap_or(0).cast_unsigned())..ids.end;
            let text = bytes(row, 1).map_err(sql)?;
            let mut events = self.read_row(key, last, text, &wanted, has_large_values)?;
            if is_newest_first {
                events.reverse();
            }
            if events.into_iter().try_for_each(&mut visit).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn read_row(
        &self,
        key: Key,
        last: u64,
        row: &[u8],
        wanted: &Range<u64>,
        has_large_values: bool,
    ) -> Result<Vec<StoredEvent>, Error> {
        let texts: Vec<_> = row.split(|&byte| byte == b'\n').collect();
        let first = last.checked_sub(texts.len() as u64 - 1);
        let first = first.ok_or_else(|| damaged("a row has more events than ids"))?;
        let (mut lines, mut events) = (Reader::default(), Vec::new());
        for (id, text) in (first..=last).zip(texts) {
            // Even a line that is not wanted gives the next its time and position.
            let text = if has_large_values && wanted.contains(&id) {
                self.expand(key, text.to_vec())?
            } else {
                let around_references = text.split(|&byte| byte == MARK).step_by(2);
                around_references.collect::<Vec<_>>().join(&b"null"[..])
            };
            let event = lines.read(id, &text)?;
            events.extend(wanted.contains(&id).then_some(event));
        }
        Ok(events)
    }
}
