//! Distributed Map against the S3 server that `tests/run-s3` starts.

use asl_runtime::{Objects, asl};
use object_store::ObjectStoreExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use serde_json::{Value, json};

asl! {
    mod list = {
        "StartAt": "List",
        "States": {"List": {
            "Type": "Map",
            "ItemReader": {
                "Resource": "arn:aws:states:::s3:listObjectsV2",
                "Parameters": {"Bucket.$": "$.Bucket", "Prefix.$": "$.Prefix"}
            },
            "ItemProcessor": {
                "ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"},
                "StartAt": "Name",
                "States": {"Name": {"Type": "Succeed", "OutputPath": "$.Key"}}
            },
            "End": true
        }}
    };
}

asl! {
    mod export = {
        "StartAt": "Export",
        "States": {"Export": {
            "Type": "Map",
            "ItemReader": {
                "Resource": "arn:aws:states:::s3:getObject",
                "Parameters": {"Bucket.$": "$.Bucket", "Key.$": "$.Key", "VersionId.$": "$.VersionId"},
                "ReaderConfig": {"InputType": "CSV", "CSVHeaderLocation": "FIRST_ROW"}
            },
            "ItemProcessor": {
                "ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "EXPRESS"},
                "StartAt": "Id",
                "States": {"Id": {"Type": "Succeed", "OutputPath": "$.id"}}
            },
            "ResultWriter": {
                "Resource": "arn:aws:states:::s3:putObject",
                "Parameters": {"Bucket.$": "$.Bucket", "Prefix": "out #1"},
                "WriterConfig": {"Transformation": "COMPACT", "OutputType": "JSON"}
            },
            "End": true
        }}
    };
}

struct Bucket {
    name: &'static str,
    url: String,
    store: AmazonS3,
}

impl Bucket {
    async fn create(name: &'static str) -> Self {
        let endpoint = std::env::var("AWS_ENDPOINT_URL").expect("run this through tests/run-s3");
        assert!(
            endpoint.starts_with("http://127.0.0.1:"),
            "{endpoint} is not on loopback"
        );
        // An error means that another test has installed it.
        #[allow(
            deprecated,
            reason = "the client needs a provider, but this test uses no TLS"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let store = AmazonS3Builder::new()
            .with_endpoint(&endpoint)
            .with_allow_http(true)
            .with_access_key_id("test")
            .with_secret_access_key("test")
            .with_bucket_name(name);
        let (url, store) = (format!("{endpoint}/{name}"), store.build().unwrap());
        let bucket = Self { name, url, store };
        bucket.put_raw("", "").await;
        bucket
    }

    /// For what `object_store` cannot do.
    async fn put_raw(&self, suffix: &str, body: &'static str) {
        let request = reqwest::Client::new().put(format!("{}{suffix}", self.url));
        request
            .body(body)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
    }

    /// Gives the new version's id.
    async fn put(&self, key: &str, body: impl Into<String>) -> Option<String> {
        let key = Path::parse(key).unwrap();
        self.store
            .put(&key, body.into().into())
            .await
            .unwrap()
            .version
    }

    async fn get(&self, key: &Value) -> Value {
        let key = Path::parse(key.as_str().unwrap()).unwrap();
        let body = self.store.get(&key).await.unwrap().bytes().await.unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn objects(&self) -> Objects {
        Objects::new().bucket(self.name, self.store.clone())
    }

    /// The keys, which must be the same whichever way the store is given.
    async fn list(&self, prefix: &str) -> Value {
        let keys = self.list_in_cloud(prefix).await;
        assert_eq!(self.list_with(self.objects(), prefix).await.unwrap(), keys);
        keys
    }

    async fn list_in_cloud(&self, prefix: &str) -> Value {
        let objects = Objects::new().cloud_bucket(self.name, self.store.clone());
        self.list_with(objects, prefix).await.unwrap()
    }

    async fn list_with(&self, objects: Objects, prefix: &str) -> Result<Value, String> {
        let workflow = list::Workflow::builder(())
            .objects(objects)
            .build()
            .unwrap();
        let input = json!({"Bucket": self.name, "Prefix": prefix});
        let keys = workflow.run(input.into()).await;
        keys.map(Value::from).map_err(|error| error.to_string())
    }

    /// The results that the workflow wrote, or its error and cause.
    async fn export(&self, key: &str, version: Option<String>) -> Result<Vec<Value>, String> {
        let workflow = export::Workflow::builder(())
            .objects(self.objects())
            .build()
            .unwrap();
        let input = json!({"Bucket": self.name, "Key": key, "VersionId": version});
        let output = workflow
            .run(input.into())
            .await
            .map_err(|error| error.to_string())?;
        let manifest = self
            .get(&Value::from(output)["ResultWriterDetails"]["Key"])
            .await;
        let mut results = Vec::new();
        for file in manifest["ResultFiles"]["SUCCEEDED"].as_array().unwrap() {
            results.append(self.get(&file["Key"]).await.as_array_mut().unwrap());
        }
        Ok(results)
    }
}

#[tokio::test]
#[ignore = "needs the server of tests/run-s3"]
async fn lists_by_string_prefix_over_several_pages() {
    let bucket = Bucket::create("listing").await;
    let paged: Vec<_> = (0..1005)
        .map(|index| format!("logs/2024-01/{index:04}"))
        .collect();
    let odd = ["logs/2024-02 é#1+100%", "logs/2025-01"];
    for key in paged.iter().map(String::as_str).chain(odd) {
        bucket.put(key, "x").await;
    }
    bucket.put_raw("/logs/2024-01/", "").await;

    assert_eq!(bucket.list("logs/2024-01/").await, json!(paged));
    assert_eq!(
        bucket.list("logs/2024-").await,
        json!([vec!["logs/2024-01".into()], paged, vec![odd[0].into()]].concat())
    );
    assert_eq!(bucket.list("logs/2024-02 é#").await, json!([odd[0]]));
    assert_eq!(bucket.list("none").await, json!([]));
}

#[tokio::test]
#[ignore = "needs the server of tests/run-s3"]
async fn keys_that_are_no_paths_fail_no_listing() {
    let bucket = Bucket::create("odd-keys").await;
    let keys = [
        "logs//old",
        "logs/a0",
        "logs/a1",
        "logs/b1",
        "logs/b2//x",
        "logs/b2//y",
        "logs/b3",
    ];
    for key in keys {
        bucket.put_raw(&format!("/{key}"), "x").await;
    }
    bucket.put_raw("/logs/c", "x").await;

    // A listing of the parent would meet `logs//old`.
    assert_eq!(bucket.list("logs/c").await, json!(["logs/c"]));
    assert_eq!(bucket.list_in_cloud("logs/a").await, json!(keys[1..3]));
    assert_eq!(bucket.list_in_cloud("logs/b").await, json!(keys[3..]));
    assert_eq!(bucket.list_in_cloud("logs//").await, json!(keys[..1]));
    let error = bucket
        .list_with(bucket.objects(), "logs/")
        .await
        .unwrap_err();
    assert!(
        error.contains("logs//old") && error.contains("cloud_bucket"),
        "{error}"
    );
}

#[tokio::test]
#[ignore = "needs the server of tests/run-s3"]
async fn reads_a_csv_of_several_blocks_and_exports_the_results() {
    let (bucket, key) = (Bucket::create("rows").await, "in/ré sumé #1 100%.csv");
    let rows: Vec<_> = (0..5000)
        .map(|id| format!("{id},{}", "x".repeat(1000)))
        .collect();
    bucket
        .put(
            key,
            format!("\u{feff}id,note\r\n{}\r\n,\r\n", rows.join("\r\n")),
        )
        .await;
    bucket.put("empty.csv", "").await;

    assert_eq!(
        bucket.export(key, None).await,
        Ok((0..5000).map(|id| id.to_string().into()).collect())
    );
    assert_eq!(bucket.export("empty.csv", None).await, Ok(Vec::new()));
    let error = bucket.export("absent.csv", None).await.unwrap_err();
    assert!(
        error.contains("States.ItemReaderFailed") && error.contains("s3://rows/absent.csv"),
        "{error}"
    );
}

#[tokio::test]
#[ignore = "needs the server of tests/run-s3"]
async fn reads_the_version_asked_for() {
    let bucket = Bucket::create("versions").await;
    let enable = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    bucket.put_raw("?versioning", enable).await;
    let first = bucket.put("rows.csv", "id\n1").await;
    bucket.put("rows.csv", "id\n2").await;

    assert_eq!(bucket.export("rows.csv", first).await, Ok(vec![json!("1")]));
    assert_eq!(bucket.export("rows.csv", None).await, Ok(vec![json!("2")]));
}
