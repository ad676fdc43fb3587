//! Runs the cases that the build script compiled, and compares their outcomes.

use std::error::Error;
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs, thread};

use asl_runtime::__private::Entropy;
use asl_runtime::__private::jsonata::{self, Evaluation, Item};
use asl_runtime::Value;

/// The reference engine counts nested subexpressions, of which a recursive call takes three.
const DEPTH_PER_CALL: u64 = 3;
/// That of a tokio worker.
const STACK_SIZE: usize = 2 << 20;

#[allow(
    unused,
    clippy::all,
    clippy::pedantic,
    reason = "the code follows the suite's expressions"
)]
mod generated {
    use asl_runtime::__private as rt;
    use rt::jsonata::Result;

    use super::{Case, Evaluation, Item, Program, Value};

    include!(concat!(env!("OUT_DIR"), "/cases.rs"));
}

struct Case {
    group: &'static str,
    json: &'static str,
    program: Program,
}

#[allow(dead_code, reason = "a suite need not have cases of each kind")]
enum Program {
    Compiled(for<'a> fn(&Evaluation<'a>, &'a Value) -> jsonata::Result<Item<'a>>),
    /// With the code of its syntax error.
    Refused(&'static str),
    Inapplicable(&'static str),
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Result(Value),
    Undefined,
    Error(String),
}

struct System;

impl jsonata::Host for System {
    fn follows_aws(&self) -> bool {
        false
    }

    fn counts_scanning(&self) -> bool {
        true
    }
}

impl Entropy for System {
    fn now(&self) -> i64 {
        let elapsed = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        elapsed.as_millis().try_into().unwrap_or(0)
    }

    fn random(&self) -> u128 {
        use std::hash::{BuildHasher, RandomState};
        let half = || u128::from(RandomState::new().hash_one(()));
        half() << 64 | half()
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = env::var("JSONATA_SUITE").map_err(|_| "run this through tests/run-jsonata")?;
    let datasets: Value = fs::read_to_string(format!("{folder}/datasets.json"))?.parse()?;
    let (mut passed, mut failed) = (0, 0);
    for case in generated::CASES {
        let id = case
            .json
            .split('"')
            .skip_while(|&piece| piece != "id")
            .nth(2)
            .unwrap_or_default();
        if let Program::Inapplicable(reason) = case.program {
            println!("does not apply: {}/{id}: {reason}", case.group);
            continue;
        }
        let json: Value = case.json.parse()?;
        let datasets = datasets.clone();
        let verdict = thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn(move || judge(case, &json, &datasets))?;
        match verdict
            .join()
            .unwrap_or_else(|_| Err("it panicked".to_owned()))
        {
            Ok(()) => passed += 1,
            Err(difference) => {
                println!("FAILED: {}/{id}: {difference}", case.group);
                failed += 1;
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    Ok(ExitCode::from(u8::from(failed > 0 || passed == 0)))
}

fn judge(case: &Case, json: &Value, datasets: &Value) -> Result<(), String> {
    let expected = match (
        json.get("result"),
        json["code"].as_str().or(json["error"]["code"].as_str()),
    ) {
        (Some(result), _) => Outcome::Result(result.clone()),
        (_, Some(code)) => Outcome::Error(code.to_owned()),
        _ => Outcome::Undefined,
    };
    let actual = evaluate(case, json, datasets);
    if actual == expected || (json["unordered"] == true && is_reordering(&actual, &expected)) {
        return Ok(());
    }
    Err(format!(
        "{}\n  expected {expected:?}\n  but got  {actual:?}",
        json["expr"]
    ))
}

fn evaluate(case: &Case, json: &Value, datasets: &Value) -> Outcome {
    let expression = match case.program {
        Program::Compiled(expression) => expression,
        Program::Refused(code) | Program::Inapplicable(code) => {
            return Outcome::Error(code.to_owned());
        }
    };
    let document = json
        .get("data")
        .or_else(|| datasets.get(json["dataset"].as_str()?));
    let calls = json["depth"]
        .as_u64()
        .and_then(|depth| (depth / DEPTH_PER_CALL).try_into().ok());
    let run = Evaluation::new(&System).for_suite(document, calls.unwrap_or(usize::MAX));
    match expression(&run, &json["bindings"]).and_then(|result| run.finish(result)) {
        Ok(result) => result.map_or(Outcome::Undefined, Outcome::Result),
        Err(error) => Outcome::Error(error.code().to_owned()),
    }
}

fn is_reordering(actual: &Outcome, expected: &Outcome) -> bool {
    let (Outcome::Result(actual), Outcome::Result(expected)) = (actual, expected) else {
        return false;
    };
    let count = |items: &[Value], item| items.iter().filter(|&other| other == item).count();
    actual
        .as_array()
        .zip(expected.as_array())
        .is_some_and(|(actual, expected)| {
            actual.len() == expected.len()
                && actual
                    .iter()
                    .all(|item| count(actual, item) == count(expected, item))
        })
}
