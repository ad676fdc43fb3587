//! Buckets by name, each in an object store or a local folder.

mod bucket;
mod folder;
mod listing;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use asl_value::Value;
use object_store::ObjectStore;
use object_store::list::PaginatedListStore;

use crate::common::{Result, string};
use bucket::Bucket;
pub(crate) use bucket::{Blob, CHANGED, Entry, Location};
use folder::Folder;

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

    pub(crate) fn get(&self, name: &str) -> Result<&Bucket> {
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
    written.map_err(|cause| location.with_cause(&cause))
}
