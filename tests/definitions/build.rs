//! Compiles each definition in the folders of `ASL_DEFINITIONS`, with `1` for every placeholder,
//! and each machine of the deployment templates there, as it is. They are `#[asl(typed)]` if
//! `ASL_TYPED` is set. If `ASL_BUILT_IN` is, the first folder's have their integrations built in, and
//! that many of them must need no handler for a service.

mod built_in;

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use asl_codegen::__private::{Options, Source, load_all, placeholders};
use asl_codegen::Config;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=ASL_DEFINITIONS");
    println!("cargo::rerun-if-env-changed=ASL_TYPED");
    println!("cargo::rerun-if-env-changed=ASL_BUILT_IN");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut files = Vec::new();
    let folders = std::env::var_os("ASL_DEFINITIONS");
    let folders: Vec<_> = folders.iter().flat_map(std::env::split_paths).collect();
    for folder in &folders {
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in fs::read_dir(folder)? {
            files.push(entry?.path());
        }
    }
    files.retain(|file| {
        file.extension().is_some_and(|extension| {
            ["json", "yaml", "yml", "asl", "template"]
                .map(Into::into)
                .contains(&extension.to_owned())
        })
    });
    files.sort();
    let mut with_aws = Vec::new();
    if let Ok(least) = std::env::var("ASL_BUILT_IN") {
        let in_first = |file: &&PathBuf| file.parent() == folders.first().map(PathBuf::as_path);
        with_aws.extend(files.iter().filter(in_first).map(PathBuf::as_path));
        built_in::count(&with_aws, least.parse()?)?;
    }
    let mut definitions = Vec::new();
    for file in &files {
        definitions.extend(configs(file)?.into_iter().map(|config| (file, config)));
    }
    let mut modules = String::new();
    for (index, (file, config)) in definitions.iter_mut().enumerate() {
        let module = format!("definition_{index}");
        let declaration = format!("pub mod {module} = {:?};", file.to_string_lossy());
        if with_aws.contains(&file.as_path()) {
            built_in::LINTS
                .into_iter()
                .fold(config.aws(["all"]), Config::allow);
        }
        config
            .typed(std::env::var_os("ASL_TYPED").is_some())
            .allow("warnings")
            .declare(declaration)
            .out_dir(out.join(&module))
            .compile(file)?;
        writeln!(
            modules,
            r#"include!(concat!(env!("OUT_DIR"), "/{module}/{module}.rs"));"#
        )?;
    }
    if !files.is_empty() {
        println!("cargo::warning={} definitions", definitions.len());
    }
    Ok(fs::write(out.join("definitions.rs"), modules)?)
}

/// One for each definition in `file`.
fn configs(file: &Path) -> Result<Vec<Config>, Box<dyn Error>> {
    let source = Source::read(file, file.to_string_lossy())?;
    let loaded = load_all(source, &file.with_file_name(""), &Options::default());
    let configs = loaded.definitions.iter().map(|definition| {
        let mut config = Config::new();
        if let Some(name) = definition.as_ref().ok().and_then(Source::machine) {
            config.machine(name);
        } else if let Ok(source) = definition {
            for (_, key) in placeholders(source.text()) {
                config.substitute(key, "1");
            }
        }
        config
    });
    Ok(configs.collect())
}
