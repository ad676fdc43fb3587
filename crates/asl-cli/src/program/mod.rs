//! From workflows to the crate that runs them: what serves each Task, and the Rust.

mod child;
mod needs;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write as _;
use std::rc::Rc;

use asl_codegen::__private::{
    CalleeId, Envelope, Kind, Machine, Model, Options, Target, Task, declared_in, emit, format_rust,
};
use asl_runtime::__private::engine::Location;
use asl_standalone::Setup;

use crate::args::Services;
use crate::cache::Package;
use crate::catalog::{Catalog, Workflow};
use crate::failure::Failure;
use crate::mocks::TestCase;

pub struct Program<'a> {
    catalog: &'a mut Catalog,
    services: &'a Services,
    mocks: Option<&'a TestCase>,
    /// The Rust of each module. Modules that would be equal are one.
    modules: String,
    numbers: HashMap<ModuleKey, usize>,
    /// The modules that the program runs or serves. The others are only their children.
    roots: Vec<usize>,
    settings: BTreeMap<String, String>,
    unserved: BTreeSet<String>,
    /// Whether a Task is a built-in integration.
    calls_services: bool,
}

/// A workflow's name and fingerprint, and the lines that bind its Tasks.
type ModuleKey = (String, String, String);

/// A workflow that the program runs or serves, with all that it can start.
#[derive(Default)]
pub struct Family {
    /// Whether workers can poll for its activities.
    pub has_workers: bool,
    /// Earlier versions of children, to bind in place of those in the catalog.
    pub earlier_children: Vec<Rc<Workflow>>,
}

/// The progress of adding a family.
struct Walk {
    family: Family,
    /// The module of each workflow that has been reached. It has none while its children are added.
    reached: BTreeMap<String, Option<usize>>,
}

enum Binding {
    Child(usize),
    Itself,
    /// One that takes no line: a service, a bucket, or the workers that poll for an activity.
    Other,
    /// With the reason.
    Nothing(String),
}

impl<'a> Program<'a> {
    pub fn new(
        catalog: &'a mut Catalog,
        services: &'a Services,
        mocks: Option<&'a TestCase>,
    ) -> Self {
        Self {
            catalog,
            services,
            mocks,
            modules: String::new(),
            numbers: HashMap::new(),
            roots: Vec::new(),
            settings: BTreeMap::from([
                ("AWS::Region".to_owned(), services.region.clone()),
                ("AWS::AccountId".to_owned(), services.account.clone()),
            ]),
            unserved: BTreeSet::new(),
            calls_services: false,
        }
    }

    /// Gives the names of the workflow and of all that it can start.
    pub fn add(&mut self, workflow: &Workflow, family: Family) -> Result<Vec<String>, Failure> {
        let reached = BTreeMap::new();
        let mut walk = Walk { family, reached };
        let number = self.module(workflow, &mut walk)?;
        self.roots.push(number);
        Ok(walk.reached.into_keys().collect())
    }

    /// A line for each state that would fail for lack of something to serve it.
    pub fn unserved(&self) -> Option<String> {
        let lines: Vec<_> = self.unserved.iter().map(|it| format!("  {it}")).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// `features` are those of `asl-standalone`.
    pub fn finish(self, mut features: Vec<&'static str>, is_optimized: bool) -> (Package, Setup) {
        let mut main = "#![allow(warnings)]\ninclude!(\"workflows.rs\");\n\n\
             fn main() -> std::process::ExitCode {\n    asl_standalone::main(&[\n"
            .to_owned();
        for root in &self.roots {
            let _ = writeln!(
                main,
                "        asl_standalone::Compiled::of::<workflow_{root}::Machine>(),"
            );
        }
        main += "    ])\n}\n";
        // These take long to build, so a program has them only if its generated code asks for them.
        let requires = |feature| self.modules.contains(&format!("__require_{feature}!"));
        features.extend(requires("object_store").then_some("object-store"));
        let runtime = requires("parquet")
            .then_some("parquet")
            .into_iter()
            .collect();
        let mut dependencies = vec![("asl-runtime", runtime)];
        if self.calls_services {
            features.push("aws");
            dependencies.push(("asl-aws", Vec::new()));
        }
        dependencies.push(("asl-standalone", features));
        let package = Package {
            main,
            workflows: self.modules,
            dependencies,
            is_optimized,
        };
        let setup = Setup {
            region: self.services.region.clone(),
            account: self.services.account.clone(),
            settings: self.settings,
            connections: self.services.connection.clone(),
            buckets: self.services.bucket.clone(),
        };
        (package, setup)
    }

    fn module(&mut self, workflow: &Workflow, walk: &mut Walk) -> Result<usize, Failure> {
        walk.reached.insert(workflow.name.clone(), None);
        let mocked = self.mocks.map(|it| it.states(workflow)).transpose()?;
        let mocked = mocked.unwrap_or_default();
        let (mut machine, mut lines) = (workflow.machine.clone(), String::new());
        let definition = serde_json::from_str(&machine.text).unwrap_or_default();
        for (index, state) in machine.states.iter_mut().enumerate() {
            let lacking = needs::lacking(state, &definition, self.services);
            let name = &state.name;
            let binding = match &mut state.kind {
                Kind::Task(task) if mocked.contains(&&**name) => {
                    task.model = Model::Ignored;
                    continue;
                }
                Kind::Task(task) if task.model == Model::BuiltIn => {
                    self.calls_services = true;
                    lacking.map_or(Binding::Other, Binding::Nothing)
                }
                Kind::Task(task) => self.bind(workflow, task, walk)?,
                _ => lacking.map_or(Binding::Other, Binding::Nothing),
            };
            let module = match binding {
                Binding::Child(number) => format!("workflow_{number}"),
                Binding::Itself => "self".to_owned(),
                Binding::Other => continue,
                Binding::Nothing(reason) => {
                    let line = format!("`{name}` in `{}` {reason}", workflow.name);
                    self.unserved.insert(asl_standalone::terminal::line(&line));
                    continue;
                }
            };
            // No name that the compiler gives to a method starts with an underscore.
            let _ = writeln!(
                lines,
                "#[state = {name:?}] workflow _child_{index} = {module};"
            );
        }
        let key = (workflow.name.clone(), workflow.machine.fingerprint(), lines);
        let number = match self.numbers.get(&key) {
            Some(&known) => known,
            None => self.emit(workflow, &machine, key)?,
        };
        walk.reached.insert(workflow.name.clone(), Some(number));
        Ok(number)
    }

    fn bind(
        &mut self,
        parent: &Workflow,
        task: &Task,
        walk: &mut Walk,
    ) -> Result<Binding, Failure> {
        if matches!(task.resource.target, Target::Activity(_)) && walk.family.has_workers {
            return Ok(Binding::Other);
        }
        let Some(reference) = child::reference(task, &self.catalog.options().substitutions) else {
            return Ok(Binding::Nothing(describe(task)));
        };
        let current = self.catalog.child(&parent.name, &reference.name)?;
        let name = current
            .as_ref()
            .map_or(&reference.name, |it| &it.name)
            .clone();
        let arn = Location::new(&self.services.region, &self.services.account).machine_id(&name);
        self.settings
            .extend(reference.keys().map(|key| (key, arn.clone())));
        if name == parent.name {
            return Ok(Binding::Itself);
        }
        let mut earlier = walk.family.earlier_children.iter();
        let Some(child) = earlier.find(|it| it.name == name).cloned().or(current) else {
            let reason = format!("starts `{name}`, and no definition beside it has that name");
            return Ok(Binding::Nothing(reason));
        };
        Ok(match walk.reached.get(&name) {
            Some(&Some(number)) => Binding::Child(number),
            Some(None) => Binding::Nothing(format!(
                "starts `{name}`, which leads back to it, and workflows cannot start each other"
            )),
            None => Binding::Child(self.module(&child, walk)?),
        })
    }

    fn emit(
        &mut self,
        workflow: &Workflow,
        machine: &Machine,
        key: ModuleKey,
    ) -> Result<usize, Failure> {
        let number = self.numbers.len();
        let lines = format!("pub mod workflow_{number};\n{}", key.2);
        let options: Options = self.catalog.options().clone();
        let mut declared =
            declared_in(&lines, options).map_err(|it| Failure::Misuse(it.join("\n")))?;
        declared.interface.workflow_name = Some(workflow.name.clone());
        let source = &workflow.source;
        let module = emit::module(machine, source, &declared.options, &declared.interface);
        let rust = module.and_then(format_rust);
        self.modules += &rust.map_err(|error| Failure::Misuse(error.to_string()))?;
        self.numbers.insert(key, number);
        Ok(number)
    }
}

/// What a Task that is no child workflow does.
fn describe(task: &Task) -> String {
    match (&task.callee, task.envelope) {
        (CalleeId::Function(function), Envelope::Lambda) => {
            format!("invokes the function `{}`", function.name)
        }
        (_, Envelope::Execution) => "starts a workflow whose ARN is computed".to_owned(),
        _ => format!("calls `{}`", task.resource.text),
    }
}
