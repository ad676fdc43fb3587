//! Redrives that a client can repeat safely.

use std::time::SystemTime;

use super::Client;
use super::clock::system_time;
use super::scheduler::{Caller, Change, Scheduler, Verdict};
use crate::Error;

/// How many of an execution's tokens are kept, and for how many milliseconds. Both are AWS's.
const KEPT: i64 = 10;
const LIFETIME: i64 = 15 * 60 * 1000;

impl Client {
    /// Like [`redrive`](Self::redrive), and gives the time at which it happened. If a recent redrive
    /// had the same `token`, this changes nothing and gives that one's time.
    #[doc(hidden)]
    pub async fn redrive_once(&self, id: &str, token: Option<&str>) -> Result<SystemTime, Error> {
        let (id, token) = (id.to_owned(), token.map(str::to_owned));
        let redrive = move |it: &mut Scheduler| redrive_once(it, &id, token.as_deref());
        self.0.transact(redrive).await.map(system_time)
    }
}

fn redrive_once(scheduler: &mut Scheduler, id: &str, token: Option<&str>) -> Verdict<i64> {
    let now = scheduler.now;
    let entry = scheduler.tables.find(id)?.map(|head| head.key).zip(token);
    if let Some((key, token)) = entry
        && let Some(time) = scheduler.tables.redrive_time(key, token)?
        && now - time < LIFETIME
    {
        return Ok(Ok(time));
    }
    let verdict = scheduler.change(&Change::Redrive(id.to_owned(), Caller::Client))?;
    if let (Ok(()), Some((key, token))) = (&verdict, entry) {
        scheduler.tables.add_redrive_token(key, token, now, KEPT)?;
    }
    Ok(verdict.map(|()| now))
}
