//! The activities that are left to workers, and their tasks that no worker has taken yet.

use rusqlite::params;

use super::{Key, SET_ASIDE, Tables, text};
use crate::Error;
use crate::engine::{Id, Offer};
use crate::store::activities::{Activity, ActivityTask};
use crate::store::clock::system_time;

pub struct OfferRow {
    pub number: i64,
    pub execution: Key,
    pub id: Id,
}

impl Tables {
    pub fn activities(&self) -> Result<Vec<Activity>, Error> {
        if self.is_format_1 {
            return Ok(Vec::new());
        }
        self.all("SELECT arn, first_seen FROM activities", [], |row| {
            Ok(Activity {
                arn: text(row, 0)?,
                first_seen: system_time(row.get(1)?),
            })
        })
    }

    pub fn add_activity(&self, arn: &str, now: i64) -> Result<(), Error> {
        self.execute(
            "INSERT OR IGNORE INTO activities VALUES (?, ?)",
            params![arn, now],
        )
        .map(drop)
    }

    pub fn add_offer(&self, key: Key, id: &str, offer: &Offer<'_>) -> Result<(), Error> {
        self.execute(
            "INSERT OR REPLACE INTO offers VALUES (NULL, ?, ?, ?, ?, ?)",
            params![
                offer.activity,
                key,
                id,
                offer.token,
                offer.input.to_string()
            ],
        )
        .map(drop)
    }

    /// The first with a higher number whose token can be answered. That leaves out those of an
    /// execution with a stop in its inbox.
    pub fn offer_after(&self, activity: &str, number: i64) -> Result<Option<OfferRow>, Error> {
        self.one(
            "SELECT number, offers.execution, offers.id FROM offers
             CROSS JOIN waits ON waits.execution = offers.execution AND waits.id = token
             CROSS JOIN executions ON key = offers.execution
             WHERE activity = ? AND number > ? AND NOT is_closing AND executions.due IS NOT ?
             ORDER BY number LIMIT 1",
            params![activity, number, SET_ASIDE],
            |row| {
                Ok(OfferRow {
                    number: row.get(0)?,
                    execution: row.get(1)?,
                    id: text(row, 2)?.into(),
                })
            },
        )
    }

    pub fn remove_offer(&self, key: Key, id: &str) -> Result<Option<ActivityTask>, Error> {
        self.one(
            "DELETE FROM offers WHERE execution = ? AND id = ? RETURNING token, input",
            params![key, id],
            |row| {
                Ok(ActivityTask {
                    token: text(row, 0)?,
                    input: text(row, 1)?,
                })
            },
        )
    }

    pub(super) fn clear_offers(&self, key: Key) -> Result<(), Error> {
        self.execute("DELETE FROM offers WHERE execution = ?", [key])
            .map(drop)
    }
}
