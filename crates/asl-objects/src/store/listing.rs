//! Listing a store by a prefix that is a plain string, as S3's is.
//!
//! `object_store` gives up a whole page of a listing for one key that is no valid `Path`, such as
//! `logs//old`. So these ask for as little beside the prefix as they can.

use futures_util::TryStreamExt;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::{self, Path};
use object_store::{Error, ObjectStore};

use super::bucket::Entry;
use crate::common::{Result, cause};

/// The most that S3 gives at once.
const PAGE_KEYS: usize = 1000;

/// Has the server apply the prefix. A page that fails for a key is halved until that key is alone.
pub(super) async fn by_pages(store: &dyn PaginatedListStore, prefix: &str) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    let (mut options, mut keys) = (PaginatedListOptions::default(), PAGE_KEYS);
    loop {
        options.max_keys = Some(keys);
        let error = match store.list_paginated(Some(prefix), options.clone()).await {
            Ok(page) => {
                // The marker of the prefix's own folder loses its slash, and so no longer matches.
                let found = page.result.objects.into_iter().map(Entry::from);
                entries.extend(found.filter(|entry| entry.key.starts_with(prefix)));
                if page.page_token.is_none() {
                    return Ok(entries);
                }
                (options.page_token, keys) = (page.page_token, PAGE_KEYS.min(keys * 2));
                continue;
            }
            Err(error) => error,
        };
        // Meeting a key twice means that the store ignores offsets.
        let key = invalid_key(&error).filter(|&key| options.offset.as_deref() != Some(key));
        let key = key.ok_or_else(|| cause(&error))?;
        if keys > 1 {
            keys /= 2;
            continue;
        }
        (options.offset, options.page_token) = (Some(key.to_owned()), None);
        entries.push(Entry {
            key: key.to_owned(),
            size: 0,
            modified: 0,
            etag: String::new(),
            is_readable: false,
        });
    }
}

/// For a store that matches only whole path segments. `parent` is the prefix up to its last slash.
pub(super) async fn by_folders(
    store: &dyn ObjectStore,
    parent: &Path,
    prefix: &str,
) -> Result<Vec<Entry>> {
    let explain = |error: Error| match invalid_key(&error) {
        Some(key) => format!(
            "the key {key:?} cannot be listed through `Objects::bucket`; use `Objects::cloud_bucket`"
        ),
        None => cause(error),
    };
    let matches = |path: &Path| path.as_ref().starts_with(prefix);
    let mut entries = Vec::new();
    let mut trees = vec![parent.clone()];
    if !prefix.is_empty() && !prefix.ends_with('/') {
        if lists_in_order(store) {
            match by_range(store, parent, prefix).await {
                // The key may lie beyond the prefix, in a folder that the other way does not open.
                Err(error) if invalid_key(&error).is_some() => {}
                entries => return entries.map_err(cause),
            }
        }
        let level = store
            .list_with_delimiter(Some(parent))
            .await
            .map_err(explain)?;
        let objects = level.objects.into_iter();
        entries.extend(
            objects
                .filter(|meta| matches(&meta.location))
                .map(Entry::from),
        );
        trees = level.common_prefixes.into_iter().filter(matches).collect();
    }
    for tree in trees {
        let mut objects = store.list(Some(&tree));
        while let Some(meta) = objects.try_next().await.map_err(explain)? {
            // A folder's marker arrives under the folder's own name.
            if meta.location != tree {
                entries.push(meta.into());
            }
        }
    }
    Ok(entries)
}

/// `ObjectStore` promises no order, but S3 does, except in its directory buckets.
fn lists_in_order(store: &dyn ObjectStore) -> bool {
    let name = store.to_string();
    name.starts_with("AmazonS3(") && !name.ends_with("--x-s3)") && !name.ends_with("--xa-s3)")
}

/// Starts just before the prefix, and stops at the first key after it.
async fn by_range(
    store: &dyn ObjectStore,
    parent: &Path,
    prefix: &str,
) -> Result<Vec<Entry>, Error> {
    let mut before = prefix.to_owned();
    let last = before.pop().unwrap_or(' ');
    if let Some(earlier) = (' '..last).rfind(|&it| it != '/' && !it.is_ascii_control()) {
        before.extend([earlier, char::MAX]);
    }
    let mut objects = store.list_with_offset(Some(parent), &Path::parse(before)?);
    let mut entries = Vec::new();
    while let Some(meta) = objects.try_next().await? {
        match meta.location.as_ref() {
            key if key.starts_with(prefix) => entries.push(meta.into()),
            key if key > prefix => break,
            _ => {}
        }
    }
    Ok(entries)
}

fn invalid_key(error: &Error) -> Option<&str> {
    match error {
        Error::InvalidPath {
            source: path::Error::EmptySegment { path } | path::Error::BadSegment { path, .. },
        } => Some(path),
        _ => None,
    }
}
