//! Choosing a test case from a `MockConfigFile` of Step Functions Local.

use std::path::Path;

use asl_codegen::__private::Kind;
use asl_runtime::testing::MockConfig;
use asl_standalone::{MockCase, Mocks};

use crate::catalog::Workflow;
use crate::failure::Failure;
use crate::input;

/// One test case of the file. It applies to the workflow that is run, and a test case of the same name
/// applies to each child for which the file has one.
pub struct TestCase {
    text: String,
    config: MockConfig,
    root: MockCase,
}

impl TestCase {
    /// `wanted` is `CASE` or `MACHINE/CASE`, and may be left out where there is no choice.
    pub fn read(path: &Path, wanted: Option<&str>, workflow: &str) -> Result<Self, Failure> {
        let in_file = |error: String| Failure::Misuse(format!("`{}`: {error}", path.display()));
        let text = input::text(path)?;
        let config = (text.parse::<MockConfig>()).map_err(|error| in_file(error.to_string()))?;
        let (machine, case) = choose(&config, wanted, workflow).map_err(in_file)?;
        let root = MockCase {
            workflow: workflow.to_owned(),
            machine: machine.to_owned(),
            case: case.to_owned(),
        };
        Ok(Self { text, config, root })
    }

    /// The Tasks of `workflow` that have a mock.
    pub fn states(&self, workflow: &Workflow) -> Result<Vec<&str>, Failure> {
        let machine = self.machine_for(&workflow.name);
        let mocked = cases(&self.config).find(|it| (it.0, it.1) == (machine, &*self.root.case));
        let mocked = mocked.map(|(.., states)| states).unwrap_or_default();
        let states = workflow.machine.states.iter();
        let tasks = states.filter(|it| matches!(it.kind, Kind::Task(_)));
        let tasks: Vec<_> = tasks.map(|it| &*it.name).collect();
        match mocked.iter().find(|state| !tasks.contains(state)) {
            None => Ok(mocked),
            Some(unknown) => Err(Failure::Misuse(format!(
                "the test case `{machine}/{}` mocks `{unknown}`, which is no Task of `{}`; its Tasks are {}",
                self.root.case,
                workflow.name,
                list(tasks)
            ))),
        }
    }

    pub fn into_mocks<'a>(self, workflows: impl Iterator<Item = &'a str>) -> Mocks {
        let cases = workflows.filter_map(|workflow| {
            let (machine, case) = (self.machine_for(workflow), &*self.root.case);
            let exists = cases(&self.config).any(|it| (it.0, it.1) == (machine, case));
            exists.then(|| MockCase {
                workflow: workflow.to_owned(),
                machine: machine.to_owned(),
                case: case.to_owned(),
            })
        });
        Mocks {
            cases: cases.collect(),
            text: self.text,
        }
    }

    fn machine_for<'a>(&'a self, workflow: &'a str) -> &'a str {
        if workflow == self.root.workflow {
            &self.root.machine
        } else {
            workflow
        }
    }
}

/// Each machine's each test case, with the states that it mocks.
fn cases(config: &MockConfig) -> impl Iterator<Item = (&str, &str, Vec<&str>)> {
    config.__machines().iter().flat_map(|(machine, cases)| {
        cases.iter().map(move |(case, mocks)| {
            let states = mocks.iter().map(|(state, _)| &**state);
            (&**machine, &**case, states.collect())
        })
    })
}

/// The file's names for machines need not be the stems of their files, but one that is comes first.
fn choose<'a>(
    config: &'a MockConfig,
    wanted: Option<&str>,
    workflow: &str,
) -> Result<(&'a str, &'a str), String> {
    let all: Vec<_> = cases(config).map(|it| (it.0, it.1)).collect();
    let full_name = |&(machine, case): &(&str, &str)| format!("{machine}/{case}");
    let has_own = all.iter().any(|&(machine, _)| machine == workflow);
    let fits = |it: &&(&str, &str)| {
        wanted.is_some_and(|wanted| wanted == full_name(it))
            || (wanted.is_none_or(|wanted| wanted == it.1) && (!has_own || it.0 == workflow))
    };
    let fitting: Vec<_> = all.iter().filter(fits).copied().collect();
    match (&fitting[..], wanted) {
        ([only], _) => Ok(*only),
        ([], None) => Err("it has no test case".to_owned()),
        ([], Some(wanted)) => Err(format!(
            "it has no test case `{wanted}` for `{workflow}`; it has {}",
            list(all.iter().map(full_name))
        )),
        _ => Err(format!(
            "choose a test case with `--case`: {}",
            list(fitting.iter().map(full_name))
        )),
    }
}

fn list(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let names: Vec<_> = (names.into_iter().map(|it| format!("`{}`", it.as_ref()))).collect();
    if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    }
}
