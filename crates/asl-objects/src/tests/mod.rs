mod buckets;
mod formats;
#[cfg(feature = "parquet")]
mod parquet;
mod resuming;

use std::io::Write;
use std::sync::Arc;

use asl_value::Value;
use object_store::ObjectStoreExt;
use object_store::memory::InMemory;
use object_store::path::Path;
use serde_json::{Value as Json, json};

use super::{Objects, Readers};
use crate::common::Result;

/// The bucket `b`, in memory.
struct Memory {
    store: Arc<InMemory>,
    objects: Objects,
}

impl Memory {
    async fn with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Self {
        let store = Arc::new(InMemory::new());
        let objects = Objects::new().bucket("b", Arc::clone(&store));
        let memory = Self { store, objects };
        for (key, body) in files {
            memory.put(key, body).await;
        }
        memory
    }

    async fn put(&self, key: &str, body: impl AsRef<[u8]>) {
        let (key, body) = (Path::parse(key).unwrap(), body.as_ref().to_vec());
        self.store.put(&key, body.into()).await.unwrap();
    }
}

fn request(action: &str, parameters: &Json, config: &Json) -> Json {
    json!({
        "Id": "reading",
        "Resource": format!("arn:aws:states:::s3:{action}"),
        "Parameters": parameters,
        "ReaderConfig": config,
        "Cursor": null,
        "MaxItems": 2,
        "MaxBytes": 1 << 20,
    })
}

fn get(key: &str, config: &Json) -> Json {
    request("getObject", &json!({"Bucket": "b", "Key": key}), config)
}

fn list(prefix: &str, config: &Json) -> Json {
    request(
        "listObjectsV2",
        &json!({"Bucket": "b", "Prefix": prefix}),
        config,
    )
}

fn input(input_type: &str) -> Json {
    json!({"InputType": input_type})
}

/// Reads a chunk, and moves the request's cursor on.
async fn step(readers: &Readers, objects: &Objects, request: &mut Json) -> Result<Json> {
    let sent = Value::from(request.clone());
    let reply = Json::from(readers.read(objects, &sent).await?);
    request["Cursor"] = reply["Cursor"].clone();
    Ok(reply)
}

/// All the items, read by `workers` in turn. A member of an object comes as `[key, value]`.
async fn read_by(workers: usize, objects: &Objects, mut request: Json) -> Result<Json> {
    let workers: Vec<_> = (0..workers).map(|_| Readers::default()).collect();
    let mut items = Vec::new();
    for readers in workers.iter().cycle() {
        let reply = step(readers, objects, &mut request).await?;
        for (index, item) in reply["Items"].as_array().unwrap().iter().enumerate() {
            items.push(match reply.get("Keys") {
                Some(keys) => json!([keys[index], item]),
                None => item.clone(),
            });
        }
        if reply["Cursor"].is_null() {
            break;
        }
    }
    Ok(items.into())
}

/// All the items, which must be the same from one worker, from two, and from a new one each time.
async fn read(objects: &Objects, request: Json) -> Result<Json> {
    let items = read_by(1, objects, request.clone()).await;
    for workers in [2, 100] {
        assert_eq!(read_by(workers, objects, request.clone()).await, items);
    }
    items
}

async fn parse(body: impl AsRef<[u8]>, config: &Json) -> Result<Json> {
    read(
        &Memory::with(&[("f", body)]).await.objects,
        get("f", config),
    )
    .await
}

fn gzip(body: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(body.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(body: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(body.as_ref(), 1).unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let cause = result.unwrap_err();
    assert!(cause.contains(expected), "{cause:?} lacks {expected:?}");
}

#[tokio::test]
async fn futures_are_send() {
    fn send<T: Send>(future: T) -> T {
        future
    }
    let (readers, objects) = (Readers::default(), Objects::new());
    assert_fails(
        send(readers.read(&objects, &Value::NULL)).await,
        "`Id` is missing",
    );
    assert_fails(
        send(super::write(&objects, &Value::NULL)).await,
        "`Bucket` is missing",
    );
}
