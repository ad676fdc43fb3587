use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use tempfile::TempDir;

use super::*;

const TASK: &str =
    r#"{"StartAt": "A", "States": {"A": {"Type": "Task", "Resource": "charge", "End": true}}}"#;
const TYPO: &str = r#"{"StartAt": "Shp", "States": {"Ship": {"Type": "Succeed"}}}"#;
const UNREACHABLE: &str = "{StartAt: A, States: {A: {Type: Succeed}, B: {Type: Succeed}}}";

/// A folder of definitions, with the output in `out` inside it.
struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::with_prefix("my flows").unwrap());
        for (name, text) in files {
            fs::write(project.path(name), text).unwrap();
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn compile(&self, config: &mut Config) -> Result<(), Error> {
        config.out_dir(self.path("out")).compile(self.0.path())
    }

    fn error(&self, config: &mut Config) -> String {
        format!("{:?}", self.compile(config).unwrap_err())
    }

    fn outputs(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("out")).unwrap();
        let mut names: Vec<_> = entries
            .map(|it| it.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    fn rust(&self, module: &str) -> String {
        fs::read_to_string(self.path(&format!("out/{module}.rs"))).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn modules_are_named_after_files() {
    let names = [
        ("order.asl.json", "order"),
        ("OrderFlow.ASL.Yaml", "order_flow"),
        ("my-flow v1.2.asl", "my_flow_v1_2"),
        ("2nd try.yml", "workflow_2nd_try"),
        ("type.json", "type_"),
        ("self.json", "self_"),
        ("gen.json", "gen_"),
        ("größe².json", "größe"),
        ("🚀.json", "workflow"),
    ];
    for (file, module) in names {
        assert_eq!(module_name(Path::new(file)), module);
    }
}

#[test]
fn a_folder_gives_a_module_for_each_definition() {
    let files = [
        ("a.asl.json", TASK),
        ("b.yml", UNREACHABLE),
        (".#a.json", "?"),
        ("c.md", "?"),
    ];
    let project = Project::with(&files);
    project.compile(&mut Config::new()).unwrap();
    assert_eq!(project.outputs(), ["a.rs", "b.rs"]);
    assert!(project.rust("a").starts_with("// @generated "));
    assert_has(&project.rust("a"), &["\npub mod a {\n"]);
}

#[test]
fn a_file_is_written_only_when_it_changes() {
    let project = Project::with(&[("a.json", TASK)]);
    project.compile(&mut Config::new()).unwrap();
    let output = File::options()
        .write(true)
        .open(project.path("out/a.rs"))
        .unwrap();
    output.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let is_untouched = || output.metadata().unwrap().modified().unwrap() == SystemTime::UNIX_EPOCH;
    project.compile(&mut Config::new()).unwrap();
    assert!(is_untouched());
    project
        .compile(Config::new().declare("pub(crate) mod a;"))
        .unwrap();
    assert!(!is_untouched());
}

#[test]
fn only_stale_output_is_removed() {
    let project = Project::with(&[("a.json", TASK), ("b.json", TASK), ("c.json", TASK)]);
    let mut config = Config::new();
    config.out_dir(project.path("out"));
    for file in ["a.json", "b.json", "c.json"] {
        config.compile(project.path(file)).unwrap();
    }
    fs::write(project.path("out/mine.rs"), "// Mine.").unwrap();
    // As an earlier run of the script would have left it.
    fs::copy(project.path("out/a.rs"), project.path("out/old_name.rs")).unwrap();
    fs::remove_file(project.path("b.json")).unwrap();
    config.compile(project.path("a.json")).unwrap();
    assert_eq!(project.outputs(), ["a.rs", "c.rs", "mine.rs"]);

    fs::write(project.path("mine.json"), TASK).unwrap();
    assert_has(&project.error(&mut config), &["will not be overwritten"]);
    assert_eq!(project.rust("mine"), "// Mine.");
}

#[test]
fn a_declared_path_settles_a_clash_of_names() {
    let project = Project::with(&[("a-b.json", TASK), ("a_b.json", TASK)]);
    assert_has(&project.error(&mut Config::new()), &["both give `mod a_b`"]);
    let path = project.path("a_b.json").display().to_string();
    project
        .compile(Config::new().declare(format!("pub mod r#type = {path:?};")))
        .unwrap();
    assert_eq!(project.outputs(), ["a_b.rs", "type.rs"]);
}

#[test]
fn a_declaration_overrides_the_settings_for_its_module() {
    let project = Project::with(&[("a.yaml", UNREACHABLE), ("b.yaml", UNREACHABLE)]);
    let mut config = Config::new();
    config
        .dialect(Dialect::Aws)
        .declare(r#"#[asl(dialect = "spec")] mod a;"#);
    let error = project.error(&mut config);
    assert!(
        error.contains("b.yaml") && !error.contains("a.yaml"),
        "{error}"
    );
    project.compile(config.allow("unreachable_state")).unwrap();
}

#[test]
fn placeholders_are_filled_or_left_as_text() {
    let project = Project::with(&[("a.json", &TYPO.replace("Shp", "${First}"))]);
    assert_has(
        &project.error(&mut Config::new()),
        &["unfilled-placeholder"],
    );
    assert_has(
        &project.error(Config::new().placeholders(false)),
        &["unknown-state"],
    );
    project
        .compile(Config::new().substitute("First", "Ship"))
        .unwrap();
}

#[test]
fn declarations_reach_the_module() {
    let project = Project::with(&[("a.json", TASK)]);
    let lines = r#"#[cfg(unix)] pub(crate) mod a; type Data = Tenant; #[state = "A"] fn pay(card: pay::Card)"#;
    project.compile(Config::new().declare(lines)).unwrap();
    let parts = [
        "#[cfg(unix)]",
        "pub(crate) mod a",
        "Tenant",
        "fn pay",
        "pay::Card",
    ];
    assert_has(&project.rust("a"), &parts);
}

#[test]
fn a_template_gives_a_module_for_each_machine_that_is_picked() {
    let machine = "{Type: AWS::Serverless::StateMachine, Properties: {DefinitionUri: task.txt}}";
    let template = format!("Resources:\n  One: {machine}\n  Two: {machine}");
    let project = Project::with(&[("app.yaml", &template), ("task.txt", TASK)]);
    assert_has(
        &project.error(&mut Config::new()),
        &["several state machines: `One`, `Two`"],
    );
    let path = project.path("app.yaml").display().to_string();
    let mut config = Config::new();
    config
        .declare(format!(r#"#[asl(machine = "One")] mod one = {path:?};"#))
        .declare(format!(r#"#[asl(machine = "Two")] mod two = {path:?};"#));
    project.compile(&mut config).unwrap();
    assert_eq!(project.outputs(), ["one.rs", "two.rs"]);
    assert_has(&project.rust("two"), &["app.yaml", "fn charge"]);

    project.compile(Config::new().machine("One")).unwrap();
    assert_has(
        &project.error(Config::new().machine("Two")),
        &["both give `mod app`"],
    );
}

#[test]
fn every_mistake_is_in_the_error() {
    let project = Project::with(&[("one.json", TYPO), ("two.json", TASK)]);
    let mut config = Config::new();
    config
        .deny("unreachable_stat")
        .declare("mod two; fn refund(A);")
        .declare("mod two;")
        .declare("mod twoo;")
        .declare("mod three; type Inptu = A; fn b();")
        .declare("mod four; fn c(");
    let parts = [
        "\nerror[unknown-state]",
        "one.json:1:13",
        "did you mean `unreachable_state`?",
        "refund",
        "`mod two` is declared twice",
        "did you mean `two`?",
        "in: type Inptu = A",
        "declare one parameter",
        "unmatched",
    ];
    assert_has(&project.error(&mut config), &parts);
    let missing = config.compile(project.path("missing")).unwrap_err();
    assert_has(&missing.to_string(), &["cannot read", "missing"]);
}

#[test]
fn an_earlier_version_takes_no_name_from_the_current_one() {
    let task = |name, resource| {
        format!(
            "{{StartAt: {name}, States: {{{name}: {{Type: Task, Resource: {resource}, End: true}}}}}}"
        )
    };
    let (new, old) = (task("New", "Charge"), task("Old", "charge"));
    let project = Project::with(&[("order.yaml", &new), ("order.v1.yaml", &old)]);
    let earlier = project.path("order.v1.yaml");
    let lines = format!("pub mod order; earlier {:?};", earlier.to_str().unwrap());
    project.compile(Config::new().declare(lines)).unwrap();
    let rust = project.rust("order");
    let (current, earlier) = rust.split_once("mod earlier_0").unwrap();
    assert!(current.contains(r#"Method(0, "charge")"#), "{current}");
    assert!(earlier.contains(r#"Method(1, "charge_2")"#), "{earlier}");
}

#[test]
fn an_earlier_version_adds_its_methods_and_gets_no_module() {
    let old = UNREACHABLE.replace(
        "A: {Type: Succeed}",
        "A: {Type: Task, Resource: hold, End: true}",
    );
    let project = Project::with(&[("order.json", TASK), ("order.v1.yaml", &old)]);
    let earlier = project.path("order.v1.yaml");
    let lines = format!(
        "pub mod order; earlier {:?}; fn hold(u8);",
        earlier.to_str().unwrap()
    );
    let mut config = Config::new();
    project
        .compile(config.deny("warnings").declare(lines))
        .unwrap();
    assert_eq!(project.outputs(), ["order.rs"]);
    let rust = project.rust("order");
    assert!(rust.contains("fn charge(") && rust.contains("fn hold("));
    assert!(rust.contains("earlier: &[&earlier_0::DEFINITION]"));

    fs::write(&earlier, TYPO).unwrap();
    let error = project.error(&mut config);
    assert!(
        error.contains("no state named `Shp`") && error.contains("order.v1.yaml"),
        "{error}"
    );
}

#[test]
#[cfg(feature = "aws")]
fn services_are_built_in_and_checked() {
    let send = |body: &str| {
        let call = "Type: Task, Resource: 'arn:aws:states:::sqs:sendMessage', End: true";
        format!("StartAt: A\nStates:\n  A: {{{call}, Parameters: {{QueueUrl: q, {body}: b}}}}")
    };
    let project = Project::with(&[("send.yaml", &send("MessageBody")), ("order.json", TASK)]);
    let mut config = Config::new();
    project.compile(config.aws(["sqs"]).fallback(true)).unwrap();
    assert!(project.rust("send").contains("rt::Target::BuiltIn("));
    assert!(
        project
            .rust("order")
            .contains(r#"rt::Target::Fallback("charge")"#)
    );

    fs::write(project.path("send.yaml"), send("MesageBody")).unwrap();
    let error = project.error(config.aws(["sqz"]));
    assert_has(
        &error,
        &["did you mean `MessageBody`?", "no service named `sqz`"],
    );
}
