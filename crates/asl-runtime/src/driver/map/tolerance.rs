//! How many of a Map's items may fail.

use crate::Value;
use crate::definition::{Cx, Map};
use crate::eval::IntegerField;
use crate::failure::Failure;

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

    pub fn failure(&self, last: &Failure) -> Failure {
        let error = crate::TaskError(last.clone());
        let cause = format_args!(
            "The tolerated failure threshold was exceeded: {} items failed, the last with {error}",
            self.failed
        );
        Failure::named("States.ExceedToleratedFailureThreshold", cause)
    }
}
