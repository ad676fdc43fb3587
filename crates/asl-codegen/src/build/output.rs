//! The generated files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error;
use super::files::same_file;
use super::plan::Module;
use crate::generate::generated_from;

/// A file, and the machine that was picked out of it.
type Definition = (PathBuf, Option<String>);

/// Writes the module's file, unless it already holds `rust`.
pub(super) fn write(out_dir: &Path, module: &Module, rust: &str) -> Result<(), String> {
    let name = module.name();
    let output = out_dir.join(format!("{name}.rs"));
    let mut written = written();
    if let Some((other, machine)) = written.get(&output)
        && other.exists()
        && (!same_file(other, &module.file) || *machine != module.options.machine)
    {
        return Err(error::line(format!(
            "`{}` and `{}` both give `mod {name}`; rename one, or declare `pub mod other = {:?};`",
            other.display(),
            module.file.display(),
            module.file.to_string_lossy()
        )));
    }
    written.insert(
        output.clone(),
        (module.file.clone(), module.options.machine.clone()),
    );

    match fs::read(&output) {
        Ok(bytes) if bytes == rust.as_bytes() => Ok(()),
        Ok(bytes) if !bytes.is_empty() && origin(&output).is_none() => Err(error::line(format!(
            "`{}` was not generated, so it will not be overwritten",
            output.display()
        ))),
        _ => fs::create_dir_all(out_dir)
            .and_then(|()| fs::write(&output, rust))
            .map_err(|error| error::io("write", &output, &error)),
    }
}

/// Removes the files of definitions that are gone, or whose modules now have other names, so that
/// `include_asl!` cannot find old code. Those of other calls of `compile` stay.
pub(super) fn remove_stale(out_dir: &Path, modules: &[Module]) -> Result<(), String> {
    let written = written();
    for entry in fs::read_dir(out_dir).into_iter().flatten().flatten() {
        let output = entry.path();
        let Some(definition) = origin(&output) else {
            continue;
        };
        let is_renamed = !written.contains_key(&output)
            && modules.iter().any(|it| same_file(&it.file, &definition));
        if is_renamed || !definition.exists() {
            fs::remove_file(&output).map_err(|error| error::io("remove", &output, &error))?;
        }
    }
    Ok(())
}

/// The definition of each file that this process has generated. A script may call `compile` several
/// times, and one call must not replace or remove the modules of another.
fn written() -> MutexGuard<'static, BTreeMap<PathBuf, Definition>> {
    static WRITTEN: Mutex<BTreeMap<PathBuf, Definition>> = Mutex::new(BTreeMap::new());
    WRITTEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The definition that `output` says it was generated from.
fn origin(output: &Path) -> Option<PathBuf> {
    let first_line = BufReader::new(File::open(output).ok()?).lines().next()?;
    generated_from(&first_line.ok()?).map(PathBuf::from)
}
