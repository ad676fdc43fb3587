//! How far the branches and iterations of the current top-level state have come, for a redrive.

use std::collections::BTreeMap;

use asl_runtime::__private::engine::{Checkpoint, Checkpoints, Position};
use asl_runtime::Value;
use asl_runtime::value::Object;

use super::{Begin, Record, Stored};

/// By the position of the Parallel or Map, without attempts, and the branch's index: `4.0`.
#[derive(Default)]
pub(super) struct BranchCheckpoints(BTreeMap<String, Checkpoint>);

impl BranchCheckpoints {
    /// What a run begins with, if it can be redriven.
    pub fn of(record: &Record) -> Option<Self> {
        if !record.policy.keeps_history || record.policy.groups.is_some() {
            return None;
        }
        let Begin::Redrive(_, kept) = &record.begin else {
            return Some(Self::default());
        };
        let kept = kept.as_object().into_iter().flat_map(Object::iter);
        Some(Self(
            kept.filter_map(|(key, value)| Some((key.to_owned(), Stored::from_value(value)?)))
                .collect(),
        ))
    }

    pub fn to_value(&self) -> Value {
        self.0
            .iter()
            .map(|(key, checkpoint)| (key, checkpoint.to_value()))
            .collect()
    }

    /// Forgets the branches nested in a state or in a branch.
    pub fn forget_within(&mut self, path: &str) {
        // `/` is the character after `.`.
        let nested = format!("{path}.")..format!("{path}/");
        self.0.extract_if(nested, |_, _| true).for_each(drop);
    }
}

impl Checkpoints for BranchCheckpoints {
    fn get(&self, position: &Position) -> Option<Checkpoint> {
        self.0.get(&branch(position)).cloned()
    }

    fn set(&mut self, position: &Position, checkpoint: Option<Checkpoint>) {
        let branch = branch(position);
        if !matches!(checkpoint, Some(Checkpoint::At(_))) {
            self.forget_within(&branch);
        }
        match checkpoint {
            Some(checkpoint) => self.0.insert(branch, checkpoint),
            None => self.0.remove(&branch),
        };
    }
}

fn branch(position: &Position) -> String {
    let mut path = position.visit();
    path.truncate(path.rfind('.').unwrap_or(0));
    path
}
