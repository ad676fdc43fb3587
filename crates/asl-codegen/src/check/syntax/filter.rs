//! The tests of a path's `[?(...)]`.

use super::path::PathContext;
use super::{Parsed, Parser, SyntaxError, constant, regex};
use crate::diagnostic::Code;
use crate::ir::{Expr, ExprKind, Filter, Order};

/// Tests, groups and negations in one path. Each nests the parser or the `Filter` once more.
const MAX_SIZE: usize = 64;

/// Longer operators come before those that they start with.
const COMPARISONS: [(&str, Order); 5] = [
    ("==", Order::Equal),
    ("<=", Order::LessOrEqual),
    (">=", Order::GreaterOrEqual),
    ("<", Order::Less),
    (">", Order::Greater),
];

impl Parser<'_> {
    pub(super) fn filter(&mut self) -> Parsed<Filter> {
        let mut filter = self.conjunction()?;
        while self.eat_token("||") {
            filter = Filter::Or(Box::new(filter), Box::new(self.conjunction()?));
        }
        Ok(filter)
    }

    fn conjunction(&mut self) -> Parsed<Filter> {
        let mut filter = self.term()?;
        while self.eat_token("&&") {
            filter = Filter::And(Box::new(filter), Box::new(self.term()?));
        }
        Ok(filter)
    }

    fn term(&mut self) -> Parsed<Filter> {
        self.filter_size += 1;
        if self.filter_size > MAX_SIZE {
            let message =
                format!("the path's filters have more than the limit of {MAX_SIZE} tests");
            return Err(SyntaxError::new(
                Code::LimitExceeded,
                self.at..self.at,
                message,
            ));
        }
        if self.eat_token("!") {
            Ok(Filter::Not(Box::new(self.term()?)))
        } else if self.eat("(") {
            let filter = self.filter()?;
            self.expect(")")?;
            Ok(filter)
        } else {
            self.test()
        }
    }

    fn test(&mut self) -> Parsed<Filter> {
        let left = self.operand()?;
        if self.eat_token("!=") {
            return Ok(Filter::NotEqual(left, self.operand()?));
        }
        if let Some(&(_, order)) = COMPARISONS.iter().find(|(token, _)| self.eat(token)) {
            return Ok(Filter::Compare(left, order, self.operand()?));
        }
        match left.kind {
            ExprKind::Path(path) if self.eat("=~") => Ok(Filter::Regex(*path, self.regex()?)),
            ExprKind::Path(path) if self.rest().starts_with([')', '&', '|']) => {
                Ok(Filter::Exists(*path))
            }
            _ => Err(self
                .expected(Code::InvalidPath, "an operator")
                .label("filters have `==`, `!=`, `<`, `<=`, `>`, `>=` and `=~`")),
        }
    }

    fn operand(&mut self) -> Parsed<Box<Expr>> {
        self.skip_spaces();
        let start = self.at;
        let kind = match self.peek() {
            Some('@' | '$') => ExprKind::Path(Box::new(self.path(PathContext::Filter)?)),
            Some('\'') => ExprKind::String(self.quoted()?),
            _ => match self.eat_while(|it| !"()[]=!<>&|".contains(it)).trim_end() {
                "" => return Err(self.expected(Code::InvalidPath, "a path or a value")),
                word => {
                    if word.starts_with('"') {
                        let message =
                            "these double quotes are part of the text that the filter looks for";
                        let warning = SyntaxError::new(
                            Code::DoubleQuotedOperand,
                            start..start + word.len(),
                            message,
                        );
                        self.warnings.push(warning.label("use single quotes"));
                    }
                    constant(word).unwrap_or_else(|| ExprKind::String(word.to_owned()))
                }
            },
        };
        Ok(Box::new(self.expr(start, kind)))
    }

    fn regex(&mut self) -> Parsed<String> {
        self.expect("/")?;
        let start = self.at;
        while !self.eat("/") {
            self.eat("\\");
            if self.bump().is_none() {
                return Err(self.expected(Code::InvalidPath, "a closing `/`"));
            }
        }
        let pattern = &self.text[start..self.at - 1];
        let flags = match self.eat_while(|flag| "imsx".contains(flag)) {
            "" => String::new(),
            flags => format!("(?{flags})"),
        };
        // With `x`, the pattern may hold comments.
        if let Err((at, fault)) = regex::check(pattern)
            && !flags.contains('x')
        {
            let message = "the regular expression is invalid, so it matches nothing";
            let warning = SyntaxError::new(Code::InvalidRegex, start + at..start + at + 1, message);
            self.warnings.push(warning.label(fault));
        }
        Ok(flags + pattern)
    }
}
