//! JSONPath, as Jayway's engine reads it, since that is the one that AWS uses.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::{Parsed, Parser, SyntaxError};
use crate::diagnostic::Code;
use crate::ir::{Path, Root, Step};

/// Generated code, and the value that a `ResultPath` builds, nest once for each step.
const MAX_STEPS: usize = 128;
/// Bounds memory, since each rule of a Choice holds a copy of the state's `OutputPath`.
const MAX_BYTES: usize = 4096;

/// The kind of path that a field takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::check) enum PathKind {
    Any,
    /// It names one value.
    Reference,
}

/// Where a path stands, which decides the characters that end it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PathContext {
    Alone(PathKind),
    Argument,
    Filter,
}

pub(in crate::check) fn is_variable_name(name: &str) -> bool {
    name.starts_with(is_xid_start) && name.chars().all(is_xid_continue)
}

impl Parser<'_> {
    /// Reads a path that fills the string, but for spaces at its end.
    pub fn whole_path(&mut self, path_kind: PathKind) -> Parsed<Path> {
        let path = self.path(PathContext::Alone(path_kind))?;
        if self.rest().trim().is_empty() {
            return Ok(path);
        }
        let mistake = self.expected(Code::InvalidPath, "`.`, `[` or the end of the path");
        Err(match (&path.root, &path.steps[..]) {
            (Root::Variable(_), []) | (_, [_, ..]) => {
                mistake.label("a name with spaces or punctuation needs brackets, as in `['a b']`")
            }
            _ => mistake,
        })
    }

    pub(super) fn path(&mut self, context: PathContext) -> Parsed<Path> {
        if context != PathContext::Filter {
            self.filter_size = 0;
        }
        let start = self.at;
        let root = self.root(context)?;
        let mut steps = Vec::new();
        while matches!(self.peek(), Some('.' | '[')) {
            let step_start = self.at;
            let descends = self.eat("..");
            if descends {
                steps.push(Step::Descend);
            } else {
                self.eat(".");
            }
            let step = self.step(context)?;
            let names_one = !descends && matches!(step, Step::Member(_) | Step::Index(_));
            if context == PathContext::Alone(PathKind::Reference) && !names_one {
                let message = "this field takes a reference path, which names one value";
                let mistake = SyntaxError::new(Code::InvalidPath, step_start..self.at, message);
                return Err(mistake.label("only `.name`, `['name']` and `[0]` are allowed"));
            }
            steps.push(step);
            if steps.len() > MAX_STEPS || self.at - start > MAX_BYTES {
                let message =
                    format!("the path is past the limit of {MAX_STEPS} steps or {MAX_BYTES} bytes");
                return Err(SyntaxError::new(
                    Code::LimitExceeded,
                    start..self.at,
                    message,
                ));
            }
        }
        Ok(Path {
            text: self.text[start..self.at].to_owned(),
            span: (self.locate)(start..self.at),
            root,
            steps,
        })
    }

    fn root(&mut self, context: PathContext) -> Parsed<Root> {
        let start = self.at;
        if context == PathContext::Filter && self.eat("@") {
            Ok(Root::Current)
        } else if self.eat("$$") {
            Ok(Root::Context)
        } else if !self.eat("$") {
            let mistake = SyntaxError::new(
                Code::InvalidPath,
                0..self.text.len(),
                "a path starts with `$`",
            );
            let member = self.text.trim_start_matches('.');
            Err(if member.split('.').all(is_variable_name) {
                mistake.label(format!("did you mean `$.{member}`?"))
            } else {
                mistake
            })
        } else if self.rest().starts_with(is_xid_start) {
            let name = self.eat_while(is_xid_continue).to_owned();
            self.variables
                .push((name.clone(), (self.locate)(start..self.at)));
            Ok(Root::Variable(name))
        } else {
            Ok(Root::Input)
        }
    }

    fn step(&mut self, context: PathContext) -> Parsed<Step> {
        if self.eat("*") {
            Ok(Step::Wildcard)
        } else if self.eat("[") {
            let step = self.selector()?;
            self.expect("]")?;
            Ok(step)
        } else {
            self.dotted_name(context).map(Step::Member)
        }
    }

    fn dotted_name(&mut self, context: PathContext) -> Parsed<String> {
        let ends = match context {
            PathContext::Alone(PathKind::Any) => ".[]",
            PathContext::Alone(PathKind::Reference) => ".[]@,:?*(",
            PathContext::Argument => ".[],)",
            PathContext::Filter => ".[])=!<>&|",
        };
        let mut name = String::new();
        while let Some(mut character) = self.peek() {
            if character.is_whitespace() || ends.contains(character) {
                break;
            }
            if self.eat("()") {
                name += "()";
                continue;
            }
            self.bump();
            if character == '\\' && self.escapes {
                let missing = self.expected(Code::InvalidPath, "a character after the backslash");
                character = self.bump().ok_or(missing)?;
            }
            name.push(character);
        }
        if name.is_empty() {
            return Err(self.expected(Code::InvalidPath, "a name"));
        }
        Ok(name)
    }

    /// What stands between brackets.
    fn selector(&mut self) -> Parsed<Step> {
        if self.eat_token("*") {
            Ok(Step::Wildcard)
        } else if self.eat("?") {
            self.expect("(")?;
            let filter = self.filter()?;
            self.expect(")")?;
            Ok(Step::Filter(filter))
        } else if self.eat("(") {
            self.expect("@.length")?;
            self.expect("-")?;
            self.skip_spaces();
            let missing = self.expected(Code::InvalidPath, "a count");
            let count = self.integer()?.and_then(|it| usize::try_from(it).ok());
            self.expect(")")?;
            count.map(Step::FromEnd).ok_or(missing)
        } else if self.peek() == Some('\'') {
            let mut names = vec![self.quoted()?];
            while self.eat_token(",") {
                names.push(self.quoted()?);
            }
            Ok(match &mut names[..] {
                [name] => Step::Member(std::mem::take(name)),
                _ => Step::Members(names),
            })
        } else {
            self.positions()
        }
    }

    /// An index, a list of them, or a slice.
    fn positions(&mut self) -> Parsed<Step> {
        let start = self.at;
        let first = self.integer()?;
        if self.eat_token(":") {
            return Ok(Step::Slice(first, self.integer()?));
        }
        let Some(first) = first else {
            let mistake = self.expected(Code::InvalidPath, "an index, a quoted name, `*` or `?`");
            return Err(match self.peek() {
                Some('"') => mistake.label("names take single quotes, as in `['name']`"),
                _ => mistake,
            });
        };
        if self.eat("..") {
            let end = self
                .integer()?
                .map(|last| last.saturating_add(1).to_string());
            let message = "`..` is not a range, though the 2016 specification used it as one";
            let mistake = SyntaxError::new(Code::InvalidPath, start..self.at, message);
            return Err(mistake.label(format!("write `[{first}:{}]`", end.unwrap_or_default())));
        }
        let mut indexes = vec![first];
        while self.eat_token(",") {
            let index = self.integer()?;
            indexes.push(index.ok_or_else(|| self.expected(Code::InvalidPath, "an index"))?);
        }
        Ok(match indexes[..] {
            [index] => Step::Index(index),
            _ => Step::Indexes(indexes),
        })
    }

    fn integer(&mut self) -> Parsed<Option<i64>> {
        self.skip_spaces();
        let start = self.at;
        self.eat("-");
        self.eat_while(|it| it.is_ascii_digit());
        let digits = &self.text[start..self.at];
        match digits.parse::<i32>() {
            Ok(index) => Ok(Some(index.into())),
            Err(_) if digits.is_empty() => Ok(None),
            Err(_) => {
                let message = format!("`{digits}` is not a 32-bit integer");
                Err(SyntaxError::new(Code::InvalidPath, start..self.at, message))
            }
        }
    }

    /// A string in single quotes, in which a backslash can escape only a quote.
    pub(super) fn quoted(&mut self) -> Parsed<String> {
        self.expect("'")?;
        let mut name = String::new();
        loop {
            if self.escapes && self.eat("\\'") {
                name.push('\'');
                continue;
            }
            match self.bump() {
                Some('\'') => return Ok(name),
                Some(character) => name.push(character),
                None => return Err(self.expected(Code::InvalidPath, "a closing `'`")),
            }
        }
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat_token(token) {
            return Ok(());
        }
        Err(self.expected(Code::InvalidPath, &format!("`{token}`")))
    }
}
