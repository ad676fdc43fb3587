//! The objects that a Map's `ItemReader` reads and its `ResultWriter` writes. Use them
//! through `asl_runtime::Objects`: the rest is not a stable API.
//!
//! Requests and replies are plain values, since a durable engine records them and may run each on
//! a different worker. Errors are the causes of `States.ItemReaderFailed` and
//! `States.ResultWriterFailed`.

mod bucket;
mod config;
mod csv;
mod folder;
mod items;
mod json;
mod listing;
mod manifest;
#[cfg(feature = "parquet")]
mod parquet;
mod readers;
mod reading;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use asl_value::Value;
use object_store::ObjectStore;
use object_store::list::PaginatedListStore;

pub use readers::Readers;

use bucket::{Bucket, Location};
use folder::Folder;

type Result<T, E = String> = std::result::Result<T, E>;

/// The most text that one item may take.
const MAX_ITEM_BYTES: usize = 8 << 20;

/// The buckets that a workflow's `ItemReader`s and `ResultWriter`s can reach. Cheap to clone.
///
/// ```
/// # mod asl_runtime { pub use {asl_objects::Objects, object_store}; }
/// use asl_runtime::Objects;
/// use asl_runtime::object_store::memory::InMemory;
///
/// let objects = Objects::new()
///     .folder("orders", "data/orders")
///     .bucket("results", InMemory::new());
/// ```
#[derive(Clone, Default)]
pub struct Objects {
    buckets: Arc<BTreeMap<String, Bucket>>,
}

impl Objects {
    /// No buckets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves the bucket `name` from `store`. Pass an `Arc` to keep a handle on the store.
    #[must_use]
    pub fn bucket(self, name: impl Into<String>, store: impl ObjectStore) -> Self {
        self.with(name.into(), Bucket::Store(Arc::new(store), None))
    }

    /// Like [`bucket`](Self::bucket), for S3, Google Cloud Storage or Azure. The server then applies
    /// a listing's `Prefix`, and keys that `object_store` cannot represent do not fail it.
    #[must_use]
    pub fn cloud_bucket(
        self,
        name: impl Into<String>,
        store: impl ObjectStore + PaginatedListStore,
    ) -> Self {
        let store = Arc::new(store);
        self.with(name.into(), Bucket::Store(store.clone(), Some(store)))
    }

    /// Serves the bucket `name` from a local folder, which the first write creates.
    ///
    /// No key reaches outside the folder, whether by `..`, as an absolute path or through a
    /// symbolic link.
    #[must_use]
    pub fn folder(self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.with(name.into(), Bucket::Folder(Folder::new(path.into())))
    }

    fn with(mut self, name: String, bucket: Bucket) -> Self {
        Arc::make_mut(&mut self.buckets).insert(name, bucket);
        self
    }

    fn get(&self, name: &str) -> Result<&Bucket> {
        self.buckets.get(name).ok_or_else(|| {
            format!(
                "no bucket is named {name:?}; add it to the workflow's `Objects` with \
                 `.bucket({name:?}, store)` or `.folder({name:?}, path)`"
            )
        })
    }
}

/// Shows only the names, since a store may print its credentials.
impl fmt::Debug for Objects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Objects")
            .field("buckets", &self.buckets.keys())
            .finish()
    }
}

/// Stores the text `Body` under `Key` in `Bucket`, whole or not at all.
pub async fn write(objects: &Objects, request: &Value) -> Result<()> {
    let location = Location::new(string(request, "Bucket")?, string(request, "Key")?);
    let body = string(request, "Body")?.to_owned();
    let bucket = objects.get(&location.bucket)?;
    let written = bucket.put(&location.key, body).await;
    written.map_err(|cause| location.blame(&cause))
}

fn string<'a>(object: &'a Value, name: &str) -> Result<&'a str> {
    optional_string(object, name)?.ok_or_else(|| format!("`{name}` is missing"))
}

fn optional_string<'a>(object: &'a Value, name: &str) -> Result<Option<&'a str>> {
    let value = &object[name];
    if value.is_null() || value.as_str().is_some() {
        return Ok(value.as_str());
    }
    Err(format!("`{name}` must be a string, not {value}"))
}

/// Runs `work` off the runtime's threads. A paused clock stands still meanwhile.
async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(cause)?
}

fn cause(error: impl fmt::Display) -> String {
    error.to_string()
}
