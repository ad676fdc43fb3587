//! Follows the walks of `docs/operations.md`: it types each command of the page, against a running
//! process, and compares what that prints with the page.

use std::collections::VecDeque;
use std::fs;
use std::io::{Seek, Write};

use crate::command;
use crate::shop::{BANK_IS_BACK, Shop, comes_true, wait_until};

const PROMPT: &str = "$ asl ";

/// The `console` blocks of one section that have not been followed yet.
struct Walk {
    shop: Shop,
    blocks: VecDeque<String>,
}

impl Walk {
    fn new(heading: &str) -> Self {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/operations.md");
        let page = fs::read_to_string(path).unwrap();
        let mut sections = page.split("\n## ");
        let section = sections.find(|it| it.starts_with(heading)).unwrap();
        let blocks = section.split("```console\n").skip(1);
        let blocks = blocks.map(|it| it.split("```").next().unwrap().to_owned());
        Self {
            shop: Shop::new(),
            blocks: blocks.collect(),
        }
    }

    fn follow(&mut self, blocks: usize) {
        for block in self.blocks.drain(..blocks).collect::<Vec<_>>() {
            for step in block.strip_prefix(PROMPT).unwrap().split(PROMPT) {
                let (line, expected) = step.split_once('\n').unwrap();
                self.type_in(line, expected);
            }
        }
    }

    fn finish(mut self) {
        assert!(!self.blocks.is_empty());
        self.follow(self.blocks.len());
    }

    fn type_in(&self, line: &str, expected: &str) {
        // A line that is only `yes` is what the reader types.
        let answer = if expected.contains("\nyes\n") {
            "yes\n"
        } else {
            ""
        };
        let expected = expected.replace("\nyes\n", "\n");
        let arguments = shlex::split(line).unwrap();
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        let mut printed = String::new();
        let mut run = || {
            let mut command = command(&arguments);
            command.current_dir(self.shop.folder.path());
            printed = in_one_stream(&mut command, answer);
            is_like(&printed, &expected)
        };
        // The process goes on meanwhile, so a reader looks again.
        let only_looks = matches!(arguments[1], "list" | "show" | "history");
        let is_as_shown = if only_looks { comes_true(run) } else { run() };
        assert!(
            is_as_shown,
            "{PROMPT}{line}\n{printed}\nThe page has:\n{expected}"
        );
    }
}

/// Standard output and standard error, as a terminal would show them.
fn in_one_stream(command: &mut std::process::Command, answer: &str) -> String {
    let (mut input, mut output) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
    input.write_all(answer.as_bytes()).unwrap();
    input.rewind().unwrap();
    command
        .stdin(input)
        .stdout(output.try_clone().unwrap())
        .stderr(output.try_clone().unwrap());
    command.status().unwrap();
    output.rewind().unwrap();
    std::io::read_to_string(output).unwrap()
}

/// Any time stands for any other of its length, and so does any task token.
fn is_like(printed: &str, expected: &str) -> bool {
    let mask = |text: &str| {
        let words = text.split_inclusive([' ', '\n', ',']).map(|word| {
            let is_time = word.starts_with("20") && word.contains('T') && word.contains('Z');
            let is_token =
                word.trim().len() > 32 && word.bytes().take(32).all(|it| it.is_ascii_hexdigit());
            if is_time || is_token {
                word.replace(|it: char| it.is_ascii_hexdigit(), "0")
            } else {
                word.to_owned()
            }
        });
        words.collect::<String>()
    };
    mask(printed) == mask(expected)
}

#[test]
fn a_stuck_execution() {
    let mut walk = Walk::new("A stuck execution");
    let orders = [
        ("A-17", r#"{"bank":"slow"}"#),
        ("A-18", "{}"),
        ("A-19", "{}"),
    ];
    walk.shop.deploy(1, &orders);
    walk.shop.wait_for_token("order.A-19");
    walk.follow(2);
    fs::write(walk.shop.folder.path().join(BANK_IS_BACK), "").unwrap();
    walk.finish();
}

#[test]
fn a_bad_deploy() {
    let mut walk = Walk::new("A bad deploy");
    walk.shop.deploy(1, &[("B-1", "{}"), ("B-2", "{}")]);
    walk.shop.wait_for_token("order.B-1");
    walk.shop.wait_for_token("order.B-2");
    walk.shop.deploy(2, &[("B-3", "{}"), ("B-4", "{}")]);
    walk.follow(2);

    for id in ["order.B-1", "order.B-3"] {
        walk.shop.wait_for_token(id);
        walk.shop.json(&["answer", id, "--output", "true"]);
    }
    walk.follow(1);
    walk.shop.deploy(3, &[]);
    walk.finish();
}

#[test]
fn a_poisoned_task() {
    let mut walk = Walk::new("A poisoned task");
    walk.shop
        .deploy(1, &[("C-1", r#"{"weight":0}"#), ("C-2", r#"{"weight":2}"#)]);
    walk.shop.wait_for_token("order.C-1");
    walk.shop.wait_for_token("order.C-2");
    // The process may abort before this command has heard back from it.
    walk.shop
        .executions(&["answer", "order.C-1", "--output", "true"], "");
    wait_until(|| walk.shop.has_died());
    walk.follow(1);

    // This is the supervisor, which starts the process again whenever it dies.
    let mut crashes = 0;
    wait_until(|| {
        if walk.shop.has_died() {
            crashes += 1;
            walk.shop.deploy(1, &[]);
        }
        walk.shop.json(&["show", "order.C-1"])[0]["status"] == "FAILED"
    });
    assert_eq!(crashes, 3);
    walk.finish();
}
