//! The API for build scripts.

mod error;
mod files;
mod output;
mod plan;
mod read;

pub use error::Error;
pub use files::{definition_files, module_name, stem};
pub use plan::declared_in;
pub use read::read_earlier;

use std::env;
use std::path::{Path, PathBuf};

use crate::declare::{add_service, set_level};
use crate::diagnostic::Level;
use crate::dialect::Dialect;
use crate::generate::generate;
use crate::options::Options;
use plan::Module;

/// Compiles a definition, or each one in a folder, with the default [`Config`].
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), asl_codegen::Error> {
///     asl_codegen::compile("workflows")
/// }
/// ```
pub fn compile(path: impl AsRef<Path>) -> Result<(), Error> {
    Config::new().compile(path)
}

/// Settings and declarations for a build script: all that the `asl!` macro takes.
///
/// ```no_run
/// use asl_codegen::{Config, Dialect};
///
/// Config::new()
///     .dialect(Dialect::Aws)
///     .substitute("Table", "orders")
///     .deny("warnings")
///     .declare("pub mod order; type Input = Order; fn charge(Order) -> Receipt;")
///     .compile("workflows")?;
/// # Ok::<(), asl_codegen::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Config {
    options: Options,
    /// By name, since a wrong name is reported by `compile`.
    levels: Vec<(String, Level)>,
    declarations: Vec<String>,
    out_dir: Option<PathBuf>,
    typed: bool,
    fallback: bool,
    /// By name, like `levels`.
    services: Vec<String>,
}

impl Config {
    /// The `spec` dialect, with no substitutions or declarations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses whose rules apply where the specification and AWS disagree.
    pub fn dialect(&mut self, dialect: Dialect) -> &mut Self {
        self.options.dialect = dialect;
        self
    }

    /// Picks a state machine out of a deployment template that holds several, by its logical id or
    /// its key in `serverless.yml`.
    pub fn machine(&mut self, name: impl Into<String>) -> &mut Self {
        self.options.machine = Some(name.into());
        self
    }

    /// Replaces each `${key}` with `value`, before the definition is parsed.
    pub fn substitute(&mut self, key: impl Into<String>, value: impl Into<String>) -> &mut Self {
        self.options.substitutions.push((key.into(), value.into()));
        self
    }

    /// With `false`, `${Key}` is plain text rather than a placeholder.
    pub fn placeholders(&mut self, enabled: bool) -> &mut Self {
        self.options.ignore_placeholders = !enabled;
        self
    }

    /// Silences a lint, such as `"unreachable_state"`, or all `"warnings"`.
    pub fn allow(&mut self, lint: impl Into<String>) -> &mut Self {
        self.level(lint.into(), Level::Allow)
    }

    /// Makes a lint a warning.
    pub fn warn(&mut self, lint: impl Into<String>) -> &mut Self {
        self.level(lint.into(), Level::Warn)
    }

    /// Makes a lint, or all `"warnings"`, an error.
    pub fn deny(&mut self, lint: impl Into<String>) -> &mut Self {
        self.level(lint.into(), Level::Deny)
    }

    /// Declares one workflow's module, in the syntax of `asl!`: its attributes, visibility, types,
    /// handlers and bindings, and `#[asl(...)]` settings that apply on top of this `Config`.
    ///
    /// `mod order;` is about the definition whose file gives it that name, while
    /// `mod order = "workflows/v2.json";` names the module of that file. Types resolve where
    /// `include_asl!` is called. A file that an `earlier` line names gets no module of its own.
    pub fn declare(&mut self, declarations: impl Into<String>) -> &mut Self {
        self.declarations.push(declarations.into());
        self
    }

    /// Writes each `<module>.rs` into `path`, rather than where `include_asl!` looks for it.
    pub fn out_dir(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.out_dir = Some(path.into());
        self
    }

    /// With `true`, every module is as if it were `#[asl(typed)]`: its data stays in the declared
    /// types.
    pub fn typed(&mut self, typed: bool) -> &mut Self {
        self.typed = typed;
        self
    }

    /// Builds in the Tasks of these services, as `#[asl(aws(...))]` does. `"all"` stands for every
    /// service, though Lambda functions need `"lambda"`. The crate must depend on `asl-aws`.
    pub fn aws(&mut self, services: impl IntoIterator<Item: Into<String>>) -> &mut Self {
        self.services.extend(services.into_iter().map(Into::into));
        self
    }

    /// With `true`, every module is as if it were `#[asl(fallback)]`: one untyped handler serves the
    /// Tasks that have no `fn` line.
    pub fn fallback(&mut self, fallback: bool) -> &mut Self {
        self.fallback = fallback;
        self
    }

    /// Compiles the definition at `path` or, for a folder, each `.json`, `.yaml`, `.yml` and `.asl`
    /// file directly in it. Cargo runs the script again when one changes, appears or goes. A file
    /// may be a SAM, CloudFormation or serverless template that holds the definition.
    ///
    /// A module is named after its file, in snake case and without `.asl` or the extension:
    /// `OrderFlow.asl.json` gives `order_flow`.
    pub fn compile(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.compile_all(path.as_ref()).map_err(Error::new)
    }

    fn compile_all(&self, path: &Path) -> Result<(), String> {
        let out_dir = self.resolved_out_dir()?;
        let mut problems = Vec::new();
        let mut options = self.options.clone();
        for (lint, level) in &self.levels {
            problems.extend(set_level(&mut options, lint, *level).err().map(error::line));
        }
        for service in &self.services {
            problems.extend(add_service(&mut options, service).err().map(error::line));
        }

        rerun_if_changed(path);
        let files = definition_files(path).map_err(|error| error::io("read", path, &error))?;
        if files.is_empty() {
            warn_cargo(&format!("no definitions in `{}`", path.display()));
        }
        let mut modules = plan::modules(&files, &self.declarations, &options, &mut problems);
        for module in &mut modules {
            module.interface.typed |= self.typed;
            module.interface.fallback |= self.fallback;
            if let Err(problem) = compile_module(module, &out_dir) {
                problems.push(problem);
            }
        }
        if !problems.is_empty() {
            return Err(problems.join("\n\n"));
        }
        output::remove_stale(&out_dir, &modules)
    }

    fn level(&mut self, lint: String, level: Level) -> &mut Self {
        self.levels.push((lint, level));
        self
    }

    fn resolved_out_dir(&self) -> Result<PathBuf, String> {
        let default = || Some(Path::new(&env::var_os("OUT_DIR")?).join("asl"));
        self.out_dir.clone().or_else(default).ok_or_else(|| {
            error::line("`OUT_DIR` is not set; outside a build script, call `Config::out_dir`")
        })
    }
}

fn compile_module(module: &mut Module, out_dir: &Path) -> Result<(), String> {
    let source = read::read_definition(&module.file, &module.options, rerun_if_changed)?;
    module.interface.earlier = read_earlier(&module.earlier, &module.interface, rerun_if_changed)?;
    let generated = generate(&source, &module.options, &module.interface);
    let rendered = generated
        .diagnostics
        .iter()
        .map(|it| it.render(&source, false));
    let Some(rust) = &generated.rust else {
        let name = module.name();
        let errors = generated.errors.iter();
        let errors = errors.map(|it| error::line(format!("in `mod {name}`: {it}")));
        return Err(rendered.chain(errors).collect::<Vec<_>>().join("\n\n"));
    };
    rendered.for_each(|warning| warn_cargo(warning.trim_start_matches("warning")));
    output::write(out_dir, module, rust)
}

fn rerun_if_changed(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Cargo reads one line for each instruction.
fn warn_cargo(message: &str) {
    for line in message.lines() {
        println!("cargo::warning={line}");
    }
}

#[cfg(test)]
mod tests;
