//! Makes the random machines that run through the faulty proxy.
//!
//! `ASL_SEED` and `ASL_MACHINES` choose other machines, and more of them. No result depends on
//! timing: every error that can be raised within a Parallel or a Map is the same one.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use asl_codegen::{Config, Dialect};
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// How deep Parallel and Map nest.
const MAX_DEPTH: u32 = 2;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut generator = Generator {
        rng: Rng::with_seed(setting("ASL_SEED", 1)?),
        states: 0,
    };
    let (mut modules, mut machines) = (String::new(), String::new());
    for index in 0..setting("ASL_MACHINES", 24)? {
        let (name, definition) = (
            format!("random_{index}"),
            generator.chain(MAX_DEPTH).to_string(),
        );
        let file = out.join(format!("{name}.json"));
        // Cargo watches this file, and would take a new one for a change.
        if !fs::read_to_string(&file).is_ok_and(|old| old == definition) {
            fs::write(&file, &definition)?;
            let written = fs::File::options().write(true).open(&file)?;
            written.set_modified(std::time::UNIX_EPOCH)?;
        }
        let dialect = [Dialect::Spec, Dialect::Aws][generator.rng.usize(..2)];
        Config::new()
            .dialect(dialect)
            .allow("warnings")
            .compile(&file)?;
        writeln!(modules, "asl_runtime::include_asl!({name:?});")?;
        writeln!(machines, "random_machine!({name}, {definition:?}),")?;
    }
    let list = format!("pub fn all() -> Vec<super::RandomMachine> {{ vec![{machines}] }}");
    Ok(fs::write(out.join("random_machines.rs"), modules + &list)?)
}

fn setting(name: &str, default: u64) -> Result<u64, Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={name}");
    Ok(std::env::var(name).map_or(Ok(default), |text| text.parse())?)
}

struct Generator {
    rng: Rng,
    /// How many have been named.
    states: u32,
}

impl Generator {
    /// A machine, branch or processor, with Parallel and Map nested up to `depth` levels.
    fn chain(&mut self, depth: u32) -> Value {
        let (mut states, mut next) = (Map::new(), None);
        let length = if depth == MAX_DEPTH {
            2
        } else {
            1 + self.rng.u32(..4) / 3
        };
        for _ in 0..length {
            next = Some(self.prepend(&mut states, next.as_deref(), depth));
        }
        json!({ "StartAt": next, "States": states })
    }

    /// Adds some states that lead to `next`, and gives the name of the first.
    fn prepend(
        &mut self,
        states: &mut Map<String, Value>,
        next: Option<&str>,
        depth: u32,
    ) -> String {
        let task = |resource| json!({ "Type": "Task", "Resource": resource });
        let kind = self.rng.u32(..if depth == 0 { 5 } else { 8 });
        let mut state = match kind {
            0 => return self.add(states, json!({ "Type": "Wait", "Seconds": 1 }), next),
            5 | 6 => {
                let branches = [self.chain(depth - 1), self.chain(depth - 1)];
                json!({ "Type": "Parallel", "Branches": branches })
            }
            7 => json!({
                "Type": "Map",
                "MaxConcurrency": self.rng.u32(..3),
                "ItemProcessor": self.chain(depth - 1),
            }),
            _ => task("number"),
        };
        if self.rng.u32(..4) < if kind < 5 { 3 } else { 1 } {
            state["Retry"] = json!([{ "ErrorEquals": ["Flaky"], "MaxAttempts": 1 }]);
        }
        if self.rng.bool() {
            let recovery = self.add(
                states,
                json!({ "Type": "Pass", "InputPath": "$.Error" }),
                next,
            );
            state["Catch"] = json!([{ "ErrorEquals": ["Flaky"], "Next": recovery }]);
        }
        let name = self.add(states, state, next);
        if kind == 7 {
            self.add(states, task("list"), Some(&name))
        } else {
            name
        }
    }

    fn add(
        &mut self,
        states: &mut Map<String, Value>,
        mut state: Value,
        next: Option<&str>,
    ) -> String {
        match next {
            Some(next) => state["Next"] = next.into(),
            None => state["End"] = true.into(),
        }
        self.states += 1;
        let name = format!("State {}", self.states);
        states.insert(name.clone(), state);
        name
    }
}
