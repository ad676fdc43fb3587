//! Listing, reading and writing, alike for a store and a folder.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use object_store::list::PaginatedListStore;
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};

use super::folder::Folder;
use super::{Objects, listing};
use crate::common::{Result, cause, run_blocking};

pub(crate) const CHANGED: &str = "the object changed while it was being read";

#[derive(Clone)]
pub(crate) enum Bucket {
    /// The second field is the same store, if its server can list by any prefix.
    Store(Arc<dyn ObjectStore>, Option<Arc<dyn PaginatedListStore>>),
    Folder(Folder),
}

/// A bucket's name, with a key or a prefix.
#[derive(Clone)]
pub(crate) struct Location {
    pub bucket: String,
    pub key: String,
}

/// What a listing knows of an object.
pub(crate) struct Entry {
    pub key: String,
    pub size: u64,
    /// Seconds since the epoch.
    pub modified: i64,
    pub etag: String,
    /// If not, `object_store` cannot represent the key, and nothing but the key is known.
    pub is_readable: bool,
}

/// One version of an object. It is read in ranges, so no connection stays open while slow
/// iterations run.
pub(crate) struct Blob {
    bucket: Bucket,
    version_id: Option<String>,
    entry: Entry,
}

impl Bucket {
    /// The objects whose keys start with `prefix`, in key order, which stores do not promise.
    pub async fn list(&self, prefix: &str) -> Result<Vec<Entry>> {
        let parent = || {
            prefix
                .rsplit_once('/')
                .map_or(Ok(Path::ROOT), |(parent, _)| path(parent))
        };
        let mut entries = match self {
            Self::Store(_, Some(store)) => listing::by_pages(&**store, prefix).await?,
            Self::Store(store, None) => listing::by_folders(store, &parent()?, prefix).await?,
            Self::Folder(folder) => {
                let (folder, parent, prefix) = (folder.clone(), parent()?, prefix.to_owned());
                run_blocking(move || folder.list(&parent, &prefix)).await?
            }
        };
        run_blocking(move || {
            entries.sort_unstable_by(|left, right| left.key.cmp(&right.key));
            Ok(entries)
        })
        .await
    }

    pub async fn put(&self, key: &str, body: String) -> Result<()> {
        let key = path(key)?;
        match self {
            Self::Store(store, _) => store.put(&key, body.into()).await.map(drop).map_err(cause),
            Self::Folder(folder) => {
                let folder = folder.clone();
                run_blocking(move || folder.put(&key, body.as_bytes())).await
            }
        }
    }
}

impl Blob {
    pub async fn open(
        objects: &Objects,
        location: &Location,
        version_id: Option<&str>,
    ) -> Result<Self> {
        let bucket = objects.get(&location.bucket)?.clone();
        let key = path(&location.key)?;
        let version_id = version_id.map(str::to_owned);
        let entry = match &bucket {
            Bucket::Store(store, _) => {
                let options = GetOptions::new().with_version(version_id.clone());
                let found = store.get_opts(&key, options.with_head(true)).await;
                found.map_err(cause)?.meta.into()
            }
            Bucket::Folder(_) if version_id.is_some() => {
                return Err("a folder keeps no versions; leave out `VersionId`".into());
            }
            Bucket::Folder(folder) => {
                let folder = folder.clone();
                run_blocking(move || folder.head(&key)).await?
            }
        };
        Ok(Self {
            bucket,
            version_id,
            entry,
        })
    }

    pub fn size(&self) -> u64 {
        self.entry.size
    }

    /// Differs once the object has changed.
    pub fn etag(&self) -> &str {
        &self.entry.etag
    }

    /// The bytes in `range`, which must not be empty.
    pub async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let key = path(&self.entry.key)?;
        let wanted = range.end - range.start;
        let (entry, bytes) = match &self.bucket {
            Bucket::Store(store, _) => {
                let options = GetOptions::new().with_version(self.version_id.clone());
                let options = options.with_range(Some(range));
                let options = options.with_if_match(self.precondition());
                let found = store
                    .get_opts(&key, options)
                    .await
                    .map_err(|error| match error {
                        object_store::Error::Precondition { .. } => CHANGED.into(),
                        error => cause(error),
                    })?;
                (
                    found.meta.clone().into(),
                    found.bytes().await.map_err(cause)?,
                )
            }
            Bucket::Folder(folder) => {
                let folder = folder.clone();
                run_blocking(move || folder.read(&key, range)).await?
            }
        };
        if entry.etag != self.entry.etag || bytes.len() as u64 != wanted {
            return Err(CHANGED.into());
        }
        Ok(bytes)
    }

    /// The `If-Match` tag. Without it, a read past the end of a replaced object fails obscurely.
    fn precondition(&self) -> Option<&str> {
        Some(self.etag()).filter(|etag| !etag.starts_with(WEAK))
    }
}

/// Marks a tag that must not be sent as `If-Match`.
const WEAK: &str = "W/";

impl From<ObjectMeta> for Entry {
    fn from(meta: ObjectMeta) -> Self {
        let made_up = || {
            let modified = meta.last_modified.timestamp_micros();
            format!("{WEAK}\"{modified:x}-{:x}\"", meta.size)
        };
        Self {
            etag: meta.e_tag.unwrap_or_else(made_up),
            key: meta.location.into(),
            size: meta.size,
            is_readable: true,
            modified: meta.last_modified.timestamp(),
        }
    }
}

impl Location {
    pub fn new(bucket: &str, key: &str) -> Self {
        Self {
            bucket: bucket.into(),
            key: key.into(),
        }
    }

    pub fn with_cause(&self, cause: &str) -> String {
        format!("{self}: {cause}")
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "s3://{}/{}", self.bucket, self.key)
    }
}

/// The key exactly as written. `Path::from` would percent-encode it, and `Path::parse` alone would
/// drop a slash at either end, and so name another object.
fn path(key: &str) -> Result<Path> {
    let exact = |path: &Path| !key.is_empty() && path.as_ref() == key;
    Path::parse(key).ok().filter(exact).ok_or_else(|| {
        "a key must be names joined by single slashes, without `.`, `..` or control characters"
            .into()
    })
}
