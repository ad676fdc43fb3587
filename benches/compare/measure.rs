//! Measures cases by starting workers, natively and under valgrind.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use asl_benches::Result;

const COUNTED: &str = "asl_benches::case::counted_region";

/// What one run of each case costs, by the case's name.
pub type Costs = BTreeMap<String, Cost>;

#[derive(Clone, Copy)]
pub struct Cost {
    pub instructions: f64,
    pub allocations: f64,
    pub time: Duration,
}

/// A program that answers `--worker`.
pub struct Worker(pub PathBuf);

impl Worker {
    pub fn cases(&self) -> Result<Vec<String>> {
        Ok(self.ask(&["list"])?.lines().map(String::from).collect())
    }

    /// Checks the case's output, then measures it, and leaves its [`profile`].
    pub fn cost(&self, case: &str) -> Result<Cost> {
        let time = Duration::from_nanos(self.ask(&["time", case])?.trim().parse()?);
        let path = profile(case)?;
        let runs = self.under_valgrind(
            &[
                "--tool=callgrind",
                &format!("--zero-before={COUNTED}"),
                &format!("--dump-after={COUNTED}"),
                "--compress-strings=no",
                &format!("--callgrind-out-file={}", path.display()),
            ],
            &["count", case],
        )?;
        let runs: f64 = runs.trim().parse()?;
        // Each batch left a numbered profile. The last is the one that counts.
        for batch in ["callgrind.1", "callgrind.2"].map(|end| path.with_extension(end)) {
            if batch.exists() {
                fs::rename(batch, &path)?;
            }
        }
        let profile = without_open_calls(&fs::read_to_string(&path)?);
        fs::write(path, &profile)?;
        if !profile.contains("Trigger: --dump-after") {
            return Err(format!("callgrind did not find `{COUNTED}`: is it stripped?").into());
        }
        Ok(Cost {
            instructions: instructions(&profile)? / runs,
            allocations: allocations(&profile)? / runs,
            time,
        })
    }

    /// The most bytes on the heap at once in one run of a case, its input included.
    pub fn peak_heap(&self, case: &str) -> Result<f64> {
        let path = profile(case)?.with_extension("dhat");
        let options = [
            "--tool=dhat",
            &format!("--dhat-out-file={}", path.display()),
        ];
        self.under_valgrind(&options, &["once", case])?;
        let profile: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
        let sites = profile["pps"].as_array().ok_or("DHAT listed no sites")?;
        Ok(sites.iter().filter_map(|site| site["gb"].as_f64()).sum())
    }

    /// Builds the peer that has this feature, apart from everything else.
    pub fn peer(name: &str) -> Result<Self> {
        let mut build = cargo();
        build.args(["build", "--release", "--package", "asl-bench-peers"]);
        output(build.args(["--features", name, "--bin", name]))?;
        Ok(Self(target().join("release").join(name)))
    }

    /// The number that the worker prints for a job.
    pub fn figure(&self, job: &[&str]) -> Result<f64> {
        Ok(self.ask(job)?.trim().parse()?)
    }

    /// What the worker prints for a job.
    fn ask(&self, job: &[&str]) -> Result<String> {
        output(Command::new(&self.0).arg("--worker").args(job))
    }

    fn under_valgrind(&self, options: &[&str], job: &[&str]) -> Result<String> {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(options).arg(&self.0).arg("--worker");
        output(valgrind.args(job))
    }
}

/// Where callgrind's profile of a case is kept.
pub fn profile(case: &str) -> Result<PathBuf> {
    Ok(scratch()?.join(format!("{}.callgrind", case.replace('/', "."))))
}

/// The workspace's folder.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Cargo's `target` folder.
pub fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("")
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root()).env("CARGO_TARGET_DIR", target());
    cargo
}

/// A folder under `target`.
pub fn scratch() -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Runs a command that must succeed, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("cannot run `{program}`: {error}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} failed:\n{complaint}").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// The calls that were under way when counting began have a count of 0, and `callgrind_annotate`
/// takes their costs for the callers' own.
fn without_open_calls(profile: &str) -> String {
    let mut kept = String::new();
    let mut lines = profile.split_inclusive('\n');
    while let Some(line) = lines.next() {
        if line.starts_with("calls=0 ") {
            lines.next();
        } else {
            kept.push_str(line);
        }
    }
    kept
}

fn instructions(profile: &str) -> Result<f64> {
    let total = profile
        .lines()
        .find_map(|line| line.strip_prefix("totals: "));
    Ok(total.ok_or("the profile has no total")?.parse()?)
}

/// Calls of the C allocator from outside it. A counting allocator would add to the instructions.
///
/// In a profile, `fn=` names a caller, and each callee has a `cfn=` and a `calls=COUNT ...` line.
fn allocations(profile: &str) -> Result<f64> {
    let allocates = |name: &str| ["malloc", "calloc", "realloc", "posix_memalign"].contains(&name);
    let (mut total, mut caller, mut function) = (0.0, "", "");
    for line in profile.lines() {
        match line.split_once('=') {
            Some(("fn", name)) => caller = name,
            Some(("cfn", name)) => function = name,
            Some(("calls", calls)) if allocates(function) && !allocates(caller) => {
                total += calls.split(' ').next().unwrap_or(calls).parse::<f64>()?;
            }
            _ => {}
        }
    }
    Ok(total)
}
