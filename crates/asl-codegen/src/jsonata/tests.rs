use proc_macro2::TokenStream;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quote::quote;

use super::{Bindings, parse};

struct Everything;

impl Bindings for Everything {
    fn variable(&mut self, name: &str) -> Option<TokenStream> {
        Some(quote!(variables.get(#name)))
    }

    fn states(&mut self, members: &[&str]) -> (TokenStream, usize) {
        (quote!(states), members.len().min(1))
    }

    fn text(&mut self, _literal: &str) -> Option<TokenStream> {
        None
    }
}

/// Runs every phase.
fn compile(text: &str) -> Result<TokenStream, &'static str> {
    let expression = parse(text).map_err(|error| error.code)?;
    expression.uses();
    Ok(expression.emit(&mut Everything))
}

#[test]
fn errors_point_at_the_mistake() {
    for (text, code, mistake) in [
        ("'é' & 'open", "S0101", "'"),
        (r"'a\qb'", "S0103", r"\q"),
        ("[1, 2)", "S0202", ")"),
        ("$a ?? 1", "S0211", "?"),
        ("$a.b.7", "S0213", "7"),
        ("$a.b.%.%", "S0217", "%"),
        ("/a**/", "S0303", "*"),
        ("/[z-a]/", "S0303", "z"),
        ("function($x)<n<n>> { 1 }", "S0401", "<n<n>>"),
    ] {
        let error = parse(text).unwrap_err();
        assert_eq!((error.code, &text[error.range]), (code, mistake), "{text}");
    }
}

#[test]
fn uses_leave_out_what_the_expression_binds() {
    let text = "($x := $x; $f := function($p) { $p + $later + top }; $later := $g($$); $states.input#$i[$i = inner])";
    let uses = parse(text).unwrap().uses();
    let variables: Vec<_> = (uses.variables.iter())
        .map(|variable| {
            (
                variable.name.as_str(),
                variable.is_called,
                variable.member.as_deref(),
            )
        })
        .collect();
    assert_eq!(
        variables,
        [
            ("x", false, None),
            ("g", true, None),
            ("states", false, Some("input"))
        ]
    );
    let document: Vec<_> = uses
        .document
        .into_iter()
        .map(|range| &text[range])
        .collect();
    assert_eq!(document, ["top", "$$"]);
}

#[test]
fn a_plain_path_sets_up_no_run() {
    let code = compile("$states.input.a.b").unwrap();
    assert_eq!(
        code.to_string(),
        quote!(rt::jsonata::select(cx, states, &["a", "b"])).to_string()
    );
}

#[test]
fn nesting_is_limited_within_the_stack() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{'k': ", "}"),
        ("$f(", ")"),
        ("function($x) {", "}"),
        ("$a.b[", "]"),
        ("-", ""),
        ("$x := ", ""),
        ("1 ? 1 : ", ""),
        ("|a|", "|"),
        ("", " + 1"),
        ("", ".(a)"),
        ("", "[0]"),
        ("", "#$i"),
        ("", "^(a)"),
    ] {
        let nested = |depth| compile(&format!("{}$a{}", open.repeat(depth), close.repeat(depth)));
        let deepest = (1..200).take_while(|&depth| nested(depth).is_ok()).count();
        assert!((30..=100).contains(&deepest), "{open}{close}: {deepest}");
        assert_eq!(nested(100_000).err(), Some("U1001"), "{open}{close}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_parses_becomes_rust(
        text in r"(a|\$|\$v|\$states|%|\*|1|'s'|/a/|\(a\.b\)|\[1\]|\{\}|\(\$v:=1;\$v\)|function\(\)\{\$\})(\.a|\.%|\.\(%\)|\.\$v|\.'s'|\[0\]|\[%\.a\]|\[\]|@\$v|#\$v|\^\(%\)|\{a:\$v\}|\(\?\)|\(\)|~>\$sum|\?1:a| and a|&\$v|é|\\){0,5}"
    ) {
        if let Ok(code) = compile(&text) {
            prop_assert!(syn::parse2::<syn::Expr>(code).is_ok());
        }
    }
}
