//! Tokens to a tree, by operator precedence.

use std::mem;
use std::ops::Range;

use super::ast::{Kind, Node, Operator, Pair, SortTerm};
use super::lexer::{Lexer, Token};
use super::signature::{self, Parameter};
use super::{SyntaxError, parents, steps};

/// AWS evaluates no deeper. The limit also keeps every walk of a tree within the stack.
const MAX_HEIGHT: usize = 100;

type Parsed<T = Node> = Result<T, SyntaxError>;

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser {
        text,
        lexer: Lexer::new(text),
        token: Token::End,
        range: 0..0,
        previous_end: 0,
        depth: 0,
        parents: 0,
        misuse: None,
    };
    parser.advance(false)?;
    let mut root = parser.expression(0)?;
    if !matches!(parser.token, Token::End) {
        return Err(parser.error("S0201", format!("unexpected `{}`", parser.token_text())));
    }
    parser.misuse.map_or(Ok(()), Err)?;
    parents::resolve(&mut root)?;
    Ok(root)
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    token: Token,
    range: Range<usize>,
    previous_end: usize,
    depth: usize,
    /// How many `%` operators there have been.
    parents: usize,
    /// The first mistake that parsing can continue after. JSONata reports any other kind first.
    misuse: Option<SyntaxError>,
}

/// How tightly a symbol binds to what is on its left.
fn precedence(symbol: &str) -> u8 {
    match symbol {
        "(" | "[" | "@" | "#" => 80,
        "." => 75,
        "{" => 70,
        "*" | "/" | "%" => 60,
        "+" | "-" | "&" => 50,
        "=" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "^" | "~>" => 40,
        "and" => 30,
        "or" => 25,
        "?" => 20,
        ":=" => 10,
        _ => 0,
    }
}

fn operator(symbol: &str) -> Option<Operator> {
    Some(match symbol {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        "=" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        "in" => Operator::In,
        "and" => Operator::And,
        "or" => Operator::Or,
        "&" => Operator::Concatenate,
        _ => return None,
    })
}

fn too_deep(range: Range<usize>) -> SyntaxError {
    let message = format!("an expression may nest at most {MAX_HEIGHT} deep");
    SyntaxError::new("U1001", message, range)
}

impl Parser<'_> {
    fn advance(&mut self, after_operand: bool) -> Parsed<Token> {
        self.previous_end = self.range.end;
        let (token, range) = self.lexer.next(after_operand)?;
        self.range = range;
        Ok(mem::replace(&mut self.token, token))
    }

    fn is_at(&self, symbol: &str) -> bool {
        matches!(self.token, Token::Symbol(found) if found == symbol)
    }

    fn eat(&mut self, symbol: &str) -> Parsed<bool> {
        let found = self.is_at(symbol);
        if found {
            self.advance(matches!(symbol, ")" | "]" | "}"))?;
        }
        Ok(found)
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol)? {
            return Ok(());
        }
        Err(match self.token {
            Token::End => self.error("S0203", format!("expected `{symbol}` before the end")),
            _ => self.error(
                "S0202",
                format!("expected `{symbol}`, found `{}`", self.token_text()),
            ),
        })
    }

    fn token_text(&self) -> &str {
        &self.text[self.range.clone()]
    }

    fn error(&self, code: &'static str, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(code, message, self.range.clone())
    }

    fn node(&self, kind: Kind, start: usize) -> Node {
        Node::new(kind, start..self.previous_end)
    }

    fn expression(&mut self, floor: u8) -> Parsed {
        if self.depth == MAX_HEIGHT {
            return Err(too_deep(self.range.clone()));
        }
        self.depth += 1;
        let mut left = self.operand()?;
        loop {
            if left.height > MAX_HEIGHT {
                return Err(too_deep(left.range));
            }
            match self.token {
                Token::Symbol(symbol) if precedence(symbol) > floor => {
                    let range = self.range.clone();
                    self.advance(false)?;
                    left = self.infix(left, symbol, range)?;
                    left.range.end = self.previous_end;
                }
                _ => break,
            }
        }
        self.depth -= 1;
        Ok(left)
    }

    fn boxed(&mut self, floor: u8) -> Parsed<Box<Node>> {
        self.expression(floor).map(Box::new)
    }

    /// An expression that is there only if `symbol` introduces it.
    fn after(&mut self, symbol: &str) -> Parsed<Option<Box<Node>>> {
        self.eat(symbol)?.then(|| self.boxed(0)).transpose()
    }

    /// Items between commas, up to and including `close`.
    fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while (items.is_empty() && !self.is_at(close)) || self.eat(",")? {
            items.push(item(self)?);
        }
        self.expect(close)?;
        Ok(items)
    }

    fn operand(&mut self) -> Parsed {
        let range = self.range.clone();
        let opens = ["(", "[", "{", "|"].iter().any(|symbol| self.is_at(symbol));
        let kind = match self.advance(!opens)? {
            Token::Operand(kind) => kind,
            Token::Symbol(word @ ("and" | "or" | "in")) => Kind::Name(word.to_owned()),
            Token::Symbol("*") => Kind::Wildcard,
            Token::Symbol("**") => Kind::Descendants,
            Token::Symbol("%") => {
                self.parents += 1;
                Kind::Parent(self.parents)
            }
            Token::Symbol("-") => self.negation()?,
            Token::Symbol("(") => self.block()?,
            Token::Symbol("[") => Kind::Array(self.list("]", Self::array_item)?),
            Token::Symbol("{") => Kind::Object(self.list("}", Self::pair)?),
            Token::Symbol("|") => self.transform()?,
            Token::Symbol(symbol) => {
                let message = format!("expected a value, found `{symbol}`");
                return Err(SyntaxError::new("S0211", message, range));
            }
            Token::End => {
                let error = self.error("S0207", "the expression ends where a value should be");
                self.misuse.get_or_insert(error);
                Kind::Null
            }
        };
        let node = self.node(kind, range.start);
        Ok(match node.kind {
            Kind::Name(_) => steps::path_of(node),
            _ => node,
        })
    }

    fn negation(&mut self) -> Parsed<Kind> {
        let operand = self.boxed(70)?;
        Ok(match operand.kind {
            Kind::Integer(whole) if -whole >= i64::MIN.into() => Kind::Integer(-whole),
            Kind::Float(float) => Kind::Float(-float),
            _ => Kind::Negate(operand),
        })
    }

    fn block(&mut self) -> Parsed<Kind> {
        let mut statements = Vec::new();
        while !self.is_at(")") {
            statements.push(self.expression(0)?);
            if !self.eat(";")? {
                break;
            }
        }
        self.expect(")")?;
        Ok(Kind::Block(statements))
    }

    fn array_item(&mut self) -> Parsed {
        let first = self.expression(0)?;
        let start = first.range.start;
        Ok(match self.after("..")? {
            Some(last) => self.node(Kind::Range(Box::new(first), last), start),
            None => first,
        })
    }

    fn pair(&mut self) -> Parsed<Pair> {
        let key = self.expression(0)?;
        self.expect(":")?;
        Ok((key, self.expression(0)?))
    }

    fn transform(&mut self) -> Parsed<Kind> {
        let pattern = self.boxed(0)?;
        self.expect("|")?;
        let (update, delete) = (self.boxed(0)?, self.after(",")?);
        self.expect("|")?;
        Ok(Kind::Transform {
            pattern,
            update,
            delete,
        })
    }

    fn infix(&mut self, left: Node, symbol: &str, range: Range<usize>) -> Parsed {
        let start = left.range.start;
        let kind = match (symbol, operator(symbol)) {
            (_, Some(operator)) => {
                Kind::Binary(operator, Box::new(left), self.boxed(precedence(symbol))?)
            }
            ("~>", _) => {
                let right = self.boxed(precedence(symbol))?;
                // As a path's `[]` is its own affair, only others carry over.
                let keeps_array = [&left, &right]
                    .iter()
                    .any(|side| side.keeps_array && !matches!(side.kind, Kind::Path(_)));
                let node = self.node(Kind::Apply(Box::new(left), right), start);
                return Ok(Node {
                    keeps_array,
                    ..node
                });
            }
            ("(", _) => self.call(left)?,
            ("?", _) => Kind::Condition {
                test: Box::new(left),
                then: self.boxed(0)?,
                otherwise: self.after(":")?,
            },
            (":=", _) => {
                let message = "the left side of `:=` must be a variable";
                let name = variable(&left, "S0212", message)?;
                Kind::Bind(name, self.boxed(precedence(symbol) - 1)?)
            }
            _ => return self.path_operator(left, symbol, range),
        };
        Ok(self.node(kind, start))
    }

    fn path_operator(&mut self, mut left: Node, symbol: &str, range: Range<usize>) -> Parsed {
        let outcome = match symbol {
            "." => steps::join(&mut left, self.expression(precedence(symbol))?),
            "[" if self.eat("]")? => {
                left.keeps_array = true;
                Ok(())
            }
            "[" => {
                let predicate = self.expression(0)?;
                self.expect("]")?;
                steps::filter(&mut left, predicate, range)
            }
            "{" => steps::group(&mut left, self.list("}", Self::pair)?, range),
            "^" => {
                self.expect("(")?;
                if self.is_at(")") {
                    return Err(self.error("S0211", "expected something to sort by"));
                }
                let terms = Kind::Sort(self.list(")", Self::sort_term)?);
                steps::sort(&mut left, self.node(terms, range.start));
                Ok(())
            }
            _ => {
                let message = format!("the right side of `{symbol}` must be a variable");
                let name = variable(&self.expression(precedence(symbol))?, "S0214", &message)?;
                if symbol == "#" {
                    steps::index(&mut left, name);
                    Ok(())
                } else {
                    steps::focus(&mut left, name, range)
                }
            }
        };
        self.misuse = self.misuse.take().or(outcome.err());
        Ok(left)
    }

    fn sort_term(&mut self) -> Parsed<SortTerm> {
        let is_descending = !self.eat("<")? && self.eat(">")?;
        Ok(SortTerm {
            key: self.expression(0)?,
            is_descending,
        })
    }

    fn argument(&mut self) -> Parsed {
        let start = self.range.start;
        if self.eat("?")? {
            return Ok(self.node(Kind::Placeholder, start));
        }
        self.expression(0)
    }

    fn call(&mut self, callee: Node) -> Parsed<Kind> {
        let arguments = self.list(")", Self::argument)?;
        if !matches!(&self.text[callee.range.clone()], "function" | "λ") {
            return Ok(Kind::Call(Box::new(callee), arguments));
        }
        let parameters = (arguments.iter())
            .map(|argument| variable(argument, "S0208", "a parameter must be a variable"))
            .collect::<Parsed<_>>()?;
        let signature = self.is_at("<").then(|| self.signature()).transpose()?;
        self.expect("{")?;
        let body = self.boxed(0)?;
        self.expect("}")?;
        Ok(Kind::Lambda {
            parameters,
            signature,
            body,
        })
    }

    fn signature(&mut self) -> Parsed<Vec<Parameter>> {
        let start = self.range.start;
        let (mut text, mut depth) = (String::new(), 1);
        while depth > 0 && !self.is_at("{") && !matches!(self.token, Token::End) {
            self.advance(false)?;
            depth += i32::from(self.is_at("<")) - i32::from(self.is_at(">"));
            text.push_str(self.token_text());
        }
        self.expect(">")?;
        signature::parse(&text)
            .map_err(|(code, message)| SyntaxError::new(code, message, start..self.previous_end))
    }
}

/// The name of the variable that `node` must be.
fn variable(node: &Node, code: &'static str, message: &str) -> Parsed<String> {
    match &node.kind {
        Kind::Variable(name) => Ok(name.clone()),
        // These can be bound, though nothing reads the binding.
        Kind::Context | Kind::Root => Ok(String::new()),
        _ => Err(SyntaxError::new(code, message, node.range.clone())),
    }
}
