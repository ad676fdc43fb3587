//! What the compiler and the runtime cost a user's build.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::process::Command;

use asl_benches::Result;
use serde_json::{Map, json};

use crate::measure::{cargo, output, root, scratch, target};

pub struct Build {
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// How many crates a program links for `asl-runtime` without its default features, itself included.
pub fn linked_crates() -> Result<usize> {
    let tree = "tree -p asl-runtime --no-default-features -e normal,no-proc-macro --prefix none";
    let tree = output(cargo().args(tree.split(' ')))?;
    let crates = tree.lines().map(|line| line.trim_end_matches(" (*)"));
    Ok(crates.collect::<BTreeSet<_>>().len())
}

/// Runs a cargo command on a program with 100 states, then on one with 1,000. `settings` go in its
/// `#[asl(...)]`.
pub fn at_two_sizes(command: &[&str], settings: &str) -> Result<[Build; 2]> {
    // This one builds the dependencies.
    build(command, settings, 4)?;
    Ok([
        build(command, settings, 100)?,
        build(command, settings, 1000)?,
    ])
}

fn build(command: &[&str], settings: &str, states: usize) -> Result<Build> {
    let folder = scratch()?.join("program");
    fs::create_dir_all(folder.join("src"))?;
    let runtime = json!(root().join("crates/asl-runtime"));
    fs::write(
        folder.join("Cargo.toml"),
        format!("{MANIFEST}asl-runtime.path = {runtime}\n"),
    )?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::write(folder.join("large.asl.json"), definition(states))?;
    fs::write(folder.join("src/main.rs"), program(settings, states)?)?;

    let usage = folder.join("usage");
    let mut timed = Command::new("time");
    timed.args(["--format=%U %S %M", "--output"]).arg(&usage);
    timed.arg(env!("CARGO")).args(command).current_dir(&folder);
    output(
        timed
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_TARGET_DIR", target()),
    )?;
    let usage = fs::read_to_string(usage)?;
    let [user, system, kibibytes] = usage.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(format!("GNU time printed `{usage}`").into());
    };
    Ok(Build {
        cpu_seconds: user.parse::<f64>()? + system.parse::<f64>()?,
        peak_megabytes: kibibytes.parse::<f64>()? * 1024.0 / 1e6,
    })
}

const MANIFEST: &str = r#"[workspace]

[package]
name = "large"
edition = "2024"

[dependencies]
serde = { version = "1", features = ["derive"] }
tokio = { version = "1", features = ["macros"] }
"#;

/// Every other state is a Task with a handler of its own. Pass and Choice states lie between them.
fn definition(count: usize) -> String {
    let state = |index: usize| {
        let next = if index + 1 < count {
            format!("S{}", index + 1)
        } else {
            "Done".into()
        };
        match index % 4 {
            1 => {
                json!({"Type": "Pass", "Parameters": {"n.$": "$.result.n", "step": index}, "Next": next})
            }
            3 => json!({
                "Type": "Choice",
                "Choices": [{"Variable": "$.n", "NumericLessThan": -1, "Next": "Done"}],
                "Default": next,
            }),
            _ => json!({
                "Type": "Task",
                "Resource": format!("task{index}"),
                "Parameters": {"n.$": "$.n"},
                "ResultPath": "$.result",
                "Retry": [{"ErrorEquals": ["States.ALL"]}],
                "Catch": [{"ErrorEquals": ["States.ALL"], "ResultPath": "$.error", "Next": "Done"}],
                "Next": next,
            }),
        }
    };
    let mut states: Map<_, _> = (0..count)
        .map(|index| (format!("S{index}"), state(index)))
        .collect();
    states.insert("Done".into(), json!({"Type": "Succeed"}));
    json!({"StartAt": "S0", "States": states}).to_string()
}

fn program(settings: &str, states: usize) -> Result<String> {
    let (mut declarations, mut methods) = (String::new(), String::new());
    for index in (0..states).step_by(2) {
        writeln!(declarations, "fn task{index}(Count) -> Count;")?;
        writeln!(
            methods,
            "async fn task{index}(&self, it: Count, _: TaskContext<'_>) -> Result<Count, TaskError> {{
                Ok(Count {{ n: it.n + {index} }})
            }}"
        )?;
    }
    Ok(format!(
        r#"use asl_runtime::{{TaskContext, TaskError, asl}};

        #[derive(serde::Serialize, serde::Deserialize, asl_runtime::Shape)]
        struct Count {{ n: i64 }}

        asl! {{ #[asl({settings})] mod large = "large.asl.json"; type Input = Count; {declarations} }}

        struct Handlers;

        impl large::Tasks for Handlers {{ {methods} }}

        #[tokio::main(flavor = "current_thread")]
        async fn main() {{
            println!("{{:?}}", large::Workflow::new(Handlers).run(Count {{ n: 0 }}).await);
        }}"#
    ))
}
