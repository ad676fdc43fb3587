//! A payload store that fails now and then, on scripted replies.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use asl_engine_tests::probe::Probe;
use asl_engine_tests::workflows::bulky;
use asl_swf::Launch;
use asl_swf::object_store::memory::InMemory;
use asl_swf::object_store::path::Path;
use asl_swf::object_store::{self as store, ObjectMeta, ObjectStore, Result};
use futures_util::stream::BoxStream;

use crate::scripted_run::{builder, with_run};
use crate::value;

#[tokio::test]
async fn no_task_is_lost_to_a_fault_of_the_store() {
    let workflow = bulky::Workflow::with_handler(Probe::default());
    let launch = Launch::new(&workflow, "a", value(r#"{"bytes": 40000}"#));
    let builder = builder().serve(&workflow).payloads(Flaky::default());
    with_run(builder, launch, async |mut run, _| {
        // No task is offered twice, so each must survive its writes and reads.
        run.decide().await;
        run.accept();
        run.perform(&run.last()).await;
        assert!(run.output().await.starts_with("asl-payload:"));
    })
    .await;
}

/// Fails every other write or read.
#[derive(Debug, Default)]
struct Flaky {
    store: InMemory,
    has_just_failed: AtomicBool,
}

impl Flaky {
    fn store(&self) -> Result<&InMemory> {
        if self.has_just_failed.fetch_not(Ordering::Relaxed) {
            return Ok(&self.store);
        }
        Err(store::Error::Generic {
            store: "flaky",
            source: "the connection broke".into(),
        })
    }
}

#[async_trait::async_trait]
impl ObjectStore for Flaky {
    async fn put_opts(
        &self,
        path: &Path,
        payload: store::PutPayload,
        options: store::PutOptions,
    ) -> Result<store::PutResult> {
        self.store()?.put_opts(path, payload, options).await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: store::PutMultipartOptions,
    ) -> Result<Box<dyn store::MultipartUpload>> {
        self.store()?.put_multipart_opts(path, options).await
    }

    async fn get_opts(&self, path: &Path, options: store::GetOptions) -> Result<store::GetResult> {
        self.store()?.get_opts(path, options).await
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, Result<Path>>,
    ) -> BoxStream<'static, Result<Path>> {
        self.store.delete_stream(paths)
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.store.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<store::ListResult> {
        self.store()?.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: store::CopyOptions) -> Result<()> {
        self.store()?.copy_opts(from, to, options).await
    }
}

impl fmt::Display for Flaky {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("flaky")
    }
}
