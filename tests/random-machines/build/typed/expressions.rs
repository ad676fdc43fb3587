//! Random templates, expressions and Choice rules, in both languages.

use serde_json::{Map, Value, json};

use super::Generator;
use super::types::{KEYS, Type};

const TEXT: Type = Type::Text("String");
const INTEGER: Type = Type::Integer("i64");

/// What an expression can read: how each root is written, and its type.
#[derive(Clone)]
pub struct Roots {
    pub is_jsonata: bool,
    pub roots: Vec<(String, Type)>,
}

impl Generator {
    /// A path to something that `wanted` takes, if there is one. A few match nothing.
    pub fn path(
        &mut self,
        roots: &Roots,
        wanted: impl Fn(&Type) -> bool,
    ) -> Option<(String, Type)> {
        let all = roots.roots.iter().flat_map(|(root, of)| {
            let paths = of.paths(roots.is_jsonata).into_iter();
            paths.map(move |(path, of)| (format!("{root}{path}"), of))
        });
        let all: Vec<_> = all.filter(|(_, of)| wanted(of)).collect();
        let (path, of) = (!all.is_empty()).then(|| self.pick(&all))?;
        Some((path + if self.rng.u8(..150) == 0 { ".z" } else { "" }, of))
    }

    /// An object of paths, literals and expressions.
    pub fn template(&mut self, roots: &Roots, depth: u8) -> (Value, Type) {
        let (mut object, mut members) = (Map::new(), Vec::new());
        for key in &KEYS[..self.rng.usize(1..5)] {
            let (suffix, value, of) = self.member(roots, depth);
            object.insert(format!("{key}{suffix}"), value);
            members.push(((*key).to_owned(), of));
        }
        (object.into(), Type::Object(None, members))
    }

    /// What follows a member's key, its value, and the type that this gives.
    pub fn member(&mut self, roots: &Roots, depth: u8) -> (&'static str, Value, Type) {
        let (value, of) = match self.rng.u8(..12) {
            0 => self.pick(&[
                (json!(7), INTEGER),
                (json!("gold"), TEXT),
                (json!(1.5), Type::Float("f64")),
                (
                    json!({"a": [1, 2]}),
                    Type::Object(None, vec![("a".into(), Type::List(Box::new(INTEGER)))]),
                ),
            ]),
            1 if depth > 0 => self.template(roots, depth - 1),
            _ if roots.is_jsonata => {
                let (expression, of) = self.jsonata(roots, 2);
                (format!("{{% {expression} %}}").into(), of)
            }
            _ => {
                let (expression, of) = self.intrinsic(roots);
                return (".$", expression.into(), of);
            }
        };
        ("", value, of)
    }

    fn any_path(&mut self, roots: &Roots) -> (String, Type) {
        self.path(roots, |_| true).expect("a root is a path")
    }

    fn number(&mut self, roots: &Roots) -> String {
        let path = self.path(roots, is_number).filter(|_| self.chance(80));
        path.map_or_else(|| self.pick(&["1", "2", "0", "2.5"]).to_owned(), |it| it.0)
    }

    fn intrinsic(&mut self, roots: &Roots) -> (String, Type) {
        let (path, of) = self.any_path(roots);
        let list = self.path(roots, |it| matches!(it, Type::List(_)));
        match (self.rng.u8(..30), list) {
            (0 | 1, _) => (
                format!(
                    "States.Format('<{{}} {{}}>', {path}, {})",
                    self.number(roots)
                ),
                TEXT,
            ),
            (2 | 3, _) => (
                format!(
                    "States.MathAdd({}, {})",
                    self.number(roots),
                    self.number(roots)
                ),
                INTEGER,
            ),
            (4, Some((list, _))) => (format!("States.ArrayLength({list})"), INTEGER),
            (5, Some((list, of))) => (format!("{list}[*]"), of),
            (6, _) => (
                format!("States.Array({path}, 1)"),
                Type::Tuple(vec![of, INTEGER]),
            ),
            (7, _) => (format!("States.JsonToString({path})"), TEXT),
            (8, _) => ("States.UUID()".to_owned(), TEXT),
            (9, _) => {
                let path = self.pick(&[
                    "State.Name",
                    "State.EnteredTime",
                    "Execution.Name",
                    "Execution.Input.a",
                ]);
                (format!("$$.{path}"), Type::Json)
            }
            _ => (path, of),
        }
    }

    pub fn jsonata(&mut self, roots: &Roots, depth: u8) -> (String, Type) {
        let (path, of) = self.any_path(roots);
        match self.rng.u8(..if depth == 0 { 1 } else { 26 }) {
            1..4 => {
                let (left, operator) = (
                    self.number(roots),
                    self.pick(&["+", "+", "-", "*", "/", "%"]),
                );
                (
                    format!("({left} {operator} {})", self.number(roots)),
                    Type::Float("f64"),
                )
            }
            4 | 5 => (format!("({})", self.test(roots, depth - 1)), Type::Bool),
            6 | 7 => (format!("('<' & {path} & {})", self.number(roots)), TEXT),
            8 | 9 => {
                let ((first, a), (second, b)) = (
                    self.jsonata(roots, depth - 1),
                    self.jsonata(roots, depth - 1),
                );
                let members = vec![("a".into(), a), ("b".into(), b)];
                (
                    format!("{{'a': {first}, 'b': {second}, 'c': {path}.z}}"),
                    Type::Object(None, members),
                )
            }
            10 => (format!("$count({path})"), INTEGER),
            11 => (format!("$string({path})"), TEXT),
            12 => (format!("[{path}, 1]"), Type::Json),
            13 => (
                self.pick(&[
                    "$uuid()",
                    "$string($random())",
                    "$states.context.State.Name",
                ])
                .to_owned(),
                TEXT,
            ),
            14 => (
                format!("({} ? {path} : 0)", self.test(roots, 0)),
                Type::Json,
            ),
            _ => (path, of),
        }
    }

    /// JSONata for a Boolean.
    pub fn test(&mut self, roots: &Roots, depth: u8) -> String {
        let (path, _) = self.any_path(roots);
        match self.rng.u8(..if depth == 0 { 6 } else { 9 }) {
            0..3 => {
                let (left, operator) = (
                    self.number(roots),
                    self.pick(&["<", "<=", ">", ">=", "=", "!="]),
                );
                format!("{left} {operator} {}", self.number(roots))
            }
            3 => format!("{path} {} 'gold'", self.pick(&["=", "!="])),
            4 => format!("{path} = {}", self.any_path(roots).0),
            5 => format!("$exists({path}{})", self.pick(&["", ".a"])),
            6 => format!("{path} or {}", self.test(roots, depth - 1)),
            _ => format!(
                "({}) {} ({})",
                self.test(roots, depth - 1),
                self.pick(&["and", "or"]),
                self.test(roots, 0)
            ),
        }
    }

    /// A Choice rule of JSONPath, without its `Next`.
    pub fn rule(&mut self, roots: &Roots, depth: u8) -> Value {
        let (path, of) = self.any_path(roots);
        let (test, operand) = match (self.rng.u8(..if depth == 0 { 8 } else { 10 }), of) {
            (8, _) => {
                return json!({self.pick(&["And", "Or"]): [self.rule(roots, 0), self.rule(roots, 0)]});
            }
            (9, _) => return json!({"Not": self.rule(roots, 0)}),
            (0, _) => {
                return json!({"Variable": path + self.pick(&["", ".a"]), "IsPresent": self.rng.bool()});
            }
            (2..5, of) if is_number(&of) => match self.path(roots, is_number) {
                Some((other, _)) => (
                    self.pick(&["NumericLessThanPath", "NumericEqualsPath"]),
                    json!(other),
                ),
                None => ("NumericEquals", json!(2)),
            },
            (2.., of) if is_number(&of) => (
                self.pick(&["NumericLessThan", "NumericGreaterThanEquals"]),
                self.pick(&[json!(2), json!(2.5)]),
            ),
            (2.., Type::Text(_)) => (
                self.pick(&["StringEquals", "StringLessThan", "StringMatches"]),
                json!("gold"),
            ),
            (2.., Type::Bool) => ("BooleanEquals", json!(true)),
            _ => (
                self.pick(&["IsNull", "IsString", "IsNumeric", "IsBoolean"]),
                json!(self.rng.bool()),
            ),
        };
        json!({"Variable": path, test: operand})
    }
}

fn is_number(of: &Type) -> bool {
    matches!(of, Type::Integer(_) | Type::Float(_))
}
