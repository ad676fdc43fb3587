//! What a runner may know of a case: never its expected results.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use asl_durable::Launch;
use asl_durable::engine::ErasedWorkflow;
use asl_runtime::object_store::ObjectStoreExt;
use asl_runtime::object_store::memory::InMemory;
use asl_runtime::object_store::path::Path;
use asl_runtime::value::from_value;
use asl_runtime::{Objects, Value};
use serde::Deserialize;

pub type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub definition: Value,
    pub runs: Vec<Run>,
}

#[derive(Deserialize)]
pub struct Run {
    #[serde(default = "empty_object")]
    pub input: Value,
    /// Recorded outcomes by state name.
    #[serde(default)]
    pub tasks: HashMap<String, Vec<Value>>,
    #[serde(default)]
    objects: HashMap<String, String>,
    #[serde(default)]
    pub context: HashMap<String, Value>,
    now: Option<String>,
}

fn empty_object() -> Value {
    serde_json::json!({}).into()
}

impl Case {
    pub fn read(file: &str) -> Result<Self> {
        Ok(from_value(&std::fs::read_to_string(file)?.parse()?)?)
    }
}

impl Run {
    pub fn start_time(&self) -> Result<Option<SystemTime>> {
        let Some(now) = &self.now else {
            return Ok(None);
        };
        let nanos = asl_timestamp::parse(now).ok_or("`now` is no timestamp")?;
        Ok(Some(
            SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos.try_into()?),
        ))
    }

    /// For a durable engine to start.
    pub fn launch(&self, workflow: &ErasedWorkflow, name: &str) -> Launch<Value> {
        let launch = Launch::erased(workflow.definition(), name.to_owned(), self.input.clone());
        let context = self.context.iter();
        context.fold(launch, |launch, (key, value)| {
            launch.context(key, value.clone())
        })
    }

    /// Its objects in memory, and an empty bucket for each other that the case names.
    pub async fn objects(&self, case: &Case) -> Result<Objects> {
        let mut buckets = HashMap::new();
        for value in [&case.definition, &self.input] {
            name_buckets(value, &mut buckets);
        }
        for (location, text) in &self.objects {
            let (bucket, key) = location.split_once('/').ok_or("an object has no bucket")?;
            buckets
                .entry(bucket)
                .or_default()
                .put(&Path::parse(key)?, text.clone().into())
                .await?;
        }
        Ok(buckets
            .into_iter()
            .fold(Objects::new(), |objects, (name, store)| {
                objects.bucket(name, store)
            }))
    }
}

fn name_buckets<'a>(value: &'a Value, buckets: &mut HashMap<&'a str, InMemory>) {
    buckets.extend(value["Bucket"].as_str().map(|name| (name, InMemory::new())));
    let members = value
        .as_object()
        .into_iter()
        .flat_map(asl_runtime::value::Object::values);
    members
        .chain(value.as_array().unwrap_or_default())
        .for_each(|part| name_buckets(part, buckets));
}
