//! Which files are definitions, and what their modules are called.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use syn::Ident;

use crate::emit::names;

const EXTENSIONS: [&str; 4] = ["json", "yaml", "yml", "asl"];

/// `path` itself or, for a folder, the definitions directly in it, in the order of their names.
pub fn definition_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        // Editors and archivers leave files such as `.#order.json` and `._order.json`.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let file = entry.path();
        if !is_hidden && has_known_extension(&file) && !file.is_dir() {
            files.push(file);
        }
    }
    files.sort();
    Ok(files)
}

/// The file's stem, made an identifier as a handler's name is.
pub fn module_name(file: &Path) -> Ident {
    names::functions(&[stem(file)], "workflow", &[]).remove(0)
}

/// The file's name without the extensions of definitions: `order-v2` for `order-v2.asl.json`.
pub fn stem(file: &Path) -> String {
    let mut stem = Path::new(file.file_name().unwrap_or_default());
    while has_known_extension(stem) {
        stem = Path::new(stem.file_stem().unwrap_or_default());
    }
    stem.to_string_lossy().into_owned()
}

/// Relative to the package if it can be, so that output does not depend on where that lies.
pub(super) fn display_name(file: &Path) -> String {
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    file.strip_prefix(package)
        .unwrap_or(file)
        .display()
        .to_string()
}

/// Whether both paths lead to one file, however they are spelled.
pub(super) fn same_file(left: &Path, right: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    left.file_name() == right.file_name() && resolved(left) == resolved(right)
}

fn has_known_extension(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}
