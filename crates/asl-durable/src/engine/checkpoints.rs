//! How far the branches and iterations of the current top-level state have come, for a redrive.

use std::collections::BTreeMap;

use asl_runtime::__private::engine::{Checkpoint, Checkpoints, Position};
use asl_runtime::Value;
use asl_runtime::value::Object;

use super::{Begin, Record, Stored};

/// Keys begin with the position of a Parallel or Map, without attempts. A branch's index follows,
/// as in `4.0`, or for the run of a distributed Map `4.run`.
#[derive(Default)]
pub(super) struct BranchCheckpoints {
    branches: BTreeMap<String, Checkpoint>,
    map_runs: BTreeMap<String, MapRun>,
}

pub(super) struct MapRun {
    pub uuid: String,
    pub redrive_count: u32,
}

impl BranchCheckpoints {
    /// What a run begins with, if it can be redriven.
    pub fn of(record: &Record) -> Option<Self> {
        if !record.policy.keeps_history || record.policy.groups.is_some() {
            return None;
        }
        Some(match &record.begin {
            Begin::Redrive(_, kept) => Self {
                branches: members_of_type(kept),
                map_runs: members_of_type(kept),
            },
            _ => Self::default(),
        })
    }

    pub fn to_value(&self) -> Value {
        let branches = self.branches.iter().map(|(key, it)| (key, it.to_value()));
        let map_runs = self.map_runs.iter().map(|(key, it)| (key, it.to_value()));
        branches.chain(map_runs).collect()
    }

    /// Forgets what is nested in a state or in a branch.
    pub fn forget_within(&mut self, path: &str) {
        // `/` is the character after `.`.
        let nested = format!("{path}.")..format!("{path}/");
        self.map_runs
            .extract_if(&nested.start..&nested.end, |_, _| true)
            .for_each(drop);
        self.branches.extract_if(nested, |_, _| true).for_each(drop);
    }
}

impl Checkpoints for BranchCheckpoints {
    fn get(&self, position: &Position) -> Option<Checkpoint> {
        self.branches.get(&branch(position)).cloned()
    }

    fn set(&mut self, position: &Position, checkpoint: Option<Checkpoint>) {
        let branch = branch(position);
        if !matches!(checkpoint, Some(Checkpoint::At(_))) {
            self.forget_within(&branch);
        }
        match checkpoint {
            Some(checkpoint) => self.branches.insert(branch, checkpoint),
            None => self.branches.remove(&branch),
        };
    }

    fn start_map_run(&mut self, position: &Position, new_uuid: String) -> (String, u32) {
        // A retry forgets its state's run, so one that is known comes from before a redrive.
        let run = (self.map_runs.entry(position.visit() + ".run"))
            .and_modify(|run| run.redrive_count += 1)
            .or_insert(MapRun {
                uuid: new_uuid,
                redrive_count: 0,
            });
        (run.uuid.clone(), run.redrive_count)
    }
}

fn members_of_type<T: Stored>(object: &Value) -> BTreeMap<String, T> {
    let members = object.as_object().into_iter().flat_map(Object::iter);
    members
        .filter_map(|(key, value)| Some((key.to_owned(), T::from_value(value)?)))
        .collect()
}

fn branch(position: &Position) -> String {
    let mut path = position.visit();
    path.truncate(path.rfind('.').unwrap_or(0));
    path
}
