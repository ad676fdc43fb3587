//! The locks that say which process runs which definition's executions.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::Error;

/// In bytes. With a hash and an extension, it is within what file systems allow.
const LONGEST_NAME: usize = 230;

/// A folder of empty files, one for each definition. The operating system releases a file's lock
/// when its process dies, and never while it lives.
pub(super) struct Locks(PathBuf);

/// A lock, until it is dropped.
pub(super) struct Lock(File);

impl Drop for Lock {
    // Closing the file is not enough while a process that is being spawned has a copy of it.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

impl Locks {
    pub fn beside(database: &Path) -> Result<Self, Error> {
        sibling(database, "-locks").map(Self)
    }

    /// Makes the folder, and waits for the lock that one process at a time has while it opens the
    /// store.
    pub fn take_for_opening(&self) -> Result<Lock, Error> {
        fs::create_dir_all(&self.0).map_err(Error::engine)?;
        self.take("open")
    }

    /// Waits for a lock.
    pub fn take(&self, name: &str) -> Result<Lock, Error> {
        let file = self.create(name)?;
        file.lock().map_err(Error::engine)?;
        Ok(Lock(file))
    }

    /// `None` if another holds it.
    pub fn try_take(&self, name: &str) -> Result<Option<Lock>, Error> {
        let file = self.create(name)?;
        Ok(is_taken(file.try_lock())?.then(|| Lock(file)))
    }

    /// Whether any process holds the lock. This makes no file.
    pub fn is_held(&self, name: &str) -> Result<bool, Error> {
        is_held(&self.path(name))
    }

    pub fn is_any_held(&self) -> Result<bool, Error> {
        for file in fs::read_dir(&self.0).into_iter().flatten() {
            if is_held(&file.map_err(Error::engine)?.path())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Where the holder of a lock notes the handlers that it is running, after a crash.
    pub fn calls_folder(&self, name: &str) -> PathBuf {
        self.path(name).with_extension("calls")
    }

    fn create(&self, name: &str) -> Result<File, Error> {
        let mut options = File::options();
        options.write(true).create(true).truncate(false);
        options.open(self.path(name)).map_err(Error::engine)
    }

    fn path(&self, name: &str) -> PathBuf {
        let is_replaced = |c: char| !c.is_alphanumeric() && c != '_';
        let file = name.replace(is_replaced, "-");
        // Workflows that are named after files may differ only in the characters that are replaced.
        if name.matches(is_replaced).count() > 1 || file.len() > LONGEST_NAME {
            let hash = crc32fast::hash(name.as_bytes());
            let start = &file[..file.floor_char_boundary(LONGEST_NAME)];
            return self.0.join(format!("{start}-{hash:08x}"));
        }
        self.0.join(file)
    }
}

/// It tries for a shared lock, so that two who ask at once do not take each other for the holder.
fn is_held(path: &Path) -> Result<bool, Error> {
    match File::open(path) {
        Ok(file) => Ok(!is_taken(Lock(file).0.try_lock_shared())?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Error::engine(error)),
    }
}

fn is_taken(attempt: Result<(), TryLockError>) -> Result<bool, Error> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(Error::engine(error)),
    }
}

/// The database's real path with a suffix, which is how SQLite names its own files too.
pub(super) fn sibling(database: &Path, suffix: &str) -> Result<PathBuf, Error> {
    let mut path = fs::canonicalize(database).map_err(Error::engine)?;
    path.as_mut_os_string().push(suffix);
    Ok(path)
}
