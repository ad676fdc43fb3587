//! How many of a Map's items may fail.

use std::collections::BTreeMap;

use crate::definition::{Cx, Map};
use crate::eval::IntegerField;
use crate::failure::{Failure, clip};
use crate::{TaskError, Value};

/// How many failed iterations the Map's error tells of, and how much of each name and cause. They
/// keep its cause within the 32,768 characters that AWS and SWF allow.
const KEPT_FAILURES: usize = 10;
const QUOTED_CHARS: usize = 1024;

/// The errors of a Map's iterations.
pub(super) struct Failures {
    /// Those with the lowest indexes.
    first: BTreeMap<usize, Failure>,
    last: Failure,
}

/// As on AWS, a threshold of 0 counts as unset, and passing either fails the Map.
#[derive(Default)]
pub(super) struct Tolerance {
    pub count: usize,
    pub percentage: f64,
    pub succeeded: usize,
    pub failed: usize,
}

impl Tolerance {
    pub fn new(cx: &Cx<'_>, map: &Map, input: &Value) -> Result<Self, Failure> {
        Ok(Self {
            count: cx
                .count(&map.tolerated_count, &IntegerField::TOLERATED, input)?
                .unwrap_or(0),
            percentage: map
                .tolerated_percentage
                .as_ref()
                .map_or(Ok(0.0), |field| cx.percentage(field, input))?,
            ..Self::default()
        })
    }

    pub fn is_set(&self) -> bool {
        self.count > 0 || self.percentage > 0.0
    }

    /// A percentage cannot be judged until the `total` is known.
    #[expect(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
    pub fn is_exceeded(&self, total: Option<usize>) -> bool {
        let over_count = self.failed > self.count && (self.count > 0 || !self.is_set());
        let over_share = |total| {
            self.percentage > 0.0 && self.failed as f64 * 100.0 > self.percentage * total as f64
        };
        over_count || total.is_some_and(over_share)
    }

    /// The Map's error. Format 1 told only of the last failure.
    pub fn failure(&self, failures: &Failures, format_1: bool) -> Failure {
        let detail = if format_1 {
            format!(", the last with {}", TaskError(failures.last.clone()))
        } else {
            let first = failures.first.iter().map(|(&index, failure)| {
                let quote = |text: Option<&str>| text.map(|it| clip(it, QUOTED_CHARS)).into();
                Value::from_iter([
                    ("Index", index.into()),
                    ("Error", quote(failure.name())),
                    ("Cause", quote(failure.cause())),
                ])
            });
            format!(", the first of them {}", first.collect::<Value>())
        };
        let cause = format_args!(
            "The tolerated failure threshold was exceeded: {} items failed{detail}",
            self.failed
        );
        Failure::named("States.ExceedToleratedFailureThreshold", cause)
    }
}

impl Failures {
    pub fn add(all: &mut Option<Box<Self>>, index: usize, failure: &Failure) {
        let this = all.get_or_insert_with(|| {
            Box::new(Self {
                first: BTreeMap::new(),
                last: failure.clone(),
            })
        });
        this.last.clone_from(failure);
        this.first.insert(index, failure.clone());
        if this.first.len() > KEPT_FAILURES {
            this.first.pop_last();
        }
    }
}
