//! The tables, and the parts of `docs/performance.md` that are written from measurements.

mod chart;

use std::fmt::Write;
use std::fs;
use std::process::Command;

use asl_benches::Result;

use crate::measure::{Costs, output, root};
use crate::targets::{Row, Target, WORKLOADS};

const IMPLEMENTATIONS: [(&str, &str); 8] = [
    ("typed", "typed"),
    ("structs", "by hand, structs"),
    ("typed-owned", "typed, arguments owned"),
    ("owned", "by hand, arguments owned"),
    ("untyped", "untyped, on the same structs"),
    ("compiled", "untyped, on `Value`"),
    ("values", "by hand, `serde_json::Value`"),
    ("interpreter", "interpreter"),
];

pub fn targets(rows: &[Row]) -> Result<String> {
    let mut table = String::from("| Measure | Result | Target | |\n|---|--:|--:|---|\n");
    for Row {
        measure,
        value,
        unit,
        target,
    } in rows
    {
        let (wanted, verdict) = match (target, target.admits(*value)) {
            (Target::None, _) => (String::new(), ""),
            (Target::AtMost(most), met) => (format!("≤ {most}{unit}"), verdict(met)),
            (Target::AtLeast(least), met) => (format!("≥ {least}{unit}"), verdict(met)),
        };
        let value = match *unit {
            "×" if *value < 20.0 => format!("{value:.2}"),
            " s" => format!("{value:.1}"),
            _ => grouped(*value),
        };
        writeln!(
            table,
            "| {measure} | {value}{unit} | {wanted} | {verdict} |"
        )?;
    }
    Ok(table)
}

/// Replaces the page's tables and hardware, and its chart.
pub fn write(costs: &Costs, rows: &[Row]) -> Result {
    let path = root().join("docs/performance.md");
    let mut page = fs::read_to_string(&path)?;
    for (name, text) in [
        ("costs", table(costs)?),
        ("targets", targets(rows)?),
        ("hardware", hardware()?),
    ] {
        let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
        let (start, end) = (page.find(&open).zip(page.find(&close)))
            .ok_or(format!("the page has lost the markers of its {name}"))?;
        page.replace_range(start + open.len()..end, &format!("\n{text}\n"));
    }
    fs::write(root().join("docs/performance.svg"), chart::draw(costs)?)?;
    Ok(fs::write(path, page)?)
}

/// A whole number, with commas.
pub fn grouped(value: f64) -> String {
    let mut text = format!("{value:.0}");
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}

fn table(costs: &Costs) -> Result<String> {
    let mut table = String::from(
        "| Workload | Implementation | Instructions | Allocations | Time | Instructions, parsed |\n\
         |---|---|--:|--:|--:|--:|\n",
    );
    for workload in WORKLOADS.map(|it| it.0).into_iter().chain(["poll"]) {
        let mut heading = format!("`{workload}`");
        for (implementation, title) in IMPLEMENTATIONS {
            let mode = |mode| costs.get(&format!("{workload}/{implementation}/{mode}"));
            let Some(cost) = mode("bytes") else { continue };
            let parsed = mode("parsed").map_or_else(String::new, |cost| grouped(cost.instructions));
            let [instructions, allocations] = [cost.instructions, cost.allocations].map(grouped);
            let (heading, time) = (std::mem::take(&mut heading), cost.time);
            writeln!(
                table,
                "| {heading} | {title} | {instructions} | {allocations} | {time:.1?} | {parsed} |"
            )?;
        }
    }
    Ok(table)
}

fn hardware() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus
        .lines()
        .find_map(|line| line.strip_prefix("model name"));
    let model = model.map_or("An unnamed CPU", |model| {
        model.trim_start_matches(['\t', ':', ' '])
    });
    let cores = std::thread::available_parallelism()?;
    let rustc = output(Command::new("rustc").arg("--version"))?;
    let libc = output(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
    let valgrind = output(Command::new("valgrind").arg("--version"))?;
    let tools = [rustc.trim(), libc.trim(), valgrind.trim()].join(", ");
    Ok(format!(
        "{model}, {cores} cores, {} Linux; {tools}.\n",
        std::env::consts::ARCH
    ))
}
