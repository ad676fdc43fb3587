//! Rust identifiers for the user's names.
//!
//! Generated names are part of the stable API, so the rule never changes:
//!
//! 1. Letters and digits are kept, in the case that Rust wants. All else separates words.
//! 2. What is then empty or starts with a digit gets a prefix, and a keyword gets `_` after it.
//! 3. Of names that collide, one that needed no change, or else the first, keeps the identifier.
//!    The others get the lowest free number from 2, in the order written. Names collide if they are
//!    equal in Unicode's form NFC, since rustc compares identifiers so.

use std::collections::{HashMap, HashSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

const KEYWORDS: [&str; 52] = [
    "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if",
    "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub",
    "ref", "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// `Charge Card` becomes `ChargeCard`.
pub fn types<S: AsRef<str>>(names: &[S]) -> Vec<Ident> {
    distinct(names, "", &[], |words| {
        valid(words.to_upper_camel_case(), "State", "")
    })
}

/// `Charge Card` becomes `charge_card`. None is one of `reserved`.
pub fn functions<S: AsRef<str>>(names: &[S], prefix: &str, reserved: &[&str]) -> Vec<Ident> {
    distinct(names, "_", reserved, |words| {
        valid(words.to_snake_case(), prefix, "_")
    })
}

/// `totalCents` becomes `TOTAL_CENTS`.
pub fn constants<S: AsRef<str>>(names: &[S], prefix: &str) -> Vec<Ident> {
    distinct(names, "_", &[], |words| {
        valid(words.to_shouty_snake_case(), prefix, "_")
    })
}

fn valid(name: String, prefix: &str, separator: &str) -> String {
    match name.chars().next() {
        None => prefix.to_owned(),
        Some(first) if !unicode_ident::is_xid_start(first) => format!("{prefix}{separator}{name}"),
        Some(_) if KEYWORDS.contains(&name.as_str()) => name + "_",
        Some(_) => name,
    }
}

fn distinct<S: AsRef<str>>(
    names: &[S],
    separator: &str,
    reserved: &[&str],
    spell: impl Fn(&str) -> String,
) -> Vec<Ident> {
    let is_kept =
        |character: char| character.is_alphanumeric() && unicode_ident::is_xid_continue(character);
    let natural: Vec<_> = names
        .iter()
        .map(|name| spell(&name.as_ref().replace(|character| !is_kept(character), " ")))
        .collect();
    let mut owners = HashMap::new();
    let unchanged = (0..names.len()).filter(|&index| natural[index] == names[index].as_ref());
    for index in unchanged
        .chain(0..names.len())
        .filter(|&index| !reserved.contains(&natural[index].as_str()))
    {
        owners.entry(normalized(&natural[index])).or_insert(index);
    }
    let mut taken: HashSet<String> = natural.iter().map(|it| normalized(it)).collect();
    let mut numbers = HashMap::new();
    let name = |(index, natural): (usize, &String)| {
        let mut name = natural.clone();
        if owners.get(&normalized(natural)) != Some(&index) {
            let number = numbers.entry(natural.clone()).or_insert(1);
            while !taken.insert(normalized(&name)) {
                *number += 1;
                name = format!("{}{separator}{number}", natural.trim_end_matches('_'));
            }
        }
        Ident::new(&name, Span::call_site())
    };
    natural.iter().enumerate().map(name).collect()
}

#[cfg(feature = "normalization")]
fn normalized(identifier: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(identifier).collect()
}

/// In a macro, rustc normalises each identifier that is made, so the macro needs no tables.
#[cfg(not(feature = "normalization"))]
fn normalized(identifier: &str) -> String {
    Ident::new(identifier, Span::call_site()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(identifiers: &[Ident]) -> String {
        identifiers
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn any_name_gives_an_identifier() {
        let names = [
            "Charge Card",
            "type",
            "Self",
            "gen",
            "2nd try",
            "🚀",
            "1:1 mapping",
            "Größe",
            "x²",
        ];
        assert_eq!(
            joined(&types(&names)),
            "ChargeCard Type Self_ Gen State2ndTry State State11Mapping Größe X"
        );
        assert_eq!(
            joined(&functions(&names, "task", &[])),
            "charge_card type_ self_ gen_ task_2nd_try task task_1_1_mapping größe x"
        );
    }

    #[test]
    #[cfg(feature = "normalization")]
    fn names_that_rustc_would_take_for_one_collide() {
        // A Hangul syllable and its letters; the angstrom sign and a capital A with a ring.
        let names = [
            "\u{1112}\u{1161}",
            "\u{d558}",
            "\u{212b}",
            "\u{c5}",
            "\u{d558}2",
        ];
        assert_eq!(
            joined(&types(&names)),
            "\u{1112}\u{1161} \u{d558}3 \u{212b} \u{c5}2 \u{d558}2"
        );
    }

    #[test]
    fn a_collision_never_takes_a_name_that_needed_no_change() {
        assert_eq!(
            joined(&types(&["Cat?", "Cat", "Cat!", "Cat2"])),
            "Cat3 Cat Cat4 Cat2"
        );
        assert_eq!(
            joined(&functions(
                &["Is it OK?", "Is it OK!", "rt"],
                "state",
                &["rt"]
            )),
            "is_it_ok is_it_ok_2 rt_2"
        );
    }
}
