//! What becomes of a Map's results: an array, or the files of a `ResultWriter`.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::RunName;
use crate::Value;
use crate::definition::{Cx, Transformation, Writer};
use crate::driver::shared::Shared;
use crate::driver::{Host, Request};
use crate::failure::Failure;
use crate::position::Position;
use crate::value::ValueInternals;

const WRITER_FAILED: &str = "States.ResultWriterFailed";
const STATUSES: [&str; 2] = ["SUCCEEDED", "FAILED"];

pub(super) struct Results<H: Host> {
    transformation: Transformation,
    json_lines: bool,
    /// By index, unless they are exported.
    kept: Vec<Value>,
    export: Option<Box<Export<H>>>,
}

struct Export<H: Host> {
    bucket: Value,
    folder: String,
    run_id: String,
    /// By status.
    files: [Files; 2],
    serial: u64,
    pending: Option<H::Pending>,
    manifest_written: bool,
}

#[derive(Default)]
struct Files {
    /// The next file's entries, with their indexes.
    entries: Vec<(usize, Value)>,
    bytes: usize,
    /// The manifest's entries for those written.
    written: Vec<Value>,
}

/// What a writer's full record says of an iteration, besides its outcome.
pub(super) struct IterationRecord<'a> {
    pub run_name: &'a RunName,
    pub input: &'a Value,
    pub started: i64,
    pub stopped: i64,
}

impl<H: Host> Results<H> {
    pub fn plain(capacity: usize) -> Self {
        Self {
            transformation: Transformation::Compact,
            json_lines: false,
            kept: Vec::with_capacity(capacity),
            export: None,
        }
    }

    pub fn new(
        cx: &Cx<'_>,
        writer: &Writer,
        run_name: &RunName,
        input: &Value,
    ) -> Result<Self, Failure> {
        let parameters = writer.parameters.map(|eval| eval(cx, input)).transpose()?;
        let export = parameters.map(|parameters| {
            let prefix = parameters["Prefix"]
                .as_str()
                .unwrap_or_default()
                .trim_end_matches('/');
            Box::new(Export {
                bucket: parameters["Bucket"].clone(),
                folder: if prefix.is_empty() {
                    run_name.uuid.clone()
                } else {
                    format!("{prefix}/{}", run_name.uuid)
                },
                run_id: run_name.id(),
                files: Default::default(),
                serial: 0,
                pending: None,
                manifest_written: false,
            })
        });
        Ok(Self {
            transformation: writer.transformation,
            json_lines: writer.json_lines,
            kept: Vec::new(),
            export,
        })
    }

    #[inline]
    pub fn keep(&mut self, index: usize, result: Value) {
        if index == self.kept.len() {
            return self.kept.push(result);
        }
        self.kept
            .resize(self.kept.len().max(index + 1), Value::NULL);
        self.kept[index] = result;
    }

    /// Takes the outcome of an iteration of a Map that has a writer.
    pub fn write(
        &mut self,
        index: usize,
        result: Result<Value, Failure>,
        record: &IterationRecord<'_>,
    ) {
        let status = usize::from(result.is_err());
        let entry = match result {
            Ok(output) if self.transformation != Transformation::None => output,
            result => record.to_value(index, &result),
        };
        let Some(export) = &mut self.export else {
            return self.keep(index, entry);
        };
        let files = &mut export.files[status];
        // An entry takes room even if its text is short.
        files.bytes += entry.json_len() + 16;
        files.entries.push((index, entry));
    }

    /// Writes the files that are full. Ready once nothing is being written.
    #[inline]
    pub fn poll_ready(
        &mut self,
        shared: &mut Shared<H>,
        position: &Position,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), Failure>> {
        if self.export.is_none() {
            return Poll::Ready(Ok(()));
        }
        let full = shared.host.chunking().bytes;
        self.poll_flush(shared, position, cx, full)
    }

    /// Writes what is left, and gives the Map's result.
    pub fn poll_close(
        &mut self,
        shared: &mut Shared<H>,
        position: &Position,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Value, Failure>> {
        ready!(self.poll_flush(shared, position, cx, 1))?;
        let Some(export) = &mut self.export else {
            let kept = std::mem::take(&mut self.kept);
            let entries = self.flatten(kept);
            return Poll::Ready(Ok(if self.json_lines {
                lines(&entries).into()
            } else {
                entries.into()
            }));
        };
        let key = export.manifest_key();
        if !std::mem::replace(&mut export.manifest_written, true) {
            export.put(shared, position, &key, export.manifest().to_json());
            ready!(export.poll_written(cx))?;
        }
        let details = Value::from_iter([("Bucket", export.bucket.clone()), ("Key", key.into())]);
        Poll::Ready(Ok(Value::from_iter([
            ("MapRunArn", export.run_id.as_str().into()),
            ("ResultWriterDetails", details),
        ])))
    }

    pub fn exports(&self) -> bool {
        self.export.is_some()
    }

    /// A failed Map has no result, so only its cause can say where the export is.
    pub fn point_to_export(&self, failure: Failure) -> Failure {
        let (Some(export), Some(name), Some(cause)) =
            (&self.export, failure.name(), failure.cause())
        else {
            return failure;
        };
        let (bucket, key) = (
            export.bucket.as_str().unwrap_or_default(),
            export.manifest_key(),
        );
        let cause = format_args!("{cause} (results so far: s3://{bucket}/{key})");
        Failure::named(name, cause).classed(failure.class().clone())
    }

    fn poll_flush(
        &mut self,
        shared: &mut Shared<H>,
        position: &Position,
        cx: &mut Context<'_>,
        least: usize,
    ) -> Poll<Result<(), Failure>> {
        while let Some(export) = &mut self.export {
            ready!(export.poll_written(cx))?;
            let Some(status) = export.files.iter().position(|files| files.bytes >= least) else {
                break;
            };
            let mut entries = std::mem::take(&mut export.files[status].entries);
            entries.sort_by_key(|&(index, _)| index);
            let entries = self.flatten(entries.into_iter().map(|(_, entry)| entry).collect());
            let (body, extension) = if self.json_lines {
                (lines(&entries), "jsonl")
            } else {
                (Value::from(entries).to_json(), "json")
            };
            if let Some(export) = &mut self.export {
                let files = &mut export.files[status];
                let key = format!(
                    "{}/{}_{}.{extension}",
                    export.folder,
                    STATUSES[status],
                    files.written.len()
                );
                files.bytes = 0;
                files.written.push(Value::from_iter([
                    ("Key", key.as_str().into()),
                    ("Size", body.len().into()),
                ]));
                export.put(shared, position, &key, body);
            }
        }
        Poll::Ready(Ok(()))
    }

    fn flatten(&self, entries: Vec<Value>) -> Vec<Value> {
        if self.transformation != Transformation::Flatten {
            return entries;
        }
        entries
            .iter()
            .flat_map(|entry| entry.as_array().unwrap_or(std::slice::from_ref(entry)))
            .cloned()
            .collect()
    }
}

fn lines(entries: &[Value]) -> String {
    entries.iter().fold(String::new(), |mut text, entry| {
        entry.write_json(&mut text);
        text + "\n"
    })
}

impl<H: Host> Export<H> {
    fn put(&mut self, shared: &mut Shared<H>, position: &Position, key: &str, body: String) {
        let request = Value::from_iter([
            ("Bucket", self.bucket.clone()),
            ("Key", key.into()),
            ("Body", body.into()),
        ]);
        self.pending = Some(
            shared
                .host
                .request(position, self.serial, Request::Write(request)),
        );
        self.serial += 1;
    }

    fn poll_written(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        if let Some(pending) = &mut self.pending {
            let result = ready!(Pin::new(pending).poll(cx));
            self.pending = None;
            result.map_err(|failure| {
                Failure::named(
                    WRITER_FAILED,
                    failure.cause().unwrap_or("The write timed out."),
                )
            })?;
        }
        Poll::Ready(Ok(()))
    }

    fn manifest_key(&self) -> String {
        format!("{}/manifest.json", self.folder)
    }

    fn manifest(&self) -> Value {
        let written = STATUSES
            .into_iter()
            .zip(&self.files)
            .map(|(status, files)| (status, files.written.clone().into()));
        Value::from_iter([
            ("DestinationBucket", self.bucket.clone()),
            ("MapRunArn", self.run_id.as_str().into()),
            (
                "ResultFiles",
                written.chain([("PENDING", Vec::new().into())]).collect(),
            ),
        ])
    }
}

impl IterationRecord<'_> {
    fn to_value(&self, index: usize, result: &Result<Value, Failure>) -> Value {
        let name = self.run_name.iteration(index);
        let (location, machine) = (&self.run_name.location, &self.run_name.machine);
        crate::child::Description {
            machine_id: location.machine_id(machine),
            execution_id: location.execution_id(machine, &name),
            name: &name,
            input: self.input,
            started: asl_timestamp::format(self.started).into(),
            stopped: asl_timestamp::format(self.stopped).into(),
            outcome: result
                .as_ref()
                .map_err(|failure| (crate::Status::Failed, failure)),
        }
        .into_value(false)
    }
}
