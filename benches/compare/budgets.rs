//! The committed figures, against which a regression shows.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use asl_benches::Result;

use crate::measure::root;
use crate::targets::Row;

/// How rustc happens to split a crate into codegen units moves a count by a few percent.
const TOLERANCE: f64 = 1.05;

pub fn write<'a>(rows: impl Iterator<Item = &'a Row>) -> Result {
    let rounded = |row: &'a Row| (&row.measure, (row.value * 1000.0).round() / 1000.0);
    let budgets: BTreeMap<_, _> = rows.map(rounded).collect();
    Ok(fs::write(
        file(),
        serde_json::to_string_pretty(&budgets)? + "\n",
    )?)
}

/// Fails if a figure has outgrown its budget, or misses a target that its budget meets.
pub fn check<'a>(rows: impl Iterator<Item = &'a Row>) -> Result {
    let budgets: BTreeMap<String, f64> = serde_json::from_slice(&fs::read(file())?)?;
    let fault = |Row {
                     measure,
                     value,
                     target,
                     ..
                 }: &Row| match budgets.get(measure) {
        None => Some(format!("{measure} has no budget")),
        Some(budget) if *value > budget * TOLERANCE => {
            Some(format!("{measure} rose from {budget} to {value:.3}"))
        }
        Some(&budget) if target.admits(budget) && !target.admits(*value) => {
            Some(format!("{measure} now misses its target, at {value:.3}"))
        }
        Some(_) => None,
    };
    let faults: Vec<_> = rows.filter_map(fault).collect();
    if faults.is_empty() {
        return Ok(());
    }
    Err(format!("over budget:\n{}", faults.join("\n")).into())
}

fn file() -> PathBuf {
    root().join("benches/budgets.json")
}
