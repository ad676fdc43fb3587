//! Distributed Map from end to end: reading, batching, tolerating failures and writing results.

#![cfg(feature = "object-store")]

use std::fs;
use std::time::Duration;

use asl_runtime::{ExecutionError, Objects, TaskContext, TaskError, asl};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A workflow of one Map, which reads the JSON Lines at `Key` and calls `work` for each.
macro_rules! map {
    ($name:ident $($fields:tt)*) => {
        asl! {
            mod $name = {
                "StartAt": "Each",
                "States": {"Each": {
                    "Type": "Map",
                    "ItemReader": {
                        "Resource": "arn:aws:states:::s3:getObject",
                        "Parameters": {"Bucket": "data", "Key.$": "$.Key"},
                        "ReaderConfig": {"InputType": "JSONL", "MaxItemsPath": "$.MaxItems"}
                    },
                    "ToleratedFailureCountPath": "$.Count",
                    "ToleratedFailurePercentagePath": "$.Percentage",
                    "ItemProcessor": {
                        "ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"},
                        "StartAt": "Work",
                        "States": {"Work": {"Type": "Task", "Resource": "work", "End": true}}
                    },
                    "End": true
                    $($fields)*
                }}
            };
            type Input = Value;
            type Output = Value;
            fn work(Value) -> Value;
        }

        impl $name::Tasks for Echo {
            async fn work(&self, item: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
                echo(item).await
            }
        }
    };
}

macro_rules! exporting {
    ($name:ident $($fields:tt)*) => {
        map!($name, "Label": "Nightly", "ResultWriter": {
            "Resource": "arn:aws:states:::s3:putObject",
            "Parameters": {"Bucket": "data", "Prefix.$": "$.Prefix"}
            $($fields)*
        });
    };
}

map!(plain);
map!(sourced, "ItemSelector": {"at.$": "$$.Map.Item.Index", "in.$": "$$.Map.Item.Source"});
map!(by_count, "ItemBatcher": {"MaxItemsPerBatch": 2, "BatchInput": {"key.$": "$.Key"}});
map!(by_bytes, "ItemBatcher": {"MaxInputBytesPerBatch": 21});
map!(flattened, "ResultWriter": {"WriterConfig": {"Transformation": "FLATTEN", "OutputType": "JSON"}});
exporting!(records);
exporting!(compact, "WriterConfig": {"Transformation": "COMPACT", "OutputType": "JSON"});
exporting!(flat_lines, "WriterConfig": {"Transformation": "FLATTEN", "OutputType": "JSONL"});

/// Runs a workflow in a [`Folder`], with some of its input replaced.
macro_rules! run {
    ($name:ident, $folder:expr $(, $key:literal: $value:expr)*) => {{
        let input = json!({
            "Key": "items", "Prefix": "out", "MaxItems": 0, "Count": 0, "Percentage": 0,
            $($key: $value),*
        });
        let folder = &$folder;
        let objects = Objects::new().folder("data", folder.0.path().join("data"));
        let workflow = $name::Workflow::builder(Echo).objects(objects).build().unwrap();
        workflow.run(input).await
    }};
}

struct Echo;

/// Gives its input back, after as many seconds as a number says. Fails if it holds "bad".
async fn echo(item: Value) -> Result<Value, TaskError> {
    if let Some(seconds) = item.as_u64() {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
    }
    if item.to_string().contains("bad") {
        return Err(TaskError::new("Bad", "a bad item"));
    }
    Ok(item)
}

/// Holds the bucket `data`.
struct Folder(TempDir);

impl Folder {
    fn of(items: &Value) -> Self {
        let lines: Vec<_> = items
            .as_array()
            .unwrap()
            .iter()
            .map(Value::to_string)
            .collect();
        Self::of_text(&lines.join("\n"))
    }

    fn of_text(items: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("data")).unwrap();
        fs::write(root.path().join("data/items"), items).unwrap();
        Self(root)
    }

    fn text(&self, key: &Value) -> String {
        fs::read_to_string(self.0.path().join("data").join(key.as_str().unwrap())).unwrap()
    }

    /// The manifest of the only run.
    fn manifest(&self) -> Value {
        let mut runs = fs::read_dir(self.0.path().join("data/out")).unwrap();
        let manifest = runs.next().unwrap().unwrap().path().join("manifest.json");
        serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap()
    }

    fn files(&self, status: &str) -> Vec<String> {
        let read = |file: &Value| {
            let text = self.text(&file["Key"]);
            assert_eq!(file["Size"], text.len());
            text
        };
        self.manifest()["ResultFiles"][status]
            .as_array()
            .unwrap()
            .iter()
            .map(read)
            .collect()
    }

    /// The entries of all the JSON files of `status`.
    fn entries(&self, status: &str) -> Vec<Value> {
        let parse = |text: String| serde_json::from_str::<Vec<Value>>(&text).unwrap();
        self.files(status).into_iter().flat_map(parse).collect()
    }
}

#[track_caller]
fn assert_fails(result: Result<Value, ExecutionError>, name: &str, cause: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.name(), Some(name), "{error}");
    assert!(error.cause().unwrap().contains(cause), "{error}");
}

const EXCEEDED: &str = "States.ExceedToleratedFailureThreshold";

fn failed() -> Value {
    json!({"Status": "FAILED", "Error": "Bad", "Cause": "a bad item"})
}

#[tokio::test(start_paused = true)]
async fn results_keep_the_order_of_the_lines() {
    let items = json!([3, {"a": null}, 1, [2]]);
    assert_eq!(run!(plain, Folder::of(&items)).unwrap(), items);
    assert_eq!(run!(plain, Folder::of_text("\n")).unwrap(), json!([]));
}

#[tokio::test(start_paused = true)]
async fn items_are_numbered_across_chunks() {
    let output = run!(sourced, Folder::of(&json!(vec![0; 5000]))).unwrap();
    let expected = (0..5000).map(|index| json!({"at": index, "in": "s3://data/items"}));
    assert_eq!(output, expected.collect::<Value>());
}

#[tokio::test(start_paused = true)]
async fn a_bad_line_fails_the_map_unless_it_lies_past_max_items() {
    let folder = Folder::of_text("1\n2\n{");
    assert_fails(
        run!(plain, folder),
        "States.ItemReaderFailed",
        "s3://data/items: line 3",
    );
    assert_eq!(run!(plain, folder, "MaxItems": 2).unwrap(), json!([1, 2]));
}

#[tokio::test(start_paused = true)]
async fn batches_close_at_either_limit() {
    let batch = |items| json!({"Items": items, "BatchInput": {"key": "items"}});
    let output = run!(by_count, Folder::of(&json!([1, 2, 3]))).unwrap();
    assert_eq!(output, json!([batch(json!([1, 2])), batch(json!([3]))]));

    // The first batch has exactly 21 bytes.
    let output = run!(by_bytes, Folder::of(&json!(["ab", "cd", 1, "efghij"]))).unwrap();
    assert_eq!(
        output,
        json!([{"Items": ["ab", "cd"]}, {"Items": [1]}, {"Items": ["efghij"]}])
    );
}

#[tokio::test(start_paused = true)]
async fn failures_are_tolerated_up_to_each_threshold() {
    let folder = Folder::of(&json!(["bad", "bad", 1, 2, 3]));
    for (count, percentage) in [(2, 0), (0, 40), (2, 40), (0, 100)] {
        let output = run!(plain, folder, "Count": count, "Percentage": percentage);
        assert_eq!(output.unwrap(), json!([failed(), failed(), 1, 2, 3]));
    }
    for (count, percentage) in [(0, 0), (1, 0), (0, 39), (1, 100), (5, 39)] {
        let output = run!(plain, folder, "Count": count, "Percentage": percentage);
        assert_fails(output, EXCEEDED, "a bad item");
    }
}

#[tokio::test(start_paused = true)]
async fn a_percentage_is_of_all_items_not_of_those_read_so_far() {
    let folder = Folder::of(&json!([vec!["bad"; 5000], vec!["good"; 5000]].concat()));
    assert_eq!(run!(plain, folder, "Percentage": 50).unwrap()[9999], "good");
    assert_fails(
        run!(plain, folder, "Percentage": 49.99),
        EXCEEDED,
        "5000 items failed",
    );
}

#[tokio::test(start_paused = true)]
async fn the_error_tells_of_the_first_ten_failed_items() {
    let folder = Folder::of(&json!([vec!["good"; 3], vec!["bad"; 20]].concat()));
    let error = run!(plain, folder, "Count": 15).unwrap_err();
    let (count, first) = (error.cause().unwrap().split_once(", the first of them ")).unwrap();
    assert!(count.ends_with("16 items failed"), "{count}");
    let item = |index| json!({"Index": index, "Error": "Bad", "Cause": "a bad item"});
    let expected: Value = (3..13).map(item).collect();
    assert_eq!(first.parse::<Value>().unwrap(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_failed_batch_counts_as_all_its_items() {
    let folder = Folder::of(&json!([1, "bad", 3]));
    assert_fails(
        run!(by_count, folder, "Count": 1),
        EXCEEDED,
        "2 items failed",
    );
    assert_eq!(run!(by_count, folder, "Count": 2).unwrap()[0], failed());
}

#[tokio::test(start_paused = true)]
async fn an_exceeded_tolerance_does_not_wait_for_running_items() {
    let start = tokio::time::Instant::now();
    assert_fails(
        run!(plain, Folder::of(&json!([50, "bad"]))),
        EXCEEDED,
        "Bad",
    );
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn an_export_holds_full_records_under_the_label() {
    let folder = Folder::of(&json!([2, "bad"]));
    let output = run!(records, folder, "Count": 1, "Prefix": "out/").unwrap();
    let id = output["MapRunArn"].as_str().unwrap();
    let (_, uuid) = id.split_once(":mapRun:records/Nightly:").unwrap();
    let details = json!({"Bucket": "data", "Key": format!("out/{uuid}/manifest.json")});
    assert_eq!(output["ResultWriterDetails"], details);

    let manifest = folder.manifest();
    assert_eq!(
        (&manifest["MapRunArn"], &manifest["DestinationBucket"]),
        (&json!(id), &json!("data"))
    );
    assert_eq!(
        manifest["ResultFiles"]["FAILED"][0]["Key"],
        format!("out/{uuid}/FAILED_0.json")
    );
    let summary = |status, keys: &[&str]| -> Vec<Value> {
        let pick = |record: Value| keys.iter().map(|&key| record[key].clone()).collect();
        folder.entries(status).into_iter().map(pick).collect()
    };
    assert_eq!(
        summary("SUCCEEDED", &["Status", "Input", "Output"]),
        [json!(["SUCCEEDED", "2", "2"])]
    );
    assert_eq!(
        summary("FAILED", &["Status", "Input", "Error"]),
        [json!(["FAILED", "\"bad\"", "Bad"])]
    );
}

#[tokio::test(start_paused = true)]
async fn transformations_shape_only_the_successes() {
    let items = json!([2, [3, [4]], "bad", 1]);
    let folder = Folder::of(&items);
    run!(compact, folder, "Count": 1).unwrap();
    assert_eq!(folder.files("SUCCEEDED"), ["[2,[3,[4]],1]"]);
    assert_eq!(folder.entries("FAILED")[0]["Cause"], "a bad item");

    let folder = Folder::of(&items);
    run!(flat_lines, folder, "Count": 1).unwrap();
    assert_eq!(folder.files("SUCCEEDED"), ["2\n3\n[4]\n1\n"]);

    let output = run!(flattened, Folder::of(&json!([2, [3, [4]], []]))).unwrap();
    assert_eq!(output, json!([2, 3, [4]]));
}

#[tokio::test(start_paused = true)]
async fn a_large_export_is_split_into_files() {
    let item = |index| json!([index, "x".repeat(500_000)]);
    let items: Value = (0..12).map(item).collect();
    let folder = Folder::of(&items);
    run!(compact, folder).unwrap();
    assert!(folder.files("SUCCEEDED").len() > 1);
    assert!(folder.entries("SUCCEEDED") == *items.as_array().unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_failed_map_still_exports_what_has_ended() {
    let folder = Folder::of(&json!(["good", "bad"]));
    assert_fails(run!(compact, folder), EXCEEDED, "/manifest.json");
    assert_eq!(folder.entries("SUCCEEDED"), ["good"]);
    assert_eq!(folder.entries("FAILED")[0]["Input"], "\"bad\"");

    let folder = Folder::of_text(&format!("{}{{", "1\n".repeat(5000)));
    assert_fails(
        run!(compact, folder),
        "States.ItemReaderFailed",
        "line 5001",
    );
    assert_eq!(folder.entries("SUCCEEDED"), vec![1; 4096]);
}

#[tokio::test]
async fn a_cancel_outlasts_an_export_that_fails() {
    let folder = Folder::of(&json!([3600]));
    let objects = Objects::new().folder("data", folder.0.path().join("data"));
    let history = asl_runtime::History::new();
    let builder = compact::Workflow::builder(Echo).objects(objects);
    let workflow = builder.observer(history.clone()).build().unwrap();
    let execution = workflow
        .spawn(json!({"Key": "items", "Prefix": "..", "MaxItems": 0, "Count": 0, "Percentage": 0}));
    while !(history.events().iter()).any(|it| it.type_name() == "MapRunStarted") {
        tokio::task::yield_now().await;
    }
    execution.cancel("enough");
    assert_fails(
        execution.await,
        "Rust.Cancelled",
        "States.ResultWriterFailed",
    );
}

#[tokio::test(start_paused = true)]
async fn keys_cannot_leave_the_folder() {
    let folder = Folder::of(&json!([1]));
    let secret = folder.0.path().join("secret");
    fs::write(&secret, "2").unwrap();
    for key in ["../secret", secret.to_str().unwrap()] {
        assert_fails(
            run!(plain, folder, "Key": key),
            "States.ItemReaderFailed",
            "a key must be",
        );
    }
    for prefix in ["..", folder.0.path().to_str().unwrap()] {
        assert_fails(
            run!(compact, folder, "Prefix": prefix),
            "States.ResultWriterFailed",
            "a key must be",
        );
    }
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_workflow_without_the_bucket_says_how_to_add_it() {
    let input = json!({"Key": "items", "MaxItems": 0, "Count": 0, "Percentage": 0});
    assert_fails(
        plain::Workflow::new(Echo).run(input).await,
        "States.ItemReaderFailed",
        ".folder(\"data\"",
    );
}
