//! Damaged definitions get diagnostics, never a panic.

use asl_codegen::__private::{Format, Kind, Machine, ScopeId, Source, check};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::{machine, substituting};

const YAML: &str = r#"
StartAt: Call
States:
  Call:
    Type: Task
    Resource: arn:${Partition}:states:::lambda:invoke.waitForTaskToken
    TimeoutSeconds: "${Seconds}"
    Parameters:
      FunctionName: ${Function}:live
      a.$: States.Format('é\{ {} ${Url}', $.a[?(@.b == 'c' && @.d =~ /e/i)].f, States.UUID())
    Assign: {v.$: "$..['a','b'][1:2]"}
    Retry: &retry [{ErrorEquals: [States.ALL], BackoffRate: 1.5}]
    Catch: [{ErrorEquals: [E], ResultPath: $.e, Next: Each}]
    Next: Pick
  Pick:
    Type: Choice
    Choices: [{And: [{Not: {Variable: $v, NumericEqualsPath: $$.a}}], Next: Each}]
    Default: Both
  Each:
    Type: Map
    QueryLanguage: JSONata
    Items: >-
      {% $states.input.a[b > $v].{"🚀": '${Url}'} %}
    ItemReader: {Resource: r, ReaderConfig: {InputType: CSV, CSVHeaders: [a]}}
    ItemProcessor: {StartAt: Stop, States: {Stop: {Type: Fail, Error: "\u00e9\n"}}}
    Retry: *retry
    End: true
  Both:
    Type: Parallel
    Branches: [{StartAt: Nap, States: {Nap: {Type: Wait, Seconds: 1, End: true}}}]
    End: true
"#;

const FRAGMENTS: &[&str] = &[
    "",
    "\"",
    "'",
    "\\",
    "\\\\",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ",",
    ":",
    ": ",
    "- ",
    " ",
    "\n",
    "\r",
    "\t",
    "\0",
    "$",
    "${Url}",
    "${Empty}",
    "${Quote}",
    "${Seconds}",
    "${Partition}",
    "{%",
    "%}",
    ".$",
    "..",
    "é",
    "🚀",
    "\\ud83d",
    "\\u0020",
    "null",
    "-1",
    "1e999",
    "[]",
    "{}",
    "&retry ",
    "*retry",
    "!!str ",
    "|",
    "#",
    "\u{feff}",
    "\u{85}",
];

/// Where to cut, how many bytes, and what to put there.
type Edit = (Index, usize, &'static str);

pub fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((any::<Index>(), 0..6_usize, select(FRAGMENTS)), 1..4)
}

pub fn damage(text: &mut String, edits: Vec<Edit>) {
    for (index, length, fragment) in edits {
        let start = text.floor_char_boundary(index.index(text.len()));
        text.replace_range(start..text.ceil_char_boundary(start + length), fragment);
    }
}

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damage_is_reported_in_place(
        format in select(&[Format::Json, Format::Yaml][..]),
        edits in edits(),
    ) {
        let options = substituting(&[("Partition", "é é"), ("Seconds", "5"), ("Empty", ""), ("Quote", "\"")]);
        let mut text = match format {
            Format::Json => machine(YAML, &options).canonical.replace(r#""5""#, "5"),
            Format::Yaml => YAML.to_owned(),
        };
        damage(&mut text, edits);
        let source = Source::new("damaged", &text, format);
        let checked = check(&source, &options);
        for it in &checked.diagnostics {
            prop_assert!(text.get(it.span.start..it.span.end).is_some(), "{it:?} in {text}");
            prop_assert!(it.render(&source, false).contains(it.code.name()));
        }
        match &checked.machine {
            Some(machine) => prop_assert!(is_consistent(machine), "{text}"),
            None => prop_assert!(checked.has_errors(), "{text}"),
        }
    }
}

/// Whether transitions stay in their scopes, and bodies know their owners.
fn is_consistent(machine: &Machine) -> bool {
    let starts = machine
        .scopes
        .iter()
        .all(|scope| scope.states.contains(&scope.start));
    starts
        && machine.states.iter().all(|state| {
            let bodies = match &state.kind {
                Kind::Parallel(branches) => branches.clone(),
                Kind::Map(map) => vec![map.body],
                _ => Vec::new(),
            };
            let owned = |&body: &ScopeId| machine[machine[body].owner.unwrap()].span == state.span;
            let exits = state
                .catch
                .iter()
                .map(|catcher| &catcher.exit)
                .chain([&state.exit]);
            bodies.iter().all(owned)
                && exits
                    .filter_map(|exit| exit.next)
                    .all(|next| machine[next].scope == state.scope)
        })
}
