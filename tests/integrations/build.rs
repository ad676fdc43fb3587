//! Compiles each definition in the folder `ASL_DEFINITIONS`, with all that can be built in. One whose
//! name ends in `_with_settings` has placeholders.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use asl_codegen::{Config, Dialect};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=ASL_DEFINITIONS");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = Vec::new();
    if let Ok(folder) = env::var("ASL_DEFINITIONS") {
        println!("cargo::rerun-if-changed={folder}");
        for entry in fs::read_dir(folder)? {
            files.push(entry?.path());
        }
    }
    files.sort();
    let (mut modules, mut workflows) = (String::new(), String::new());
    for file in files {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let mut config = Config::new();
        // A case expects what AWS does, and the comparison with botocore only needs its requests.
        if name.starts_with("case_") {
            config.deny("refused-by-aws");
        }
        let compiled = config
            .dialect(Dialect::Aws)
            .aws(["all", "lambda"])
            .placeholders(name.ends_with("_with_settings"))
            .allow("warnings")
            .out_dir(out.join(&*name))
            .compile(&file);
        let workflow = match compiled {
            Ok(()) => {
                let path = format!("/{name}/{name}.rs");
                writeln!(modules, r#"include!(concat!(env!("OUT_DIR"), {path:?}));"#)?;
                format!("Ok(crate::run::<{name}::Machine>)")
            }
            Err(error) => format!("Err({:?})", error.to_string()),
        };
        writeln!(workflows, "({name:?}, {workflow}),")?;
    }
    let table = format!("{modules}pub const WORKFLOWS: &[crate::Compiled] = &[{workflows}];");
    Ok(fs::write(out.join("workflows.rs"), table)?)
}
