//! A distributed Map over a folder of CSV files, which shows its progress.
//!
//! ```text
//! cargo run --example batch                        # 100,000 generated orders
//! cargo run --example batch --release -- 10000000  # that many
//! cargo run --example batch -- FOLDER              # your own, with the columns id,quantity,cents
//! ```

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use asl_runtime::{Event, MapProgress, Objects, Observer, TaskContext, TaskError, Value, asl};
use serde::{Deserialize, Serialize};

asl! {
    mod batch = "workflows/batch.asl.json";
    fn price(Order) -> Priced;
}

/// Every field of a CSV row is a string.
#[derive(Deserialize)]
struct Order {
    id: String,
    quantity: String,
    cents: String,
}

#[derive(Serialize)]
struct Priced {
    id: String,
    cents: u64,
}

#[derive(Default)]
struct Till {
    orders: AtomicU64,
    cents: AtomicU64,
}

impl batch::Tasks for Till {
    async fn price(&self, order: Order, _: TaskContext<'_>) -> Result<Priced, TaskError> {
        let number = |text: &str| {
            let fault = |_| format!("order {}: {text:?} is not a whole number", order.id);
            text.parse::<u32>()
                .map_err(|error| TaskError::new("BadOrder", fault(error)))
        };
        let cents = u64::from(number(&order.quantity)?) * u64::from(number(&order.cents)?);
        self.orders.fetch_add(1, Ordering::Relaxed);
        self.cents.fetch_add(cents, Ordering::Relaxed);
        Ok(Priced {
            id: order.id,
            cents,
        })
    }
}

struct Progress;

impl Observer for Progress {
    fn event(&self, _: &Event) {}

    fn map_progress(&self, progress: &MapProgress) {
        let (done, failed) = (progress.succeeded + progress.failed, progress.failed);
        if done.is_multiple_of(20_000) {
            eprint!("{}: {done} done, {failed} failed\r", progress.state);
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = run().await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}

async fn run() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let argument = std::env::args().nth(1).unwrap_or_else(|| "100000".into());
    let orders = match argument.parse() {
        Ok(rows) => generate(&scratch.path().join("orders"), rows)?,
        Err(_) => argument.into(),
    };
    let results = scratch.path().join("results");

    let objects = Objects::new()
        .folder("orders", orders)
        .folder("results", &results);
    let workflow = batch::Workflow::builder(Till::default())
        .objects(objects)
        .observer(Progress)
        .build()?;
    let output = workflow.run(Value::NULL).await?;
    eprintln!();

    let Till { orders, cents } = workflow.handlers();
    println!("priced {orders:?} orders at {cents:?} cents");
    let manifest = output["ResultWriterDetails"]["Key"]
        .as_str()
        .ok_or("no manifest")?;
    let manifest: Value = fs::read_to_string(results.join(manifest))?.parse()?;
    for status in ["SUCCEEDED", "FAILED"] {
        let files = manifest["ResultFiles"][status]
            .as_array()
            .unwrap_or_default();
        println!("{status} files: {}", files.len());
    }
    Ok(())
}

/// Spreads `rows` orders over four files. One in a thousand has a bad quantity.
fn generate(folder: &Path, rows: u64) -> io::Result<PathBuf> {
    fs::create_dir(folder)?;
    for quarter in 0..4 {
        let mut file = BufWriter::new(File::create(folder.join(format!("q{}.csv", quarter + 1)))?);
        writeln!(file, "id,quantity,cents")?;
        for id in (quarter..rows).step_by(4) {
            let sign = if id % 1000 == 999 { "-" } else { "" };
            writeln!(file, "order-{id},{sign}{},{}", id % 5 + 1, id % 9000 + 99)?;
        }
        file.flush()?;
    }
    Ok(folder.to_owned())
}
