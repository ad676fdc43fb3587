//! The figures that the project holds itself to, worked out from the measurements.

use asl_benches::{Result, expression};

use crate::measure::{Cost, Costs, Worker};
use crate::{builds, scaling};

/// The workloads that run typed, each with the one whose baselines it is held against.
pub const TYPED: [(&str, &str); 4] = [
    ("order", "order"),
    ("order_jsonata", "order"),
    ("fanout", "fanout"),
    ("poll", "poll"),
];

/// Those that run on the driver, with the same and a target.
pub const WORKLOADS: [(&str, &str, Target); 6] = [
    ("order", "order", Target::AtMost(1.5)),
    ("order_jsonata", "order", Target::AtMost(1.75)),
    ("counter", "counter", Target::None),
    ("fanout", "fanout", Target::AtMost(2.0)),
    ("carry", "carry", Target::AtMost(1.0)),
    ("fork", "fork", Target::AtMost(1.0)),
];

pub struct Row {
    pub measure: String,
    pub value: f64,
    /// `×` for a ratio.
    pub unit: &'static str,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

impl Target {
    pub fn admits(self, value: f64) -> bool {
        match self {
            Self::AtMost(most) => value <= most,
            Self::AtLeast(least) => value >= least,
            Self::None => true,
        }
    }
}

/// The rows that repeat from run to run, and need no other engine. Lower is better in all of them.
pub fn repeatable(costs: &Costs, worker: &Worker) -> Result<Vec<Row>> {
    let ratio =
        |measure, case: &str, baseline: &str, target| ratio(costs, measure, case, baseline, target);
    let mut rows = typed(costs)?;
    for (name, baseline, target) in WORKLOADS {
        let measure = format!("`{name}` untyped, text to text: against structs");
        let (case, baseline) = (compiled(name), format!("{baseline}/structs/bytes"));
        rows.push(ratio(measure, &case, &baseline, target)?);
    }
    for (name, against, baseline, most) in [
        ("order", "`serde_json::Value`", "order/values/bytes", 0.75),
        ("order_jsonata", "`order`", "order/compiled/bytes", 1.25),
    ] {
        let measure = format!("`{name}` untyped, text to text: against {against}");
        rows.push(ratio(
            measure,
            &compiled(name),
            baseline,
            Target::AtMost(most),
        )?);
    }
    let mut dearest = 0.0_f64;
    for (name, ..) in WORKLOADS {
        let limited = cost(costs, &format!("{name}/limited/bytes"))?;
        dearest = dearest.max(limited.instructions / cost(costs, &compiled(name))?.instructions);
    }
    let measure = "AWS's payload limit: instructions, in the worst workload";
    rows.push(row(measure, dearest, "×", Target::AtMost(1.15)));
    for size in ["1", "200"] {
        let measure = format!("Reading and writing {size} KB as `Value`: against `serde_json`");
        let [own, other] = ["own", "serde_json"].map(|by| format!("text_{size}kb/{by}/bytes"));
        rows.push(ratio(measure, &own, &other, Target::AtMost(1.0))?);
    }
    for (what, sizes) in scaling::PAIRS {
        let [small, large] = sizes.map(|size| format!("{}/scaled/bytes", size.name));
        let measure = |of| format!("Ten times the {what}: {of}");
        rows.push(ratio(
            measure("instructions"),
            &large,
            &small,
            Target::AtMost(12.0),
        )?);
        let growth = worker.peak_heap(&large)? / worker.peak_heap(&small)?;
        rows.push(row(measure("peak heap"), growth, "×", Target::AtMost(12.0)));
    }
    let parked = worker.figure(&["parked-compiled"])? - worker.figure(&["parked-sleep"])?;
    let measure = "`parked`: memory above a spawned sleep";
    rows.push(row(measure, parked, " bytes", Target::AtMost(400.0)));
    let crates = u32::try_from(builds::linked_crates()?)?.into();
    let measure = "Crates linked without default features";
    rows.push(row(measure, crates, "", Target::AtMost(20.0)));
    Ok(rows)
}

fn typed(costs: &Costs) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (what, ours, theirs, most) in [
        (
            "struct to struct, arguments borrowed",
            "typed/parsed",
            "structs/parsed",
            1.5,
        ),
        (
            "struct to struct, arguments owned",
            "typed-owned/parsed",
            "owned/parsed",
            1.25,
        ),
        ("text to text", "typed/bytes", "structs/bytes", 1.15),
    ] {
        for (name, baseline) in TYPED {
            let measure = format!("`{name}` typed, {what}: against structs");
            let (case, baseline) = (format!("{name}/{ours}"), format!("{baseline}/{theirs}"));
            rows.push(ratio(
                costs,
                measure,
                &case,
                &baseline,
                Target::AtMost(most),
            )?);
        }
    }
    let measure = "`counter` typed, struct to struct: against structs".to_owned();
    let (case, baseline) = ("counter/typed/parsed", "counter/structs/parsed");
    rows.push(ratio(costs, measure, case, baseline, Target::AtMost(3.0))?);
    for name in ["order", "order_jsonata", "fanout_3000", "poll", "counter"] {
        let measure = format!("`{name}` typed: the `aws` dialect against `spec`");
        let [aws, spec] = ["typed-aws", "typed"].map(|it| format!("{name}/{it}/parsed"));
        rows.push(ratio(costs, measure, &aws, &spec, Target::AtMost(1.25))?);
    }
    Ok(rows)
}

/// Rows that have a budget but no target, and that the table of costs already shows.
pub fn allocations(costs: &Costs) -> Result<Vec<Row>> {
    let untyped = WORKLOADS.iter().map(|(name, ..)| compiled(name));
    let typed = TYPED.iter().map(|(name, _)| format!("{name}/typed/parsed"));
    let count = |case: String| {
        let count = cost(costs, &case)?.allocations;
        Ok(row(
            format!("`{case}`: allocations"),
            count,
            "",
            Target::None,
        ))
    };
    untyped.chain(typed).map(count).collect()
}

pub fn against_peers(costs: &Costs) -> Result<Vec<Row>> {
    let instructions = |case: &str| cost(costs, case).map(|cost| cost.instructions);
    let mut rows = Vec::new();
    for (name, ..) in WORKLOADS
        .iter()
        .filter(|(name, ..)| *name != "order_jsonata")
    {
        let ratio =
            instructions(&format!("{name}/interpreter/bytes"))? / instructions(&compiled(name))?;
        let measure = format!("`{name}`: the interpreter's instructions against ours, untyped");
        rows.push(row(measure, ratio, "×", Target::AtLeast(80.0)));
    }
    for (workload, text) in expression::ALL {
        let name = workload.name;
        let ours = instructions(&format!("{name}/compiled/parsed"))?
            - instructions("constant/compiled/parsed")?;
        let ratio = ours / instructions(&format!("{name}/jsonata-core/parsed"))?;
        let measure = format!("`{text}`: instructions against `jsonata-core`");
        rows.push(row(measure, ratio, "×", Target::AtMost(0.2)));
    }
    Ok(rows)
}

/// The rows that depend on a clock, and so on a quiet machine.
pub fn timed(worker: &Worker) -> Result<Vec<Row>> {
    let (measure, speed_up) = (
        "`Builder::spread`: speed on two threads",
        worker.figure(&["spread"])?,
    );
    let mut rows = vec![row(measure, speed_up, "×", Target::AtLeast(1.7))];
    for command in [&["check"][..], &["build", "--release"]] {
        let [small, large] = builds::at_two_sizes(command, "")?;
        let [small_typed, typed] = builds::at_two_sizes(command, "typed")?;
        let measure = |of| format!("`cargo {}` of 1,000 states: {of}", command.join(" "));
        let growth = large.cpu_seconds / small.cpu_seconds;
        rows.extend([
            row(measure("CPU time"), large.cpu_seconds, " s", Target::None),
            row(
                measure("against 100 states"),
                growth,
                "×",
                Target::AtMost(10.0),
            ),
            row(
                measure("peak memory"),
                large.peak_megabytes,
                " MB",
                Target::AtMost(1000.0),
            ),
            row(
                measure("typed against untyped"),
                typed.cpu_seconds / large.cpu_seconds,
                "×",
                Target::AtMost(2.0),
            ),
            row(
                measure("typed, against 100 states"),
                typed.cpu_seconds / small_typed.cpu_seconds,
                "×",
                Target::AtMost(10.0),
            ),
        ]);
    }
    Ok(rows)
}

pub fn cost(costs: &Costs, case: &str) -> Result<Cost> {
    Ok(*costs
        .get(case)
        .ok_or(format!("`{case}` was not measured"))?)
}

fn ratio(
    costs: &Costs,
    measure: String,
    case: &str,
    baseline: &str,
    target: Target,
) -> Result<Row> {
    let value = cost(costs, case)?.instructions / cost(costs, baseline)?.instructions;
    Ok(row(measure, value, "×", target))
}

fn compiled(workload: &str) -> String {
    format!("{workload}/compiled/bytes")
}

fn row(measure: impl Into<String>, value: f64, unit: &'static str, target: Target) -> Row {
    Row {
        measure: measure.into(),
        value,
        unit,
        target,
    }
}
