//! Stands in for the five services whose jobs `.sync` waits for, and has a workflow that uses them.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use asl_runtime::{Value, asl};
use serde_json::{Value as Json, json};

use crate::server::{Reply, Request, Server, until};

pub const SERVICES: [&str; 5] = ["athena", "batch", "codebuild", "ecs", "glue"];

// The Parallel's retry starts a job again at the same place in a new run of its branch.
asl! {
    #[asl(dialect = "aws", aws)]
    pub mod job = { "StartAt": "Around", "States": { "Around": {
        "Type": "Parallel", "End": true, "OutputPath": "$[0]",
        "Retry": [{ "ErrorEquals": ["States.TaskFailed"], "MaxAttempts": 1 }],
        "Branches": [{ "StartAt": "Choose", "States": {
            "Choose": { "Type": "Choice", "Choices": [
                { "Variable": "$.service", "StringEquals": "athena", "Next": "Athena" },
                { "Variable": "$.service", "StringEquals": "batch", "Next": "Batch" },
                { "Variable": "$.service", "StringEquals": "codebuild", "Next": "CodeBuild" },
                { "Variable": "$.service", "StringEquals": "ecs", "Next": "Ecs" }
            ], "Default": "Glue" },
            "Athena": {
                "Type": "Task", "Resource": "arn:aws:states:::athena:startQueryExecution.sync",
                "Parameters": { "QueryString": "select 1" },
                "Retry": [{ "ErrorEquals": ["States.TaskFailed"], "MaxAttempts": 1 }],
                "TimeoutSecondsPath": "$.timeout", "End": true
            },
            "Batch": {
                "Type": "Task", "Resource": "arn:aws:states:::batch:submitJob.sync",
                "Parameters": { "JobName": "n", "JobQueue": "q", "JobDefinition": "d" },
                "Retry": [{ "ErrorEquals": ["States.TaskFailed"], "MaxAttempts": 1 }],
                "TimeoutSecondsPath": "$.timeout", "End": true
            },
            "CodeBuild": {
                "Type": "Task", "Resource": "arn:aws:states:::codebuild:startBuild.sync",
                "Parameters": { "ProjectName": "n" },
                "Retry": [{ "ErrorEquals": ["States.TaskFailed"], "MaxAttempts": 1 }],
                "TimeoutSecondsPath": "$.timeout", "End": true
            },
            "Ecs": {
                "Type": "Task", "Resource": "arn:aws:states:::ecs:runTask.sync",
                "Parameters": { "Cluster": "c", "TaskDefinition": "d" },
                "Retry": [{ "ErrorEquals": ["States.TaskFailed"], "MaxAttempts": 1 }],
                "TimeoutSecondsPath": "$.timeout", "End": true
            },
            "Glue": {
                "Type": "Task", "Resource": "arn:aws:states:::glue:startJobRun.sync",
                "Parameters": { "JobName": "n", "Arguments": { "--own": "1" } },
                "Retry": [{ "ErrorEquals": ["States.TaskFailed"], "MaxAttempts": 1 }],
                "TimeoutSecondsPath": "$.timeout", "End": true
            }
        } }]
    } } };
}

pub fn input(service: &str) -> Value {
    json!({"service": service, "timeout": 3600}).into()
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Running,
    Succeeded,
    Failed,
    Stopped,
}

pub struct Job {
    /// The request that started it.
    pub start: Json,
    pub phase: Phase,
    /// In seconds since the Unix epoch.
    pub created: u64,
}

#[derive(Default)]
pub struct State {
    /// A job's id is its index.
    pub jobs: Vec<Job>,
    /// What a job starts as.
    pub first_phase: Phase,
    /// Whether a start gets no reply yet, though its job exists.
    pub holds_starts: bool,
    /// What the next looks at a job get in place of its description, the last first.
    pub faults: Vec<Reply>,
    pub polls: usize,
    pub pages: usize,
}

pub struct JobService {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl JobService {
    pub async fn start(first_phase: Phase) -> Self {
        let state = Arc::<Mutex<State>>::default();
        state.lock().unwrap().first_phase = first_phase;
        let shared = state.clone();
        let server = Server::start(move |request| {
            let (reply, is_start) = shared.lock().unwrap().answer(request);
            let shared = shared.clone();
            reply.held_while(move || is_start && shared.lock().unwrap().holds_starts)
        });
        Self {
            server: server.await,
            state,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn phases(&self) -> Vec<Phase> {
        self.state().jobs.iter().map(|job| job.phase).collect()
    }

    /// Waits until a client has looked at a job twice more.
    pub async fn polled(&self) {
        let polls = self.state().polls;
        until("the job is polled", || self.state().polls > polls + 1).await;
    }
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

impl State {
    /// Also gives whether the request was a start.
    fn answer(&mut self, request: &Request) -> (Reply, bool) {
        let (body, path) = (
            request.json(),
            request.target.split('/').collect::<Vec<_>>(),
        );
        let target = request.header("x-amz-target").rsplit('.').next().unwrap();
        let (operation, athena_id) = match path[1..] {
            ["query-executions"] => ("StartQueryExecution", Json::Null),
            ["query-executions", id] => ("GetQueryExecution", json!(id)),
            ["query-executions", id, "stop"] => ("StopQueryExecution", json!(id)),
            ["v1", operation] => (operation, Json::Null),
            _ => (target, Json::Null),
        };
        let reply = match operation {
            "StartQueryExecution" | "submitjob" | "StartBuild" | "RunTask" | "StartJobRun" => {
                let id = self.add(body).to_string();
                let reply = json!({
                    "QueryExecutionId": id, "jobId": id, "build": {"id": id},
                    "tasks": [{"taskArn": id}], "JobRunId": id,
                });
                return (Reply::json(&reply), true);
            }
            "GetQueryExecution" => self.describe("QueryExecution", &athena_id),
            "describejobs" => self.describe("jobs", &body["jobs"]),
            "BatchGetBuilds" => self.describe("builds", &body["ids"]),
            "DescribeTasks" if body["cluster"] == "c" => self.describe("tasks", &body["tasks"]),
            "GetJobRun" if body["JobName"] == "n" => self.describe("JobRun", &body["RunId"]),
            "StopQueryExecution" => self.stop(&athena_id),
            "terminatejob" => self.stop(&body["jobId"]),
            "StopBuild" => self.stop(&body["id"]),
            "StopTask" if body["cluster"] == "c" => self.stop(&body["task"]),
            "BatchStopJobRun" if body["JobName"] == "n" => self.stop(&body["JobRunIds"][0]),
            "listjobs" | "ListBuildsForProject" | "GetJobRuns" => self.list(&body),
            _ => Reply::error(400, "UnknownOperation"),
        };
        (reply, false)
    }

    /// Only Athena and ECS drop a repeated start. The token of `CodeBuild` is taken to have expired.
    fn add(&mut self, start: Json) -> usize {
        let token = |it: &Json| (it.get("ClientRequestToken").or(it.get("clientToken"))).cloned();
        let is_same = |job: &Job| token(&start).is_some() && token(&job.start) == token(&start);
        self.jobs.iter().position(is_same).unwrap_or_else(|| {
            self.jobs.push(Job {
                start,
                phase: self.first_phase,
                created: now(),
            });
            self.jobs.len() - 1
        })
    }

    fn describe(&mut self, key: &str, ids: &Json) -> Reply {
        self.polls += 1;
        let described = match ids.as_array() {
            Some(ids) => ids.iter().map(|id| self.description(index(id))).collect(),
            None => self.description(index(ids)),
        };
        (self.faults.pop()).unwrap_or_else(|| Reply::json(&json!({key: described})))
    }

    fn stop(&mut self, id: &Json) -> Reply {
        self.jobs[index(id)].phase = Phase::Stopped;
        Reply::json(&json!({}))
    }

    /// Two jobs to a page, the newest first.
    fn list(&mut self, body: &Json) -> Reply {
        self.pages += 1;
        let token = body.get("nextToken").or(body.get("NextToken"));
        let end = token.map_or(self.jobs.len(), index);
        let page = (end.saturating_sub(2)..end).rev();
        let next = (end > 2).then(|| (end - 2).to_string());
        let ids: Vec<_> = page.clone().map(|id| id.to_string()).collect();
        let jobs: Vec<_> = page.map(|id| self.description(id)).collect();
        Reply::json(&json!({
            "jobSummaryList": jobs, "ids": ids, "JobRuns": jobs, "nextToken": next, "NextToken": next,
        }))
    }

    /// With the members of all five, each of which reads only its own.
    fn description(&self, id: usize) -> Json {
        let Job {
            start,
            phase,
            created,
        } = &self.jobs[id];
        let (state, build, task, code) = match phase {
            Phase::Running => ("RUNNING", "IN_PROGRESS", "RUNNING", None),
            Phase::Succeeded => ("SUCCEEDED", "SUCCEEDED", "STOPPED", Some(0)),
            Phase::Failed | Phase::Stopped => ("FAILED", "FAULT", "STOPPED", Some(1)),
        };
        let id = id.to_string();
        json!({
            "QueryExecutionId": id, "Status": {"State": state},
            "jobId": id, "status": state, "createdAt": created * 1000, "parameters": start["parameters"],
            "id": id, "buildStatus": build, "startTime": created,
            "environment": {"environmentVariables": start["environmentVariablesOverride"]},
            "taskArn": id, "lastStatus": task, "startedBy": start["startedBy"],
            "containers": [{"exitCode": 0}, {"exitCode": code}],
            "Id": id, "JobRunState": state, "StartedOn": created, "Arguments": start["Arguments"],
        })
    }
}

fn index(id: &Json) -> usize {
    id.as_str().unwrap().parse().unwrap()
}
