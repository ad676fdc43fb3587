//! How each service's jobs are named, described and stopped.

use asl_runtime::{TaskError, Value};

use super::search::{self, Search};
use crate::common::{TaskResult, invalid, items, object, text, with};
use crate::operations::check_placement;

const REASON: &str = "The Task that waited for it was cancelled.";

/// An operation's name and input.
pub type Request = (&'static str, Value);

pub struct Service {
    /// The input of the start, from the Task's.
    pub prepare: fn(&Value) -> TaskResult,
    /// The job's id, from the output of its start.
    pub id: fn(&Value) -> Result<&Value, TaskError>,
    /// From the input of the start, and the job's id.
    pub describe: fn(&Value, &str) -> Request,
    pub stop: fn(&Value, &str) -> Request,
    /// From the output of `describe`.
    pub status: fn(&Value) -> Status,
    /// Whether the Task's result has `SdkHttpMetadata`.
    pub has_metadata: bool,
    /// For a service that has no client token to drop a second start by.
    pub search: Option<&'static Search>,
}

pub enum Status {
    Unknown,
    Running,
    /// With the Task's result.
    Succeeded(Value),
    /// With the job's description.
    Failed(Value),
}

pub static ATHENA: Service = Service {
    prepare: unchanged,
    id: |output| Ok(&output["QueryExecutionId"]),
    describe: |_, id| {
        (
            "GetQueryExecution",
            object([("QueryExecutionId", id.into())]),
        )
    },
    stop: |_, id| {
        (
            "StopQueryExecution",
            object([("QueryExecutionId", id.into())]),
        )
    },
    status: |output| {
        let state = &output["QueryExecution"]["Status"]["State"];
        status(state, &["FAILED", "CANCELLED"], output)
    },
    has_metadata: false,
    search: None,
};

pub static BATCH: Service = Service {
    prepare: unchanged,
    id: |output| Ok(&output["JobId"]),
    describe: |_, id| ("DescribeJobs", object([("Jobs", one(id))])),
    stop: |_, id| {
        let input = object([("JobId", id.into()), ("Reason", REASON.into())]);
        ("TerminateJob", input)
    },
    status: |output| {
        let job = &output["Jobs"][0];
        status(&job["Status"], &["FAILED"], job)
    },
    has_metadata: false,
    search: Some(&search::BATCH),
};

pub static CODEBUILD: Service = Service {
    prepare: unchanged,
    id: |output| Ok(&output["Build"]["Id"]),
    describe: |_, id| ("BatchGetBuilds", object([("Ids", one(id))])),
    stop: |_, id| ("StopBuild", object([("Id", id.into())])),
    status: |output| {
        let build = &output["Builds"][0];
        let result = object([("Build", build.clone())]);
        match build["BuildStatus"].as_str() {
            None => Status::Unknown,
            Some("IN_PROGRESS") => Status::Running,
            Some("SUCCEEDED") => Status::Succeeded(result),
            Some(_) => Status::Failed(result),
        }
    },
    has_metadata: true,
    search: Some(&search::CODEBUILD),
};

pub static ECS: Service = Service {
    prepare: |input| match text(&input["Count"]).trim().parse::<f64>() {
        Ok(2.0..) => Err(invalid("`.sync` waits for one task, so `Count` must be 1.")),
        _ => Ok(with(input, "StartedBy", "AWS Step Functions")),
    },
    id: |output| check_placement(output).map(|()| &output["Tasks"][0]["TaskArn"]),
    describe: |input, id| {
        let input = object([("Cluster", input["Cluster"].clone()), ("Tasks", one(id))]);
        ("DescribeTasks", input)
    },
    stop: |input, id| {
        let cluster = ("Cluster", input["Cluster"].clone());
        let input = object([cluster, ("Task", id.into()), ("Reason", REASON.into())]);
        ("StopTask", input)
    },
    status: |output| {
        let task = &output["Tasks"][0];
        let containers = items(&task["Containers"]);
        let is_success = !containers.is_empty()
            && (containers.iter()).all(|container| container["ExitCode"].as_i64() == Some(0));
        match task["LastStatus"].as_str() {
            None => Status::Unknown,
            Some("STOPPED") if is_success => Status::Succeeded(task.clone()),
            Some("STOPPED") => Status::Failed(task.clone()),
            Some(_) => Status::Running,
        }
    },
    has_metadata: false,
    search: None,
};

pub static GLUE: Service = Service {
    prepare: unchanged,
    id: |output| Ok(&output["JobRunId"]),
    describe: |input, id| {
        let input = object([("JobName", input["JobName"].clone()), ("RunId", id.into())]);
        ("GetJobRun", input)
    },
    stop: |input, id| {
        let input = object([
            ("JobName", input["JobName"].clone()),
            ("JobRunIds", one(id)),
        ]);
        ("BatchStopJobRun", input)
    },
    status: |output| {
        let failures = ["FAILED", "TIMEOUT", "ERROR", "STOPPED", "EXPIRED"];
        status(
            &output["JobRun"]["JobRunState"],
            &failures,
            &output["JobRun"],
        )
    },
    has_metadata: false,
    search: Some(&search::GLUE),
};

#[expect(clippy::unnecessary_wraps, reason = "it is a `prepare`")]
fn unchanged(input: &Value) -> TaskResult {
    Ok(input.clone())
}

fn one(id: &str) -> Value {
    vec![id.into()].into()
}

fn status(state: &Value, failures: &[&str], job: &Value) -> Status {
    match state.as_str() {
        None => Status::Unknown,
        Some("SUCCEEDED") => Status::Succeeded(job.clone()),
        Some(state) if failures.contains(&state) => Status::Failed(job.clone()),
        Some(_) => Status::Running,
    }
}
