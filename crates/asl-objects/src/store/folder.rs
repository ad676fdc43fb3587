//! A local folder as a bucket. Everything here blocks.
//!
//! `object_store`'s `LocalFileSystem` will not do: it follows symbolic links out of its root, and
//! hides files named like `invoice#12`.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use bytes::Bytes;
use object_store::path::Path as Key;

use super::bucket::Entry;
use crate::common::{Result, cause};

#[derive(Clone)]
pub(crate) struct Folder(Arc<Path>);

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self(path.into())
    }

    pub fn head(&self, key: &Key) -> Result<Entry> {
        let (_, metadata) = self.open(key)?;
        Ok(entry(key.to_string(), &metadata))
    }

    /// Gives the file's state after the read, so that a change during it shows.
    pub fn read(&self, key: &Key, range: Range<u64>) -> Result<(Entry, Bytes)> {
        let (mut file, _) = self.open(key)?;
        let length = range.end - range.start;
        let mut bytes = Vec::with_capacity(length.try_into().map_err(cause)?);
        file.seek(SeekFrom::Start(range.start)).map_err(cause)?;
        (&file)
            .take(length)
            .read_to_end(&mut bytes)
            .map_err(cause)?;
        let metadata = file.metadata().map_err(cause)?;
        Ok((entry(key.to_string(), &metadata), bytes.into()))
    }

    /// The files under `parent` whose keys start with `prefix`. Links to folders are not followed,
    /// since they may form a cycle.
    pub fn list(&self, parent: &Key, prefix: &str) -> Result<Vec<Entry>> {
        let root = self.root()?;
        let start = match resolve(&root, parent.as_ref(), false) {
            Ok(start) if start.is_dir() => start,
            Err(error) if !is_absent(&error) => return Err(cause(error)),
            _ => return Ok(Vec::new()),
        };
        let stem = prefix.trim_end_matches(|character| character != '/');
        let mut pending = vec![(start, stem.to_owned())];
        let mut entries = Vec::new();
        while let Some((folder, stem)) = pending.pop() {
            let unreadable = |error| format!("cannot list {}: {error}", folder.display());
            for child in fs::read_dir(&folder).map_err(unreadable)? {
                let child = child.map_err(unreadable)?;
                let name = child.file_name();
                let key = format!("{stem}{}", name.display());
                if !key.starts_with(prefix) {
                    continue;
                }
                if name.to_str().is_none() {
                    return Err(format!("the name of {key} is not Unicode; rename it"));
                }
                let kind = child.file_type().map_err(unreadable)?;
                let metadata = if kind.is_dir() {
                    pending.push((child.path(), key + "/"));
                    continue;
                } else if kind.is_symlink() {
                    confine(&root, &child.path()).and_then(fs::metadata).ok()
                } else {
                    match child.metadata() {
                        Err(error) if is_absent(&error) => None,
                        metadata => Some(metadata.map_err(unreadable)?),
                    }
                };
                let file = metadata.filter(Metadata::is_file);
                entries.extend(file.map(|metadata| entry(key, &metadata)));
            }
        }
        Ok(entries)
    }

    /// Renames a finished file into place. That replaces a link, where writing would follow it.
    pub fn put(&self, key: &Key, body: &[u8]) -> Result<()> {
        let missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let new_levels = self.0.ancestors().take_while(missing).count();
        fs::create_dir_all(&self.0).map_err(|error| self.unusable(&error))?;
        let root = self.root()?;
        let key = key.as_ref();
        let (parent, name) = key.rsplit_once('/').unwrap_or(("", key));
        let parent = resolve(&root, parent, true).map_err(cause)?;
        let target = parent.join(file_name(name).map_err(cause)?);
        let draft = parent.join(format!(".{:x}.tmp", getrandom::u64().map_err(cause)?));
        let mut file = File::create_new(&draft).map_err(cause)?;
        let written = file.write_all(body).and_then(|()| file.sync_all());
        drop(file);
        written
            .and_then(|()| fs::rename(&draft, target))
            .map_err(|error| {
                // The first failure is the one to report.
                let _ = fs::remove_file(&draft);
                cause(error)
            })?;
        // A name survives a power cut only once the folder that holds it is synced. That goes for
        // the names of the folders too, which this write or a concurrent one may have made.
        let inside = parent.ancestors().take_while(|folder| *folder != root);
        let mut folders = inside.chain(root.ancestors().take(1 + new_levels));
        folders.try_for_each(sync_folder).map_err(cause)
    }

    fn open(&self, key: &Key) -> Result<(File, Metadata)> {
        let missing = || format!("there is no such file in {}", self.0.display());
        let path = resolve(&self.root()?, key.as_ref(), false).map_err(|error| {
            if is_absent(&error) {
                missing()
            } else {
                cause(error)
            }
        })?;
        // Opening a named pipe would wait for its writer.
        let metadata = fs::metadata(&path).map_err(cause)?;
        if !metadata.is_file() {
            return Err(missing());
        }
        Ok((File::open(path).map_err(cause)?, metadata))
    }

    fn root(&self) -> Result<PathBuf> {
        self.0.canonicalize().map_err(|error| self.unusable(&error))
    }

    fn unusable(&self, error: &io::Error) -> String {
        format!("cannot open the folder {}: {error}", self.0.display())
    }
}

/// Follows `key` one name at a time, so that nothing outside `root` is created or revealed.
fn resolve(root: &Path, key: &str, create: bool) -> io::Result<PathBuf> {
    let mut path = root.to_owned();
    for name in key.split_terminator('/') {
        path.push(file_name(name)?);
        if create
            && let Err(error) = fs::create_dir(&path)
            && error.kind() != ErrorKind::AlreadyExists
        {
            return Err(error);
        }
        path = confine(root, &path)?;
    }
    Ok(path)
}

/// Windows cannot open a folder, and some file systems cannot sync one.
fn sync_folder(folder: &Path) -> io::Result<()> {
    #[cfg(test)]
    tests::SYNCED.with_borrow_mut(|synced| synced.push(folder.to_owned()));
    if cfg!(windows) {
        return Ok(());
    }
    File::open(folder)?
        .sync_all()
        .or_else(|error| match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
            _ => Err(error),
        })
}

fn confine(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    if real.starts_with(root) {
        Ok(real)
    } else {
        Err(io::Error::other("a symbolic link leads outside the folder"))
    }
}

/// On Windows, a name could hold a backslash or a drive.
fn file_name(name: &str) -> io::Result<&Path> {
    let path = Path::new(name);
    if path.components().eq([Component::Normal(name.as_ref())]) {
        Ok(path)
    } else {
        Err(io::Error::other(format!("{name:?} is not a file name")))
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn entry(key: String, metadata: &Metadata) -> Entry {
    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    let modified = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
    Entry {
        key,
        size: metadata.len(),
        modified: modified.as_secs().cast_signed(),
        is_readable: true,
        etag: format!("\"{:x}-{:x}\"", modified.as_nanos(), metadata.len()),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    thread_local!(pub static SYNCED: RefCell<Vec<PathBuf>> = RefCell::default());

    #[test]
    fn a_write_syncs_each_folder_that_may_have_a_new_name() {
        let temporary = tempfile::tempdir().unwrap();
        let top = temporary.path().canonicalize().unwrap();
        let folder = Folder::new(top.join("new/root"));
        folder.put(&"run/file".into(), b"1").unwrap();
        assert_eq!(
            SYNCED.take(),
            ["new/root/run", "new/root", "new", ""].map(|it| top.join(it))
        );
        folder.put(&"file".into(), b"2").unwrap();
        assert_eq!(SYNCED.take(), [top.join("new/root")]);
    }
}
