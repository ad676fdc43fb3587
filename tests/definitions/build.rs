//! Compiles each definition in the folders of `ASL_DEFINITIONS`, with `1` for every placeholder.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use asl_codegen::__private::placeholders;
use asl_codegen::Config;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=ASL_DEFINITIONS");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut files = Vec::new();
    for folder in std::env::var_os("ASL_DEFINITIONS")
        .iter()
        .flat_map(std::env::split_paths)
    {
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in fs::read_dir(folder)? {
            files.push(entry?.path());
        }
    }
    files.retain(|file| {
        file.extension().is_some_and(|extension| {
            ["json", "yaml", "yml", "asl"]
                .map(Into::into)
                .contains(&extension.to_owned())
        })
    });
    files.sort();
    let mut modules = String::new();
    for (index, file) in files.iter().enumerate() {
        let mut config = Config::new();
        for (_, key) in placeholders(&fs::read_to_string(file)?) {
            config.substitute(key, "1");
        }
        let module = format!("definition_{index}");
        let declaration = format!("pub mod {module} = {:?};", file.to_string_lossy());
        config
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
        println!("cargo::warning={} definitions", files.len());
    }
    Ok(fs::write(out.join("definitions.rs"), modules)?)
}
