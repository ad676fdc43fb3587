//! Serves requests for chunks of items, and keeps unfinished readings open between them.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use asl_value::Value;
use futures_util::future::BoxFuture;

use crate::Objects;
use crate::common::{Result, string};
use crate::config::Config;
use crate::reading::{Chunk, Reading};

/// How many unfinished readings stay open. One that is closed opens again from its cursor.
pub(super) const MAX_OPEN: usize = 64;

/// Reads items in chunks. It is only a cache: any `Readers` can answer any request.
#[derive(Default)]
pub struct Readers {
    /// By `Id`, least recently used first.
    open: Mutex<VecDeque<(String, Reading)>>,
}

impl Readers {
    /// Reads the next chunk.
    ///
    /// | Request | |
    /// |---|---|
    /// | `Id` | Text unique to this reading |
    /// | `Resource`, `Parameters`, `ReaderConfig` | As in an `ItemReader` |
    /// | `Cursor` | `null` at first, then the last reply's |
    /// | `MaxItems` | The most items to read; nothing after them can fail the request |
    /// | `MaxBytes` | Stop once the items' JSON is longer than this |
    ///
    /// | Reply | |
    /// |---|---|
    /// | `Items` | May be empty, even before the end |
    /// | `Keys` | The items' keys, only if they are the members of an object |
    /// | `Source` | The `s3://` address that all these items come from |
    /// | `Cursor` | `null` at the end |
    pub fn read<'a>(
        &'a self,
        objects: &'a Objects,
        request: &'a Value,
    ) -> BoxFuture<'a, Result<Value>> {
        // Boxed, so that it neither enlarges every workflow's future nor is compiled with each.
        Box::pin(self.serve(objects, request))
    }

    async fn serve(&self, objects: &Objects, request: &Value) -> Result<Value> {
        let (id, cursor) = (string(request, "Id")?, &request["Cursor"]);
        let mut reading = match self.take(id).filter(|_| !cursor.is_null()) {
            Some(reading) => reading,
            None => Reading::open(objects, Config::new(request)?).await?,
        };
        let mut chunk = Chunk {
            items: Vec::new(),
            keys: Vec::new(),
            bytes: 0,
            max_items: request["MaxItems"].as_u64().unwrap_or(u64::MAX),
            max_bytes: request["MaxBytes"].as_u64().unwrap_or(u64::MAX),
        };
        let (source, cursor) = reading.read(objects, cursor, &mut chunk).await?;
        if !cursor.is_null() {
            let mut open = self.lock();
            if open.len() == MAX_OPEN {
                open.pop_front();
            }
            open.push_back((id.to_owned(), reading));
        }
        let keys = (!chunk.keys.is_empty()).then(|| ("Keys", chunk.keys.into()));
        let items = [("Items", Value::from(chunk.items))]
            .into_iter()
            .chain(keys);
        Ok(items
            .chain([("Source", source.into()), ("Cursor", cursor)])
            .collect())
    }

    /// A reading is out of the cache while in use, so one that fails or is dropped is gone.
    fn take(&self, id: &str) -> Option<Reading> {
        let mut open = self.lock();
        let position = open.iter().position(|(other, _)| other == id)?;
        open.remove(position).map(|(_, reading)| reading)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(String, Reading)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Readers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Readers {{ open: {} }}", self.lock().len())
    }
}
