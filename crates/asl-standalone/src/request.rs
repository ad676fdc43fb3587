//! What the `asl` command asks of a program. The command has read and checked all of it.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The whole of a program's standard input.
#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The options of each workflow.
    pub setup: Setup,
    /// What to do with them.
    pub job: Job,
}

/// The options of each workflow.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// The region in ARNs.
    pub region: String,
    /// The account in ARNs.
    pub account: String,
    /// Values for placeholders. A workflow takes those that it has.
    pub settings: BTreeMap<String, String>,
    /// The URL prefix of each connection of `http:invoke`.
    pub connections: Vec<(String, String)>,
    /// The folder that stands for each bucket.
    pub buckets: Vec<(String, PathBuf)>,
}

/// One of the commands that compile.
#[derive(Serialize, Deserialize)]
pub enum Job {
    /// `asl run`.
    Run(Run),
    /// `asl serve`.
    Serve(Serve),
}

/// One embedded execution of the program's only workflow.
#[derive(Serialize, Deserialize)]
pub struct Run {
    /// As JSON text.
    pub input: String,
    /// The execution's name.
    pub name: Option<String>,
    /// What stands in for Tasks.
    pub mocks: Option<Mocks>,
    /// Whether the clock jumps to the next timer whenever nothing is ready.
    pub skips_waits: bool,
    /// Where to write the events.
    pub history: Option<PathBuf>,
}

/// A `MockConfigFile` of Step Functions Local, and the part of it that applies.
#[derive(Serialize, Deserialize)]
pub struct Mocks {
    /// The file's text.
    pub text: String,
    /// At most one for each workflow.
    pub cases: Vec<MockCase>,
}

/// The test case for one workflow.
#[derive(Serialize, Deserialize)]
pub struct MockCase {
    /// The workflow's name.
    pub workflow: String,
    /// A key under the file's `StateMachines`.
    pub machine: String,
    /// A key under that machine's `TestCases`.
    pub case: String,
}

/// A server for the program's workflows.
#[derive(Serialize, Deserialize)]
pub struct Serve {
    /// The SQLite file.
    pub store: PathBuf,
    /// One for each of the program's workflows, in their order.
    pub roles: Vec<Role>,
    /// Who gets in.
    pub access: Access,
}

/// How a server runs a workflow.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Role {
    /// In the store. Of those with one name, new executions get the last.
    Stored,
    /// Embedded.
    Express,
}

/// Where a server listens, and who gets in.
#[derive(Serialize, Deserialize)]
pub struct Access {
    /// With the port 0, the system chooses one.
    pub address: SocketAddr,
    /// Ids and secrets, for the API.
    pub keys: Vec<(String, String)>,
    /// Users and passwords, for the viewer.
    pub logins: Vec<(String, String)>,
    /// The names that requests may have in `Host`.
    pub hosts: Vec<String>,
    /// Whether requests that would change something are refused.
    pub is_read_only: bool,
}
