//! Compiling a program with the user's cargo, unless that has been done before.
//!
//! The cache folder holds `source`, with the latest program and the libraries; `target`, which all
//! programs share; and `programs`, with the executables, each named by a hash of all that went into it.

mod libraries;

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use asl_standalone::Request;
use walkdir::WalkDir;

pub use libraries::Dependency;
use libraries::{FOLDER, LIBRARIES};

use crate::failure::Failure;
use crate::output;

/// How many executables are kept. Those that were used longest ago go first.
const KEPT_PROGRAMS: usize = 32;

/// A crate to compile.
#[derive(Hash)]
pub struct Package {
    pub main: String,
    /// What `main` includes as `workflows.rs`.
    pub workflows: String,
    pub dependencies: Vec<Dependency>,
    pub is_optimized: bool,
}

/// Becomes the program, so that signals reach it and nothing outlives this process. `what` names the
/// definitions, for the progress message.
pub fn execute(package: &Package, what: &str, request: &Request) -> Result<(), Failure> {
    let folder = folder()?;
    let program = executable(&folder, package, what).map_err(|error| {
        Failure::Misuse(format!("cannot compile in `{}`: {error}", folder.display()))
    })?;
    let error = match request_file(&folder, request) {
        Ok(file) => replace_process(Command::new(&program).stdin(file)),
        Err(error) => error,
    };
    let message = format!("cannot run `{}`: {error}", program.display());
    Err(Failure::Misuse(message))
}

fn folder() -> Result<PathBuf, Failure> {
    let chosen = env::var_os("ASL_CACHE_DIR").filter(|it| !it.is_empty());
    (chosen.map(PathBuf::from))
        .or_else(|| Some(dirs::cache_dir()?.join("asl")))
        .and_then(|folder| std::path::absolute(folder).ok())
        .ok_or_else(|| Failure::Misuse("there is no cache folder; set ASL_CACHE_DIR".into()))
}

fn executable(folder: &Path, package: &Package, what: &str) -> io::Result<PathBuf> {
    let manifest = LIBRARIES.manifest(&package.dependencies);
    let mut hasher = DefaultHasher::new();
    (LIBRARIES.digest, &manifest, package).hash(&mut hasher);
    let programs = folder.join("programs");
    let name = format!("asl-{:016x}{}", hasher.finish(), env::consts::EXE_SUFFIX);
    let program = programs.join(name);
    if mark_used(&program) {
        return Ok(program);
    }

    fs::create_dir_all(&programs)?;
    let lock = lock(folder)?;
    // The process that held the lock may have compiled the same program.
    if mark_used(&program) {
        return Ok(program);
    }
    output::note(&format!("Compiling {what}"));
    let mut files: BTreeMap<PathBuf, &[u8]> = (LIBRARIES.files.iter())
        .map(|&(path, bytes)| (Path::new(FOLDER).join(path), bytes))
        .collect();
    files.extend([
        ("program/Cargo.toml".into(), manifest.as_bytes()),
        ("program/Cargo.lock".into(), LIBRARIES.lock_file()),
        ("program/src/main.rs".into(), package.main.as_bytes()),
        (
            "program/src/workflows.rs".into(),
            package.workflows.as_bytes(),
        ),
    ]);
    write_changed(&folder.join("source"), &files)?;
    let built = cargo_build(folder, package.is_optimized, lock.try_clone()?)?;
    // Nobody may find half of a program under its name.
    let partial = programs.join("partial");
    fs::copy(built, &partial)?;
    File::options().write(true).open(&partial)?.sync_all()?;
    fs::rename(partial, &program)?;
    mark_used(&program);
    remove_old(&programs)?;
    Ok(program)
}

/// Says whether the program exists.
fn mark_used(program: &Path) -> bool {
    // The time only decides which programs are kept.
    let _ = File::open(program).and_then(|file| file.set_modified(SystemTime::now()));
    program.exists()
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::create(folder.join("lock"))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            output::note("Waiting for another `asl` to finish compiling");
            file.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(file)
}

/// Makes `files` the only ones in `folder`. Cargo goes by times, so one that is right is not touched.
fn write_changed(folder: &Path, files: &BTreeMap<PathBuf, &[u8]>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        let path = entry.path();
        let is_wanted = (path.strip_prefix(folder)).is_ok_and(|path| files.contains_key(path));
        if !is_wanted && !entry.file_type().is_dir() {
            fs::remove_file(path)?;
        }
    }
    for (path, &bytes) in files {
        let path = folder.join(path);
        if !fs::read(&path).is_ok_and(|known| known == bytes) {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, bytes)?;
        }
    }
    Ok(())
}

/// Gives the executable. Cargo shows its own progress.
fn cargo_build(folder: &Path, is_optimized: bool, lock: File) -> io::Result<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo
        .args(["build", "--message-format=json-render-diagnostics"])
        .args(is_optimized.then_some("--release"))
        .arg("--target-dir")
        .arg(folder.join("target"))
        .current_dir(folder.join("source/program"))
        // So cargo holds the lock too, and the source stays as it is if this process is killed.
        .stdin(lock)
        .stderr(Stdio::inherit());
    let output = cargo.output().map_err(|error| {
        io::Error::other(format!(
            "cannot start `cargo`, which comes with Rust {} or later: {error}",
            env!("CARGO_PKG_RUST_VERSION")
        ))
    })?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    (messages.map_while(Result::<serde_json::Value, _>::ok))
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .filter(|_| output.status.success())
        .ok_or_else(|| io::Error::other("`cargo build` failed"))
}

fn remove_old(programs: &Path) -> io::Result<()> {
    let mut by_use = Vec::new();
    for entry in fs::read_dir(programs)? {
        let entry = entry?;
        by_use.push((entry.metadata()?.modified()?, entry.path()));
    }
    by_use.sort();
    for (_, program) in by_use.iter().rev().skip(KEPT_PROGRAMS) {
        // Windows keeps a program that is running.
        let _ = fs::remove_file(program);
    }
    Ok(())
}

/// It has no name, since it may hold credentials.
fn request_file(folder: &Path, request: &Request) -> io::Result<File> {
    let mut file = tempfile::tempfile_in(folder)?;
    io::Write::write_all(&mut file, &serde_json::to_vec(request)?)?;
    file.rewind()?;
    Ok(file)
}

#[cfg(unix)]
fn replace_process(command: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn replace_process(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(2)),
        Err(error) => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changed_files_are_written_and_others_go() {
        let folder = tempfile::tempdir().unwrap();
        let write = |files: &[(&str, &'static str)]| {
            let files = files
                .iter()
                .map(|(path, text)| (path.into(), text.as_bytes()));
            write_changed(folder.path(), &files.collect()).unwrap();
        };
        let path = |name| folder.path().join(name);
        write(&[("a/same", "1"), ("a/edited", "1"), ("b/gone", "1")]);
        let same = File::options().write(true).open(path("a/same")).unwrap();
        same.set_modified(SystemTime::UNIX_EPOCH).unwrap();

        write(&[("a/same", "1"), ("a/edited", "2")]);
        let time = fs::metadata(path("a/same")).unwrap().modified().unwrap();
        assert_eq!(time, SystemTime::UNIX_EPOCH);
        assert_eq!(fs::read_to_string(path("a/edited")).unwrap(), "2");
        assert!(!path("b/gone").exists());
    }

    #[test]
    fn the_programs_that_were_used_longest_ago_go() {
        let folder = tempfile::tempdir().unwrap();
        let path = |number: usize| folder.path().join(number.to_string());
        for number in 0..=KEPT_PROGRAMS {
            let time = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(number as u64);
            File::create(path(number))
                .unwrap()
                .set_modified(time)
                .unwrap();
        }
        assert!(mark_used(&path(0)));
        remove_old(folder.path()).unwrap();
        let gone: Vec<_> = (0..=KEPT_PROGRAMS)
            .filter(|&it| !path(it).exists())
            .collect();
        assert_eq!(gone, [1]);
    }
}
