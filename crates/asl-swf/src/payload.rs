//! Payloads: JSON text, or the key of an object where that is too long for SWF.

use std::sync::Arc;

use asl_durable::Error;
use asl_durable::engine::remote::engine_error;
use asl_durable::engine::{Backoff, Failure, Stored, retry};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutPayload};

use crate::wire;

const MAX_CHARACTERS: usize = 32_768;
/// Comes before a key. No JSON text begins so.
const STORED: &str = "asl-payload:";

#[derive(Default)]
pub struct Payloads(pub Option<Arc<dyn ObjectStore>>);

impl Payloads {
    /// The inner error says that the payload is too long, and fails the Task or the execution. The
    /// outer one is the object store's, and must not.
    pub async fn write(
        &self,
        what: &str,
        value: &impl Stored,
    ) -> Result<Result<String, Failure>, Error> {
        let text = value.encode();
        let (Err(_), Some(store)) = (check_length(what, &text, ""), &self.0) else {
            let advice = " Give `Builder::payloads` an object store for larger ones.";
            return Ok(check_length(what, &text, advice).map(|()| text));
        };
        // Named by its content, so that deciding again writes nothing new.
        let key = wire::digest(&text);
        let (path, bytes) = (Path::from(&*key), PutPayload::from(text));
        retry(|| store.put(&path, bytes.clone()), tries)
            .await
            .map_err(engine_error)?;
        Ok(Ok(format!("{STORED}{key}")))
    }

    /// Like [`write`](Self::write), for a client, whose caller gets either error.
    pub async fn send(&self, what: &str, value: &impl Stored) -> Result<String, Error> {
        let written = self.write(what, value).await?;
        written.map_err(|too_long| engine_error(too_long.cause().unwrap_or_default()))
    }

    /// The error is [`Error::Format`] if no worker could ever read it.
    pub async fn read<T: Stored>(&self, payload: Option<&str>) -> Result<T, Error> {
        let payload = payload.unwrap_or_default();
        let Some(key) = payload.strip_prefix(STORED).filter(|key| is_digest(key)) else {
            return T::decode(payload);
        };
        let store = self.0.as_ref().ok_or_else(|| {
            engine_error("a payload is in an object store, but `Builder::payloads` was given none")
        })?;
        let path = Path::from(key);
        let get = || async { store.get(&path).await?.bytes().await };
        let bytes = retry(get, tries).await.map_err(engine_error)?;
        T::decode(str::from_utf8(&bytes).map_err(engine_error)?)
    }

    /// `None` if something else than this crate wrote the payload.
    pub async fn read_own<T: Stored>(&self, payload: Option<&str>) -> Result<Option<T>, Error> {
        match self.read(payload).await {
            Err(Error::Format(_)) => Ok(None),
            result => result.map(Some),
        }
    }
}

pub fn check_length(what: &str, text: &str, advice: &str) -> Result<(), Failure> {
    // SWF does not say what a character is. UTF-16 gives the higher count.
    let length = text.encode_utf16().count();
    if length <= MAX_CHARACTERS {
        return Ok(());
    }
    Err(Failure::named(
        "States.DataLimitExceeded",
        format_args!("{what} takes {length} characters, but SWF carries at most 32,768.{advice}"),
    ))
}

/// Giving up at once would cost the task, and with it a handler's result.
fn tries(error: &object_store::Error) -> u32 {
    match error {
        object_store::Error::Generic { .. } => Backoff::BRIEFLY,
        _ => 1,
    }
}

fn is_digest(key: &str) -> bool {
    key.len() == 64 && key.bytes().all(|byte| byte.is_ascii_hexdigit())
}
