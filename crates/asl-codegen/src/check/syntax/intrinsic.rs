//! Calls of intrinsic functions.

use std::ops::RangeInclusive;

use super::path::PathContext;
use super::{Parsed, Parser, SyntaxError, constant};
use crate::diagnostic::{Code, suggest};
use crate::ir::{Call, Expr, ExprKind, Intrinsic, Piece};

/// The limit on AWS.
const MAX_NESTING: usize = 10;

/// Each function, with the numbers of arguments that it takes.
const FUNCTIONS: [(&str, Intrinsic, RangeInclusive<usize>); 18] = [
    ("States.Array", Intrinsic::Array, 0..=usize::MAX),
    ("States.ArrayContains", Intrinsic::ArrayContains, 2..=2),
    ("States.ArrayGetItem", Intrinsic::ArrayGetItem, 2..=2),
    ("States.ArrayLength", Intrinsic::ArrayLength, 1..=1),
    ("States.ArrayPartition", Intrinsic::ArrayPartition, 2..=2),
    ("States.ArrayRange", Intrinsic::ArrayRange, 3..=3),
    ("States.ArrayUnique", Intrinsic::ArrayUnique, 1..=1),
    ("States.Base64Decode", Intrinsic::Base64Decode, 1..=1),
    ("States.Base64Encode", Intrinsic::Base64Encode, 1..=1),
    ("States.Format", Intrinsic::Format, 1..=usize::MAX),
    ("States.Hash", Intrinsic::Hash, 2..=2),
    ("States.JsonMerge", Intrinsic::JsonMerge, 3..=3),
    ("States.JsonToString", Intrinsic::JsonToString, 1..=1),
    ("States.MathAdd", Intrinsic::MathAdd, 2..=2),
    ("States.MathRandom", Intrinsic::MathRandom, 2..=3),
    ("States.StringSplit", Intrinsic::StringSplit, 2..=2),
    ("States.StringToJson", Intrinsic::StringToJson, 1..=1),
    ("States.UUID", Intrinsic::Uuid, 0..=0),
];

/// One character or placeholder of a string literal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LiteralPart<'a> {
    Plain(char),
    Escaped(char),
    Setting(&'a str),
}

/// The name of the built-in function that `text` starts by calling.
pub(in crate::check) fn function_name(text: &str) -> Option<&str> {
    let (name, _) = text.split_once('(')?;
    FUNCTIONS.iter().any(|it| it.0 == name).then_some(name)
}

impl<'a> Parser<'a> {
    /// Reads a call that fills the string, but for spaces at its end.
    pub fn whole_call(&mut self) -> Parsed<Expr> {
        if self.text.starts_with(char::is_whitespace) {
            return Err(self.expected(Code::InvalidIntrinsic, "a path or an intrinsic call"));
        }
        if !self.text.contains('(') && !self.text.starts_with("States.") {
            let message = "this is neither a path nor an intrinsic call";
            let mistake = SyntaxError::new(Code::InvalidPath, 0..self.text.len(), message);
            return Err(mistake.label("a path starts with `$`, and a call with `States.`"));
        }
        let call = self.call(1)?;
        self.skip_spaces();
        match self.peek() {
            None => Ok(call),
            Some(_) => Err(self.expected(Code::InvalidIntrinsic, "nothing after the call")),
        }
    }

    fn call(&mut self, depth: usize) -> Parsed<Expr> {
        let start = self.at;
        let (name, function, arity) = self.function()?;
        let refuse =
            |message| SyntaxError::new(Code::InvalidIntrinsic, start..start + name.len(), message);
        if depth > MAX_NESTING {
            return Err(refuse(format!(
                "calls nest deeper than the limit of {MAX_NESTING}"
            )));
        }
        if !self.eat_token("(") {
            return Err(self.expected(Code::InvalidIntrinsic, "`(`"));
        }
        let (mut arguments, mut template) = (Vec::new(), None);
        while !self.eat_token(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected(Code::InvalidIntrinsic, "`,` or `)`"));
            }
            self.skip_spaces();
            let is_template = function == Intrinsic::Format && arguments.is_empty();
            let argument_start = self.at;
            arguments.push(if self.eat("'") {
                let parts = self.string()?;
                if is_template {
                    template = self.template(argument_start, &parts);
                }
                self.expr(argument_start, join(&parts))
            } else {
                self.unquoted_argument(depth)?
            });
        }
        if !arity.contains(&arguments.len()) {
            let (wanted, given) = (count(&arity), arguments.len());
            return Err(refuse(format!("`{name}` takes {wanted}, but has {given}")));
        }
        let call = Call {
            text: self.text[start..self.at].to_owned(),
            function,
            arguments,
            template,
        };
        Ok(self.expr(start, ExprKind::Call(call)))
    }

    fn function(&mut self) -> Parsed<(&'static str, Intrinsic, RangeInclusive<usize>)> {
        let start = self.at;
        let name = self.eat_while(is_word);
        if name.is_empty() {
            return Err(self.expected(Code::InvalidIntrinsic, "the name of a function"));
        }
        FUNCTIONS
            .into_iter()
            .find(|it| it.0 == name)
            .ok_or_else(|| {
                let message = format!("no intrinsic function named `{name}`");
                let mut mistake = SyntaxError::new(Code::InvalidIntrinsic, start..self.at, message);
                let known = FUNCTIONS.map(|it| it.0.trim_start_matches("States."));
                let similar = suggest(name.rsplit('.').next().unwrap_or(name), known);
                mistake.label = similar.map(|name| format!("did you mean `States.{name}`?"));
                mistake
            })
    }

    fn unquoted_argument(&mut self, depth: usize) -> Parsed<Expr> {
        let start = self.at;
        if self.peek() == Some('$') {
            let path = self.path(PathContext::Argument)?;
            return Ok(self.expr(start, ExprKind::Path(Box::new(path))));
        }
        let word = self.eat_while(|it| is_word(it) || it == '-' || it == '+');
        if let Some(constant) = constant(word) {
            return Ok(self.expr(start, constant));
        }
        let is_call = self.eat_token("(");
        self.at = start;
        if is_call {
            return self.call(depth + 1);
        }
        let mistake = self.expected(Code::InvalidIntrinsic, "an argument");
        Err(mistake.label(
            "a 'string' in single quotes, a number, `true`, `false`, `null`, a path or a call",
        ))
    }

    /// Reads the rest of a string literal.
    fn string(&mut self) -> Parsed<Vec<LiteralPart<'a>>> {
        let mut parts = Vec::new();
        loop {
            let start = self.at;
            if let Some((end, key)) = self.placeholders.remove(&start) {
                self.at = end;
                parts.push(LiteralPart::Setting(key));
                continue;
            }
            parts.push(match self.bump() {
                Some('\'') => return Ok(parts),
                Some('\\') => {
                    let Some(character @ ('\'' | '{' | '}' | '\\')) = self.bump() else {
                        let message = "a backslash here escapes only `'`, `{`, `}` or `\\`";
                        return Err(SyntaxError::new(
                            Code::InvalidIntrinsic,
                            start..self.at,
                            message,
                        ));
                    };
                    LiteralPart::Escaped(character)
                }
                Some(character) => LiteralPart::Plain(character),
                None => return Err(self.expected(Code::InvalidIntrinsic, "a closing `'`")),
            });
        }
    }

    /// The text around each `{}` of a `Format` template, unless a `{` is left open.
    fn template(&self, start: usize, parts: &[LiteralPart]) -> Option<Vec<Expr>> {
        let mut parts = parts.split(|&part| part == LiteralPart::Plain('{'));
        let first = parts.next();
        let later = parts.map(|part| part.strip_prefix(&[LiteralPart::Plain('}')]));
        std::iter::once(first)
            .chain(later)
            .map(|part| Some(self.expr(start, join(part?))))
            .collect()
    }
}

fn join(parts: &[LiteralPart]) -> ExprKind {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    for part in parts {
        match *part {
            LiteralPart::Plain(character) | LiteralPart::Escaped(character) => {
                literal.push(character);
            }
            LiteralPart::Setting(key) => {
                pieces.push(Piece::Literal(std::mem::take(&mut literal)));
                pieces.push(Piece::Setting(key.to_owned()));
            }
        }
    }
    if pieces.is_empty() {
        return ExprKind::String(literal);
    }
    pieces.push(Piece::Literal(literal));
    pieces.retain(|piece| *piece != Piece::Literal(String::new()));
    ExprKind::Text(pieces)
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '.' | '_')
}

fn count(arity: &RangeInclusive<usize>) -> String {
    match (*arity.start(), *arity.end()) {
        (1, 1) => "1 argument".to_owned(),
        (1, usize::MAX) => "at least 1 argument".to_owned(),
        (least, most) if least == most => format!("{least} arguments"),
        (least, most) => format!("{least} or {most} arguments"),
    }
}
