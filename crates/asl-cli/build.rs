//! Puts the source of the libraries into the command, for `asl run` and `asl serve`.
//!
//! Generated code compiles only against the libraries of the very commit that generated it. A checkout
//! may move on or be deleted after `cargo install`, and cargo deletes its own copies of git repositories.

use std::env;
use std::error::Error;
use std::fmt::Write as _;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The crates that a compiled program can need.
const LIBRARIES: [&str; 14] = [
    "asl-aws",
    "asl-aws-models",
    "asl-codegen",
    "asl-diagram",
    "asl-durable",
    "asl-jsonata",
    "asl-macros",
    "asl-objects",
    "asl-primitives",
    "asl-runtime",
    "asl-server",
    "asl-standalone",
    "asl-timestamp",
    "asl-value",
];

/// A path among the libraries, and the file to put there. Without one it is left empty.
type Entry = (String, Option<PathBuf>);

fn main() -> Result<(), Box<dyn Error>> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let siblings = package.parent().ok_or("the package has no parent folder")?;
    // `cargo package` leaves this file, and makes each manifest stand without the workspace's.
    let is_packaged = package.join("Cargo.toml.orig").exists();
    let mut entries = Vec::new();
    let top = if is_packaged {
        package.clone()
    } else {
        let workspace = siblings.join("..");
        entries.push(("Cargo.toml".into(), Some(workspace.join("Cargo.toml"))));
        workspace
    };
    entries.push(("Cargo.lock".into(), Some(top.join("Cargo.lock"))));
    // A packaged library that is not unpacked beside this package is left to the registry.
    let mut found = Vec::new();
    for name in LIBRARIES {
        let versioned = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        let folders = [siblings.join(name), siblings.join(versioned)];
        if let Some(folder) = folders.iter().find(|it| it.join("Cargo.toml").exists()) {
            add_library(name, folder, &mut entries)?;
            found.push(name);
        }
    }

    let (mut files, mut hasher) = (String::new(), DefaultHasher::new());
    for (path, file) in entries {
        path.hash(&mut hasher);
        if let Some(file) = file {
            println!("cargo::rerun-if-changed={}", file.display());
            fs::read(&file)?.hash(&mut hasher);
            let file = file.to_str().ok_or("a source's path is not UTF-8")?;
            writeln!(files, "({path:?}, include_bytes!({file:?})),")?;
        } else {
            writeln!(files, "({path:?}, b\"\"),")?;
        }
    }
    let digest = hasher.finish().to_le_bytes();
    let code = format!(
        "Libraries {{ is_packaged: {is_packaged}, names: &{found:?}, digest: {digest:?}, files: &[\n{files}] }}"
    );
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("libraries.rs"),
        code,
    )?)
}

fn add_library(name: &str, folder: &Path, entries: &mut Vec<Entry>) -> Result<(), Box<dyn Error>> {
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "target" && name != "node_modules"
    };
    for entry in walk.into_iter().filter_entry(is_source) {
        let entry = entry?;
        let parts = entry.path().strip_prefix(folder)?.iter();
        let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        let path = format!("crates/{name}/{}", parts.join("/"));
        if ["benches", "examples", "tests"].contains(&&*parts[0]) {
            // Cargo refuses a manifest that names a test or benchmark whose file is missing.
            if entry.path().extension().is_some_and(|it| it == "rs") {
                entries.push((path, None));
            }
        } else if entry.file_type().is_file() {
            entries.push((path, Some(entry.into_path())));
        } else if entry.depth() == 1 && entry.file_type().is_dir() {
            // For the files that are added to it.
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
    }
    Ok(())
}
