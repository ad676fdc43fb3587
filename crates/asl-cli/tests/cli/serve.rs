//! What `asl serve` refuses before it compiles, and `asl ui`. `tests/check-run` covers the rest.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use expect_test::expect;

use crate::run::{compiles, folder, in_folder, refuses};
use crate::shop::{Process, Shop};
use crate::{PASS, TYPO, asl, command, finish};

#[test]
fn the_mistakes_of_all_definitions_are_reported() {
    let serve = ["serve", ".", "--store", "a.db"];
    let served = in_folder(&[("a.json", TYPO), ("b.json", TYPO)], &serve);
    assert_eq!(served.status, 1);
    assert_eq!(served.stderr.matches("error[unknown-state]").count(), 2);
}

#[test]
fn names_that_would_be_confused_are_refused() {
    let serve = |names: &[&str], express: &str| {
        let files: Vec<_> = names.iter().map(|&name| (name, PASS)).collect();
        in_folder(
            &files,
            &["serve", ".", "--store", "a.db", "--express", express],
        )
    };
    refuses(
        &serve(&["a.json", "a.asl.yaml"], "a"),
        &expect![[r"
        error: `./a.asl.yaml` and `./a.json` both give a workflow named `a`
    "]],
    );
    refuses(
        &serve(&["a.json", "a.b.json"], "a"),
        &expect![[r"
        error: the executions of `a` and `a.b` could have the same ids; rename one of them
    "]],
    );
    refuses(
        &serve(&["a.json", "b.json"], "c"),
        &expect![[r"
        error: `--express c` names no workflow; there is `a`, `b`
    "]],
    );
    // These would be one module in a build script.
    compiles(&serve(&["a-b.json", "a_b.json", "type.json"], "a-b"));
}

#[test]
fn a_project_folder_is_served_by_its_template_and_without_its_other_files() {
    let template = "Resources: {Orders: {Type: 'AWS::Serverless::StateMachine', \
        Properties: {DefinitionUri: order.json, DefinitionSubstitutions: {Table: orders}}}}";
    let order = PASS.replace(r#""End""#, r#""Result": "${Table}", "End""#);
    let files = [
        ("template.yaml", template),
        ("order.json", &order),
        ("input.json", r#"{"id": 7}"#),
    ];
    refuses(
        &in_folder(&files, &["serve", ".", "--store", "a.db", "--express", "a"]),
        &expect![[r"
        `./input.json` is no definition, and is left out.
        error: `--express a` names no workflow; there is `Orders`
    "]],
    );
}

#[test]
fn a_name_is_refused_beside_one_that_is_only_in_the_store() {
    let mut shop = Shop::new();
    shop.deploy(1, &[]);
    fs::write(shop.folder.path().join("order.v2.json"), PASS).unwrap();
    refuses(
        &finish(&mut shop.command(&["serve", "order.v2.json"]), ""),
        &expect![[r"
        error: the executions of `order` and `order.v2` could have the same ids; `order` is in the store, so rename the other
    "]],
    );
}

#[test]
fn credentials_come_from_the_environment_or_a_file() {
    let folder = folder(&[("a.json", PASS)]);
    let serve = |variables: &[(&str, &str)], file: Option<&str>| {
        let mut command = command(&["serve", "a.json", "--store", "a.db"]);
        if let Some(text) = file {
            fs::write(folder.path().join("keys"), text).unwrap();
            command.args(["--credentials", "keys"]);
        }
        command
            .current_dir(folder.path())
            .envs(variables.iter().copied());
        finish(&mut command, "")
    };
    let open_to_all = ["serve", "-", "--store", "a.db", "--listen", "0.0.0.0:0"];
    refuses(
        &asl(&open_to_all, PASS),
        &expect![[r"
        error: 0.0.0.0:0 is not a loopback address, so it needs credentials: set ASL_ACCESS_KEY=ID:SECRET for the API and ASL_LOGIN=USER:PASSWORD for the viewer, or pass `--credentials FILE`
    "]],
    );
    refuses(
        &serve(&[("ASL_LOGIN", "ada:")], None),
        &expect![[r"
        error: ASL_LOGIN must be USER:PASSWORD
    "]],
    );
    refuses(
        &serve(&[], Some("# none\n")),
        &expect![[r"
        error: `keys`: it holds no credentials
    "]],
    );
    refuses(
        &serve(&[], Some("ASL_LOGIN=a:b\nhunter2\n")),
        &expect![[r"
            error: `keys`: line 2: expected ASL_ACCESS_KEY=ID:SECRET or ASL_LOGIN=USER:PASSWORD
        "]],
    );
    compiles(&serve(&[("ASL_ACCESS_KEY", "id:secret")], None));
    compiles(&serve(
        &[],
        Some("\u{feff}# keys\r\nexport ASL_LOGIN='a:b'\r\n"),
    ));
}

#[test]
fn ui_shows_a_store_to_those_who_log_in() {
    let mut shop = Shop::new();
    shop.deploy(1, &[("A-1", "{}")]);
    let ui = |login: Option<&str>, options: &[&str]| {
        let mut command = shop.command(&["ui", "--listen", "127.0.0.1:0"]);
        command
            .args(options)
            .envs(login.map(|it| ("ASL_LOGIN", it)));
        let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(process.0.stdout.take().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line
            .trim()
            .strip_prefix("Listening on http://")
            .unwrap()
            .to_owned();
        (process, address)
    };
    let arn = "arn:aws:states:us-east-1:000000000000:execution:order:A-1";
    let call = |address: &str, operation: &str| {
        let body = format!(r#"{{"executionArn": "{arn}"}}"#);
        let mut stream = TcpStream::connect(address).unwrap();
        write!(
            stream,
            "POST / HTTP/1.1\r\nHost: {address}\r\nX-Amz-Target: AWSStepFunctions.{operation}\r\n\
             Content-Type: application/x-amz-json-1.0\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply.split(' ').nth(1).unwrap().to_owned()
    };

    let (_closed, address) = ui(Some("ada:lovelace"), &[]);
    assert_eq!(call(&address, "DescribeExecution"), "403");
    let (_read_only, address) = ui(None, &["--read-only"]);
    assert_eq!(call(&address, "DescribeExecution"), "200");
    assert_eq!(call(&address, "StopExecution"), "403");
    let (_open, address) = ui(None, &[]);
    assert_eq!(call(&address, "StopExecution"), "200");
    shop.wait_for("order.A-1", "ABORTED");
}
