//! Who gets in to `asl serve` and `asl ui`. Credentials are never arguments, which other users can see.

use std::env::{self, VarError};

use asl_standalone::Access;

use crate::args::Listen;
use crate::failure::Failure;
use crate::input;

const ACCESS_KEY: &str = "ASL_ACCESS_KEY";
const LOGIN: &str = "ASL_LOGIN";

pub fn read(listen: &Listen) -> Result<Access, Failure> {
    let mut access = Access {
        address: listen.address,
        keys: Vec::new(),
        logins: Vec::new(),
        hosts: listen.allow_host.clone(),
        is_read_only: listen.read_only,
    };
    for name in [ACCESS_KEY, LOGIN] {
        match env::var(name) {
            Ok(value) => add(&mut access, name, &value).map_err(Failure::Misuse)?,
            Err(VarError::NotPresent) => {}
            Err(VarError::NotUnicode(_)) => {
                return Err(Failure::Misuse(format!("{name} is not UTF-8")));
            }
        }
    }
    if let Some(path) = &listen.credentials {
        add_lines(&mut access, &input::text(path)?)
            .map_err(|problem| Failure::Misuse(format!("`{}`: {problem}", path.display())))?;
    }
    // The server refuses this too, but only after the wait for its build.
    if access.keys.is_empty() && access.logins.is_empty() && !access.address.ip().is_loopback() {
        return Err(Failure::Misuse(format!(
            "{} is not a loopback address, so it needs credentials: set {ACCESS_KEY}=ID:SECRET for \
             the API and {LOGIN}=USER:PASSWORD for the viewer, or pass `--credentials FILE`",
            access.address
        )));
    }
    Ok(access)
}

/// Reads a file that a shell could source as well. No message quotes a line, which may hold a secret.
fn add_lines(access: &mut Access, text: &str) -> Result<(), String> {
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut lines = (lines.filter(|(_, it)| !it.is_empty() && !it.starts_with('#'))).peekable();
    if lines.peek().is_none() {
        return Err("it holds no credentials".to_owned());
    }
    for (number, line) in lines {
        let line = line.strip_prefix("export ").unwrap_or(line);
        let (name, value) = line.split_once('=').unwrap_or_default();
        let value = unquoted(value.trim()).ok_or(format!("line {number}: a quote is misplaced"))?;
        add(access, name.trim(), value).map_err(|problem| format!("line {number}: {problem}"))?;
    }
    Ok(())
}

/// The value without its quotes, and without a comment after it.
fn unquoted(value: &str) -> Option<&str> {
    let Some(quote) = value.chars().next().filter(|it| matches!(it, '"' | '\'')) else {
        let is_comment = |&(at, _): &(usize, &str)| value[..at].ends_with(char::is_whitespace);
        let comment = value.match_indices('#').find(is_comment);
        return Some(comment.map_or(value, |(at, _)| value[..at].trim_end()));
    };
    let (inside, rest) = value[1..].split_once(quote)?;
    (rest.is_empty() || rest.trim_start().starts_with('#')).then_some(inside)
}

fn add(access: &mut Access, name: &str, value: &str) -> Result<(), String> {
    let (pairs, form) = match name {
        ACCESS_KEY => (&mut access.keys, "ID:SECRET"),
        LOGIN => (&mut access.logins, "USER:PASSWORD"),
        _ => {
            return Err(format!(
                "expected {ACCESS_KEY}=ID:SECRET or {LOGIN}=USER:PASSWORD"
            ));
        }
    };
    match value.split_once(':') {
        Some((who, secret)) if !who.is_empty() && !secret.is_empty() => {
            pairs.push((who.to_owned(), secret.to_owned()));
            Ok(())
        }
        _ => Err(format!("{name} must be {form}")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_comments_are_no_part_of_a_value() {
        let cases = [
            ("a:b#c", Some("a:b#c")),
            ("a:b c\t# admin", Some("a:b c")),
            ("'a:b #c' # admin", Some("a:b #c")),
            ("\"a:b\"", Some("a:b")),
            ("\"a:b", None),
            ("'a':b", None),
        ];
        for (written, value) in cases {
            assert_eq!(super::unquoted(written), value, "{written}");
        }
    }
}
