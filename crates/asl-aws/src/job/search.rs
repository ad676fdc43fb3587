//! Finds the job that an attempt started before its process died.
//!
//! Batch and Glue have no client token, and that of `CodeBuild` lasts five minutes. So a durable
//! attempt marks its job with its id, and looks for that mark if it is run again.

use asl_runtime::{TaskError, Value};

use super::Job;
use super::services::Request;
use crate::common::{items, object, with, with_default};

/// Allows for the difference between our clock and the service's, which a signature limits to this.
const CLOCK_SKEW_MILLIS: i64 = 15 * 60 * 1000;

const BATCH_PARAMETER: &str = "aslAttempt";
const CODEBUILD_VARIABLE: &str = "ASL_ATTEMPT";
const GLUE_ARGUMENT: &str = "--asl-attempt";

pub struct Search {
    /// Adds an attempt's id to the input of the start.
    pub mark: fn(&Value, &str) -> Value,
    /// Lists the jobs like the one that this input starts, the newest first.
    list: fn(&Value) -> Request,
    /// Describes those on a page of the list, unless the page does.
    describe: Option<fn(&Value) -> Option<Request>>,
    /// The members that hold the descriptions, and each one's id and time of creation.
    members: [&'static str; 3],
    /// The attempt's id in a job's description.
    read_mark: fn(&Value) -> Option<&Value>,
}

pub static BATCH: Search = Search {
    mark: |input, id| with_entry(input, "Parameters", BATCH_PARAMETER, id),
    list: |input| {
        let names = vec![input["JobName"].clone()];
        let filter = object([("Name", "JOB_NAME".into()), ("Values", names.into())]);
        let queue = ("JobQueue", input["JobQueue"].clone());
        let filters = ("Filters", vec![filter].into());
        // As many as one call can describe.
        (
            "ListJobs",
            object([queue, filters, ("MaxResults", 100.into())]),
        )
    },
    describe: Some(|page| {
        let jobs = items(&page["JobSummaryList"]);
        let ids = jobs.iter().map(|job| job["JobId"].clone()).collect();
        (!jobs.is_empty()).then(|| ("DescribeJobs", object([("Jobs", ids)])))
    }),
    members: ["Jobs", "JobId", "CreatedAt"],
    read_mark: |job| job["Parameters"].get(BATCH_PARAMETER),
};

pub static CODEBUILD: Search = Search {
    mark: |input, id| {
        const KEY: &str = "EnvironmentVariablesOverride";
        let input = with_default(input, "IdempotencyToken", id);
        if !input[KEY].is_null() && input[KEY].as_array().is_none() {
            return input;
        }
        let variable = object([("Name", CODEBUILD_VARIABLE.into()), ("Value", id.into())]);
        with(&input, KEY, [items(&input[KEY]), &[variable]].concat())
    },
    list: |input| {
        let input = object([("ProjectName", input["ProjectName"].clone())]);
        ("ListBuildsForProject", input)
    },
    describe: Some(|page| {
        let ids = &page["Ids"];
        (!items(ids).is_empty()).then(|| ("BatchGetBuilds", object([("Ids", ids.clone())])))
    }),
    members: ["Builds", "Id", "StartTime"],
    read_mark: |build| {
        let mut variables = items(&build["Environment"]["EnvironmentVariables"]).iter();
        variables
            .rfind(|it| it["Name"] == CODEBUILD_VARIABLE)?
            .get("Value")
    },
};

pub static GLUE: Search = Search {
    mark: |input, id| with_entry(input, "Arguments", GLUE_ARGUMENT, id),
    list: |input| {
        (
            "GetJobRuns",
            object([("JobName", input["JobName"].clone())]),
        )
    },
    describe: None,
    members: ["JobRuns", "Id", "StartedOn"],
    read_mark: |run| run["Arguments"].get(GLUE_ARGUMENT),
};

/// Adds an entry to the map under `key`. What is no map is left for the codec to report.
fn with_entry(input: &Value, key: &str, name: &str, value: &str) -> Value {
    if !input[key].is_null() && input[key].as_object().is_none() {
        return input.clone();
    }
    with(input, key, with(&input[key], name, value))
}

impl Search {
    /// The id of the attempt's job, if it has one. The search goes back no further than
    /// `scheduled`, so its cost does not grow with the service's history.
    pub(super) async fn find(
        &self,
        job: &Job,
        attempt: &str,
        scheduled: Option<i64>,
    ) -> Result<Option<String>, TaskError> {
        let [jobs, id, created] = self.members;
        let earliest = scheduled.map_or(i64::MIN, |time| time.saturating_sub(CLOCK_SKEW_MILLIS));
        let (operation, mut input) = (self.list)(&job.input);
        loop {
            let page = job.call(operation, &input).await?.output()?;
            let described = match self.describe.and_then(|describe| describe(&page)) {
                Some((operation, input)) => job.call(operation, &input).await?.output()?,
                None => page.clone(),
            };
            let jobs = items(&described[jobs]);
            // The oldest, since Glue's own retries of a run have its arguments.
            let mut marked = jobs.iter().rev();
            let own = marked.find(|it| (self.read_mark)(it).is_some_and(|mark| *mark == attempt));
            if let Some(own) = own {
                return Ok(own[id].as_str().map(str::to_owned));
            }
            let is_old = |job: &Value| job[created].as_i64().is_some_and(|time| time < earliest);
            match page["NextToken"].as_str() {
                Some(token) if !token.is_empty() && !jobs.iter().any(is_old) => {
                    input = with(&input, "NextToken", token);
                }
                _ => return Ok(None),
            }
        }
    }
}
