//! The locks that say which process runs which definition's executions.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::Error;

/// A folder of empty files, one for each definition. The operating system releases a file's lock
/// when its process dies, and never while it lives.
pub(super) struct Locks(PathBuf);

impl Locks {
    pub fn beside(database: &Path) -> Result<Self, Error> {
        let folder = sibling(database, "-locks")?;
        fs::create_dir_all(&folder).map_err(Error::engine)?;
        Ok(Self(folder))
    }

    /// Waits for a lock, which is held until the file is dropped.
    pub fn take(&self, name: &str) -> Result<File, Error> {
        let file = self.file(name)?;
        file.lock().map_err(Error::engine)?;
        Ok(file)
    }

    /// `None` if another holds it.
    pub fn try_take(&self, name: &str) -> Result<Option<File>, Error> {
        let file = self.file(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::engine(error)),
        }
    }

    fn file(&self, name: &str) -> Result<File, Error> {
        let name = name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
        let mut options = File::options();
        options
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.0.join(name))
            .map_err(Error::engine)
    }
}

/// The database's real path with a suffix, which is how SQLite names its own files too.
pub(super) fn sibling(database: &Path, suffix: &str) -> Result<PathBuf, Error> {
    let mut path = fs::canonicalize(database).map_err(Error::engine)?;
    path.as_mut_os_string().push(suffix);
    Ok(path)
}
