//! Finding the executions that a [`Filter`] lets through.
//!
//! The indexes begin with the definition and the status, so a page is merged from one ordered range
//! for each pair of those. SQLite does that by itself where both are given with `IN`: it leaves a
//! range as soon as a row of it misses the page.

use rusqlite::params_from_iter;
use rusqlite::types::Value as Parameter;

use super::executions::STATE;
use super::{Key, Tables, count};
use crate::store::filter::{Filter, Place};
use crate::{Error, ExecutionStatus};

const CHANGED: &str = "coalesce(ended, redriven)";

/// The terms of a `WHERE` clause, with their parameters.
#[derive(Clone, Default)]
struct Conditions {
    terms: Vec<String>,
    parameters: Vec<Parameter>,
}

/// Where a part of a page comes from.
struct Source {
    index: &'static str,
    /// The expression that it is ordered by.
    time: &'static str,
    statuses: &'static [ExecutionStatus],
    condition: String,
}

impl Tables {
    pub fn list_by_id(&self, filter: &Filter) -> Result<Vec<Key>, Error> {
        // A workflow's ids begin with its name and `.`, and `/` is the next character.
        let mut conditions = Conditions::of(filter, None);
        let first = filter.workflow.as_ref().map(|name| format!("{name}."));
        conditions.add("id >= ?", first.max(Some(filter.after.clone())));
        conditions.add(
            "id < ?",
            filter.workflow.as_ref().map(|name| format!("{name}/")),
        );
        let query = format!(
            "SELECT key FROM executions {} WHERE {} ORDER BY id LIMIT ?",
            self.indexed_by("sqlite_autoindex_executions_1"),
            conditions.clause(),
        );
        conditions.parameters.push(count(filter.limit).into());
        self.all(&query, params_from_iter(conditions.parameters), |row| {
            row.get(0)
        })
    }

    /// The first `limit` that come after `cursor`.
    pub fn list_newest_first(
        &self,
        filter: &Filter,
        cursor: Option<Place>,
        limit: usize,
    ) -> Result<Vec<Place>, Error> {
        let mut places = Vec::new();
        let is_wanted = |it: &Source| {
            filter
                .status
                .is_none_or(|status| it.statuses.contains(&status))
        };
        for source in sources(filter).into_iter().filter(is_wanted) {
            let (query, parameters) = self.query(filter, &source, cursor, limit);
            places.extend(self.all(&query, params_from_iter(parameters), |row| {
                let (time, key) = row.try_into()?;
                Ok(Place { time, key })
            })?);
        }
        places.sort_unstable_by(|a, b| b.cmp(a));
        places.truncate(limit);
        Ok(places)
    }

    fn query(
        &self,
        filter: &Filter,
        source: &Source,
        cursor: Option<Place>,
        limit: usize,
    ) -> (String, Vec<Parameter>) {
        let Source {
            index,
            time,
            condition,
            ..
        } = source;
        let mut conditions = Conditions::default();
        if let Some(cursor) = cursor {
            // Of two upper bounds SQLite seeks to the first, and the cursor is the nearer one.
            conditions.add(&format!("{time} <= ?"), Some(cursor.time));
            conditions.terms.push(format!("({time}, key) < (?, ?)"));
            conditions
                .parameters
                .extend([cursor.time.into(), cursor.key.into()]);
        }
        let others = Conditions::of(filter, Some(source.statuses));
        conditions.terms.extend(others.terms);
        conditions.parameters.extend(others.parameters);
        if condition.contains(":state") {
            conditions
                .parameters
                .extend(filter.state.clone().map(Into::into));
        }
        conditions.parameters.push(count(limit).into());
        let query = format!(
            "SELECT {time}, key FROM executions {} WHERE {} AND {condition} ORDER BY {time} DESC, key DESC LIMIT ?",
            self.indexed_by(index),
            conditions.clause(),
        );
        (query, conditions.parameters)
    }

    /// Format 1 has none of the indexes, so it is scanned.
    fn indexed_by(&self, index: &str) -> String {
        if self.is_format_1 {
            String::new()
        } else {
            format!("INDEXED BY {index}")
        }
    }
}

fn sources(filter: &Filter) -> Vec<Source> {
    let source = |index, time, condition: &str| Source {
        index,
        time,
        statuses: ExecutionStatus::ALL,
        condition: condition.to_owned(),
    };
    match (filter.is_by_last_change, &filter.parent, &filter.state) {
        (false, Some(_), _) => vec![source("executions_by_starter", "started", "true")],
        (true, Some(_), _) => {
            let time = "coalesce(ended, redriven, started)";
            vec![source("executions_by_starter", time, "true")]
        }
        (false, None, None) => vec![source("executions_by_start", "started", "true")],
        (false, None, Some(_)) => {
            let roots = "SELECT workflow || '@' || fingerprint FROM definitions";
            let in_memory = format!("root IN ({roots}) AND due < 0");
            let others = "coalesce(due, 0) >= 0 AND state = :state";
            vec![
                source("executions_by_state", "started", others),
                source("executions_by_due", "started", &in_memory),
            ]
        }
        (true, None, _) => vec![
            source(
                "executions_by_change",
                CHANGED,
                &format!("{CHANGED} IS NOT NULL"),
            ),
            Source {
                statuses: &[ExecutionStatus::Running],
                ..source(
                    "executions_by_start",
                    "started",
                    &format!("{CHANGED} IS NULL"),
                )
            },
        ],
    }
}

impl Conditions {
    /// For an index that begins with the definition and the status, give the `statuses` to look
    /// at. Without them, a row that has those two damaged is still found.
    fn of(filter: &Filter, statuses: Option<&[ExecutionStatus]>) -> Self {
        let mut conditions = Self::default();
        conditions.add("workflow = ?", filter.workflow.clone());
        conditions.add("fingerprint = ?", filter.fingerprint.clone());
        if statuses.is_some() || !conditions.terms.is_empty() {
            let definitions = conditions.clause();
            conditions.terms = vec![format!(
                "definition IN (SELECT key FROM definitions WHERE {definitions})"
            )];
        }
        if let Some(statuses) = statuses.or(filter.status.and(Some(ExecutionStatus::ALL))) {
            let wanted =
                (statuses.iter()).filter(|&&it| filter.status.is_none_or(|wanted| wanted == it));
            let wanted: Vec<_> = wanted.map(|status| format!("'{status}'")).collect();
            conditions
                .terms
                .push(format!("status IN ({})", wanted.join(", ")));
        }
        conditions.add(&format!("{STATE} = ?"), filter.state.clone());
        conditions.add("started >= ?", filter.since);
        conditions.add("started < ?", filter.until);
        conditions.add(
            "started_by = (SELECT key FROM executions WHERE id = ?)",
            filter.parent.clone(),
        );
        conditions.add(
            "+id > ?",
            Some(filter.after.clone()).filter(|it| !it.is_empty()),
        );
        conditions
    }

    fn clause(&self) -> String {
        let terms = self.terms.iter().map(String::as_str).chain(["true"]);
        terms.collect::<Vec<_>>().join(" AND ")
    }

    /// Adds the term if it has a parameter.
    fn add(&mut self, term: &str, parameter: Option<impl Into<Parameter>>) {
        if let Some(parameter) = parameter {
            self.terms.push(term.to_owned());
            self.parameters.push(parameter.into());
        }
    }
}
