//! Files that outlive a process, and say which handlers it was running and whether it aborted.
//!
//! Each definition has a folder, with a file for each call that is under way and the file `aborted`,
//! which gets a byte on `SIGABRT`. None is synced, since a crash of the machine is no handler's doing.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use crate::engine::Id;
use crate::lock;
use crate::store::clock::{since_epoch, system_time};
use crate::store::tables::Key;

const ABORTED: &str = "aborted";

/// A call that was under way when its process died.
pub struct Call {
    pub key: Key,
    pub id: Id,
    /// How many deaths it had been in before that one.
    pub crashes: u32,
    pub called: SystemTime,
    /// How long it had run, if the process aborted.
    pub age_at_abort: Option<Duration>,
}

/// Keeps calls on record, until it is dropped.
#[derive(Default)]
pub struct Watch(Mutex<HashMap<PathBuf, signal::Registration>>);

/// The record of one call, until it is dropped.
pub struct Noted(PathBuf);

/// Reads a folder, and removes it.
pub fn take_calls(folder: &Path) -> Vec<Call> {
    let flag = fs::metadata(folder.join(ABORTED)).ok();
    let aborted = flag
        .filter(|it| it.len() > 0)
        .and_then(|it| it.modified().ok());
    let read = |file: fs::DirEntry| {
        let text = fs::read_to_string(file.path()).ok()?;
        let [key, id, crashes, called] = text.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let called = system_time(called.parse().ok()?);
        Some(Call {
            key: key.parse().ok()?,
            id: id.into(),
            crashes: crashes.parse().ok()?,
            called,
            age_at_abort: aborted.map(|time| time.duration_since(called).unwrap_or_default()),
        })
    };
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let calls = files.filter_map(read).collect();
    _ = fs::remove_dir_all(folder);
    calls
}

impl Watch {
    /// `None` if the record cannot be made, which must not keep the handler from running.
    pub fn note(&self, folder: &Path, key: Key, id: &Id, crashes: u32) -> Option<Noted> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let note = || {
            let mut folders = lock(&self.0);
            if !folders.contains_key(folder) {
                fs::create_dir_all(folder)?;
                let flag = File::create(folder.join(ABORTED))?;
                folders.insert(folder.to_owned(), signal::write_on_abort(flag)?);
            }
            let path = folder.join(SERIAL.fetch_add(1, Ordering::Relaxed).to_string());
            let now = since_epoch(SystemTime::now());
            fs::write(&path, format!("{key} {id} {crashes} {now}"))?;
            io::Result::Ok(Noted(path))
        };
        let warn = |error: &io::Error| {
            tracing::warn!(target: "asl_durable", %error, "cannot watch a handler for crashes");
        };
        note().inspect_err(warn).ok()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        for folder in lock(&self.0).keys() {
            _ = fs::remove_dir_all(folder);
        }
    }
}

impl Drop for Noted {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

#[cfg(unix)]
mod signal {
    use std::fs::File;
    use std::io;
    use std::sync::atomic::AtomicBool;
    use std::sync::{Arc, Mutex};

    use signal_hook::consts::SIGABRT;
    use signal_hook::low_level::{pipe, unregister};
    use signal_hook::{SigId, flag};

    use crate::lock;

    pub struct Registration(SigId);

    pub fn write_on_abort(file: File) -> io::Result<Registration> {
        /// Ends the process, as the signal would have without a handler. It must be the last action.
        static DEFAULT: Mutex<Option<SigId>> = Mutex::new(None);
        let mut default = lock(&DEFAULT);
        let registration = Registration(pipe::register(SIGABRT, file)?);
        let last = flag::register_conditional_default(SIGABRT, Arc::new(AtomicBool::new(true)))?;
        default.replace(last).map(unregister);
        Ok(registration)
    }

    impl Drop for Registration {
        fn drop(&mut self) {
            unregister(self.0);
        }
    }
}

/// An abort cannot be told from a kill here, so no handler is ever blamed.
#[cfg(not(unix))]
mod signal {
    pub type Registration = std::fs::File;

    pub fn write_on_abort(file: Registration) -> std::io::Result<Registration> {
        Ok(file)
    }
}
