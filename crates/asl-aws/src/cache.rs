//! A credential that is fetched again when it is about to expire.

use std::time::{Duration, SystemTime};

use tokio::sync::Mutex;

/// Leaves time for a request to arrive.
const MARGIN: Duration = Duration::from_mins(1);

pub struct Cache<T>(Mutex<Option<(T, Option<SystemTime>)>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Cache<T> {
    /// `fetch` gives the credential and when it expires. Callers wait for one another, so that the
    /// iterations of a Map share one fetch.
    pub async fn get<E>(
        &self,
        fetch: impl Future<Output = Result<(T, Option<SystemTime>), E>>,
    ) -> Result<T, E> {
        let mut cached = self.0.lock().await;
        match &*cached {
            Some((it, expiry)) if expiry.is_none_or(|time| SystemTime::now() + MARGIN < time) => {
                Ok(it.clone())
            }
            _ => Ok(cached.insert(fetch.await?).0.clone()),
        }
    }

    /// Forgets a credential that was refused, unless another caller has replaced it.
    pub async fn forget(&self, refused: &T)
    where
        T: PartialEq,
    {
        self.0.lock().await.take_if(|(it, _)| it == refused);
    }
}
