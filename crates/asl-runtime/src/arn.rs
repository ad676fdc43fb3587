//! Execution and machine ids, which are shaped like ARNs since definitions split them on `:`.

pub(crate) const REGION: &str = "us-east-1";
pub(crate) const ROLE: &str = "arn:aws:iam::000000000000:role/asl";
const PREFIX: &str = "arn:aws:states:us-east-1:000000000000";

pub fn execution_id(machine: &str, execution: &str) -> String {
    format!("{PREFIX}:execution:{machine}:{execution}")
}

pub(crate) fn machine_id(machine: &str) -> String {
    format!("{PREFIX}:stateMachine:{machine}")
}

pub(crate) fn map_run_id(machine: &str, run: &str) -> String {
    format!("{PREFIX}:mapRun:{machine}:{run}")
}
