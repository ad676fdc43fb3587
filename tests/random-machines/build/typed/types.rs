//! Random Rust types, and random JSON for them.

use std::fmt::Write;

use serde_json::{Value, json};

use super::Generator;

pub const KEYS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

#[derive(Clone, PartialEq)]
pub enum Type {
    Integer(&'static str),
    Float(&'static str),
    Bool,
    /// `String`, or one of the prelude's types that are written as one.
    Text(&'static str),
    Optional(Box<Type>),
    List(Box<Type>),
    /// With the name of its Rust type, if it has one yet.
    Object(Option<String>, Vec<(String, Type)>),
    Tuple(Vec<Type>),
    /// The prelude's `Tagged`, and a `BTreeMap`. Neither has a projection.
    Tagged,
    Map,
    Json,
}

impl Generator {
    pub fn any_type(&mut self, depth: u8) -> Type {
        match self.rng.u8(..if depth == 0 { 13 } else { 21 }) {
            0..4 => Type::Integer(self.pick(&["u8", "u32", "i32", "i64", "u64"])),
            4 => Type::Float(self.pick(&["f64", "f64", "f32"])),
            5 | 6 => Type::Bool,
            7..12 => Type::Text(self.pick(&["String", "String", "String", "Tier", "Id"])),
            12 => self.pick(&[Type::Tagged, Type::Map, Type::Json]),
            13 | 14 => Type::Optional(Box::new(self.any_type(depth - 1))),
            15 => Type::List(Box::new(self.any_type(depth - 1))),
            16 | 17 => Type::List(Box::new(self.structure(depth - 1))),
            _ => self.structure(depth - 1),
        }
    }

    pub fn structure(&mut self, depth: u8) -> Type {
        let keys = &KEYS[..self.rng.usize(1..3) + 2 * usize::from(depth)];
        let members: Vec<_> = keys
            .iter()
            .map(|key| ((*key).to_owned(), self.any_type(depth)))
            .collect();
        Type::Object(Some(self.declare(&members, false)), members)
    }

    /// Writes a struct, and gives its name.
    pub fn declare(&mut self, members: &[(String, Type)], borrows: bool) -> String {
        let (name, mut fields) = (self.name("T"), String::new());
        for (index, (key, of)) in members.iter().enumerate() {
            let attribute = match of {
                Type::Optional(_) if self.chance(40) => {
                    r#", default, skip_serializing_if = "Option::is_none""#
                }
                Type::List(_) if self.chance(15) => {
                    r#", default, skip_serializing_if = "Vec::is_empty""#
                }
                _ if borrows => "",
                Type::Integer(_) if self.chance(8) => r#", serialize_with = "as_it_is""#,
                Type::Bool if self.chance(10) => r#", alias = "other""#,
                _ => "",
            };
            let owned = self.rust(of);
            let (attribute, of) = match of {
                Type::Text("String") if borrows => {
                    ("", self.pick(&["&'a str", "Cow<'a, str>"]).to_owned())
                }
                Type::List(item) if borrows => ("", format!("Cow<'a, [{}]>", self.rust(item))),
                Type::Object(..) if borrows => ("", format!("Cow<'a, {owned}>")),
                _ => (attribute, owned),
            };
            _ = write!(
                fields,
                r#"#[serde(rename = "{key}" {attribute})] f{index}: {of},"#
            );
        }
        let lifetime = if fields.contains("'a") { "<'a>" } else { "" };
        let shape = if self.chance(88) { "Shape" } else { "" };
        let strict = if self.chance(4) {
            "#[serde(deny_unknown_fields)]"
        } else {
            ""
        };
        _ = writeln!(
            self.items,
            "#[derive(Clone, Debug, Serialize, Deserialize, {shape})] {strict} pub struct {name}{lifetime} {{ {fields} }}"
        );
        name + &lifetime.replace("'a", "'_")
    }

    /// A Rust type that takes the JSON of `of`. Now and then it takes only some of that.
    pub fn rust(&mut self, of: &Type) -> String {
        match of {
            Type::Integer(name) | Type::Float(name) | Type::Text(name) => (*name).to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Optional(inner) => format!("Option<{}>", self.rust(inner)),
            Type::List(item) => format!("Vec<{}>", self.rust(item)),
            Type::Object(Some(name), _) => name.clone(),
            Type::Object(None, members) => {
                let members: Vec<_> = members
                    .iter()
                    .map(|(key, of)| (key.clone(), self.near(of)))
                    .collect();
                self.declare(&members, false)
            }
            Type::Tuple(items) if items.len() == 2 => {
                format!("({}, {})", self.rust(&items[0]), self.rust(&items[1]))
            }
            Type::Tagged => "Tagged".to_owned(),
            Type::Map => "BTreeMap<String, i32>".to_owned(),
            Type::Tuple(_) | Type::Json => "Value".to_owned(),
        }
    }

    /// Mostly `of` itself, and else another type for the same JSON.
    pub fn near(&mut self, of: &Type) -> Type {
        match (of, self.rng.u8(..14)) {
            (_, 0) => Type::Optional(Box::new(of.clone())),
            (_, 1) => Type::Json,
            (Type::Integer(_), 2) => self.pick(&[
                Type::Float("f64"),
                Type::Integer("i64"),
                Type::Integer("u8"),
            ]),
            (Type::Text(_), 2 | 3) => Type::Text(self.pick(&["String", "Id"])),
            (Type::Object(_, members), 2..5) => Type::Object(None, members.clone()),
            _ => of.clone(),
        }
    }

    /// Rust for a slice of JSON texts.
    pub fn samples(&mut self, of: &Type) -> String {
        format!("&{:?}", [(); 5].map(|()| self.sample(of).to_string()))
    }

    fn sample(&mut self, of: &Type) -> Value {
        match of {
            Type::Integer("u64") if self.chance(5) => u64::MAX.into(),
            Type::Integer("i64" | "i32") if self.chance(20) => {
                self.pick(&[-3, i32::MAX, i32::MIN]).into()
            }
            Type::Integer(_) => self.rng.u8(..5).into(),
            Type::Float(_) => self.pick(&[0.1, 2.0, -0.0, 2.5, 1e21]).into(),
            Type::Bool => self.rng.bool().into(),
            Type::Text("Tier") => self.pick(&["gold", "plain"]).into(),
            Type::Text(_) => self
                .pick(&["", "gold", "2", "a \"text\"\n that is not short, \u{e9}"])
                .into(),
            Type::Optional(_) if self.chance(25) => Value::Null,
            Type::Optional(inner) => self.sample(inner),
            Type::List(item) => (0..self.pick(&[0, 1, 2, 3, 3]))
                .map(|_| self.sample(item))
                .collect(),
            Type::Object(_, members) => members
                .iter()
                .map(|(key, of)| (key.clone(), self.sample(of)))
                .collect(),
            Type::Tuple(items) => items.iter().map(|item| self.sample(item)).collect(),
            Type::Tagged => self.pick(&[
                json!({"kind": "One", "a": 1}),
                json!({"kind": "Two", "a": 2, "b": "x"}),
            ]),
            Type::Map => json!({"a": 1, "b": 2}),
            Type::Json => self.pick(&[
                json!(1),
                json!("gold"),
                json!([[1], {"a": [2]}]),
                json!({"b": null, "a": 3}),
            ]),
        }
    }
}

impl Type {
    /// Each path into it, as in `.a[0]`, and what that leads to. With `maps`, a name also applies to
    /// the items of a list, as in JSONata.
    pub fn paths(&self, maps: bool) -> Vec<(String, Self)> {
        let below = |step: String, of: &Self| {
            let inner = of.paths(maps).into_iter();
            inner
                .map(|(rest, of)| (format!("{step}{rest}"), of))
                .collect::<Vec<_>>()
        };
        let mut paths = vec![(String::new(), self.clone())];
        match self {
            Self::Object(_, members) => paths.extend(
                members
                    .iter()
                    .flat_map(|(key, of)| below(format!(".{key}"), of)),
            ),
            Self::Tuple(items) => paths.extend(
                items
                    .iter()
                    .enumerate()
                    .flat_map(|(at, of)| below(format!("[{at}]"), of)),
            ),
            Self::Tagged | Self::Map => paths.push((".a".to_owned(), Self::Integer("i32"))),
            Self::List(item) if maps && matches!(**item, Self::Object(..)) => {
                paths.push((".a".to_owned(), Self::Json));
            }
            Self::List(item) if !matches!(**item, Self::Object(..)) => {
                paths.push(("[0]".to_owned(), (**item).clone()));
            }
            _ => {}
        }
        paths
    }

    /// With a member set, if it is an object.
    pub fn with(&self, keys: &[&str], value: Self) -> Self {
        let [key, rest @ ..] = keys else {
            return value;
        };
        let mut members = match self {
            Self::Object(_, members) => members.clone(),
            _ => Vec::new(),
        };
        let old = members
            .iter()
            .position(|it| it.0 == *key)
            .map(|at| members.remove(at).1);
        members.push((
            (*key).to_owned(),
            old.unwrap_or(Self::Json).with(rest, value),
        ));
        Self::Object(None, members)
    }
}
