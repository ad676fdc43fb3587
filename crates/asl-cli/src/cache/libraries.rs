//! The source of the libraries that programs are compiled against. `build.rs` gathers it.

use std::fmt::Write as _;

pub struct Libraries {
    /// Whether the manifests are those of packages, which name each other by version and not by path.
    is_packaged: bool,
    /// The crates whose source is here.
    names: &'static [&'static str],
    /// A hash of the files.
    pub digest: [u8; 8],
    pub files: &'static [(&'static str, &'static [u8])],
}

pub static LIBRARIES: Libraries = include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

/// The folder of the files, beside that of the program.
pub const FOLDER: &str = "libraries";

/// The name of the program's package.
pub const PACKAGE: &str = "asl-program";

/// A library, and the features of it that a program needs.
pub type Dependency = (&'static str, Vec<&'static str>);

impl Libraries {
    /// The versions of other crates that the libraries were tested with.
    pub fn lock_file(&self) -> &'static [u8] {
        let found = self.files.iter().find(|(path, _)| *path == "Cargo.lock");
        found.map_or(b"", |(_, bytes)| bytes)
    }

    /// The program's `Cargo.toml`.
    pub fn manifest(&self, dependencies: &[Dependency]) -> String {
        let path = |name| format!("path = \"../{FOLDER}/crates/{name}\"");
        let mut manifest = format!(
            "[package]\nname = \"{PACKAGE}\"\nedition = \"2024\"\n\n[workspace]\n\n\
             [profile.dev]\ndebug = false\nincremental = false\n\n\
             [profile.dev.package.{PACKAGE}]\nstrip = true\n\n[dependencies]\n"
        );
        for &(name, ref features) in dependencies {
            let source = if self.is_packaged {
                concat!("version = \"=", env!("CARGO_PKG_VERSION"), "\"").to_owned()
            } else {
                path(name)
            };
            let _ = writeln!(manifest, "{name} = {{ {source}, features = {features:?} }}");
        }
        if self.is_packaged {
            manifest += "\n[patch.crates-io]\n";
            for name in self.names {
                let _ = writeln!(manifest, "{name} = {{ {} }}", path(name));
            }
        }
        manifest
    }
}
