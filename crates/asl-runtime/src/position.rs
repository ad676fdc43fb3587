//! Where in an execution something happens, whatever the order in which its branches ran.

use std::fmt::{self, Display, Write};
use std::str::FromStr;
use std::sync::Arc;

/// Written as `step.branch.step`, with `r` and the attempt after a step that is being retried:
/// `4r1.0.2` is the second state of the first branch of the fourth state's first retry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub(crate) parent: Option<Arc<Position>>,
    pub(crate) branch: usize,
    /// How many states the machine, branch or iteration has entered.
    pub(crate) step: u64,
    /// From 0.
    pub(crate) attempt: u32,
}

impl Position {
    /// That of an attempt of the `step`th top-level state to be entered.
    pub fn top_level(step: u64, attempt: u32) -> Self {
        Self {
            step,
            attempt,
            ..Self::default()
        }
    }

    /// The text of this position without its attempts.
    pub fn visit(&self) -> String {
        let mut text = self.parent.as_ref().map_or_else(String::new, |parent| {
            format!("{}.{}.", parent.visit(), self.branch)
        });
        _ = write!(text, "{}", self.step);
        text
    }
}

impl Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(parent) = &self.parent {
            write!(formatter, "{parent}.{}.", self.branch)?;
        }
        write!(formatter, "{}", self.step)?;
        if self.attempt > 0 {
            write!(formatter, "r{}", self.attempt)
        } else {
            Ok(())
        }
    }
}

impl FromStr for Position {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut parent, mut branch) = (None, 0);
        let mut parts = text.split('.');
        loop {
            let visit = parts.next().unwrap_or_default();
            let (step, attempt) = visit.split_once('r').unwrap_or((visit, "0"));
            let position = Self {
                parent,
                branch,
                step: step.parse()?,
                attempt: attempt.parse()?,
            };
            let Some(next) = parts.next() else {
                return Ok(position);
            };
            (parent, branch) = (Some(Arc::new(position)), next.parse()?);
        }
    }
}
