//! Random states, of every kind, with branches that meet again and with loops.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::expressions::Roots;
use super::types::Type;
use super::{Generator, Known};

/// A `States` object that is being written.
struct Scope {
    states: Map<String, Value>,
    start: Option<String>,
    /// The places, as JSON pointers, that are to name the next state.
    open: Vec<String>,
    known: Known,
    /// What the names of its own variables start with.
    prefix: String,
    /// How much deeper scopes may nest.
    depth: u8,
}

impl Scope {
    /// Adds a state after those that are open, and gives the pointer to it.
    fn add(&mut self, name: &str, state: Value) -> String {
        self.lead_to(name);
        self.start.get_or_insert_with(|| name.to_owned());
        self.states.insert(name.to_owned(), state);
        format!("{name}/")
    }

    fn lead_to(&mut self, next: &str) {
        for pointer in self.open.drain(..) {
            let (state, rest) = pointer.split_once('/').expect("it names a state");
            let place = rest
                .split('/')
                .fold(&mut self.states[state], |value, step| {
                    match step.parse::<usize>() {
                        Ok(index) => &mut value[index],
                        Err(_) => &mut value[step],
                    }
                });
            *place = next.into();
        }
    }

    fn roots(&self, is_jsonata: bool, input: &Type) -> Roots {
        let root = if is_jsonata { "$states.input" } else { "$" };
        let variables = self
            .known
            .variables
            .iter()
            .map(|(name, of)| (format!("${name}"), of.clone()));
        Roots {
            is_jsonata,
            roots: [(root.to_owned(), input.clone())]
                .into_iter()
                .chain(variables)
                .collect(),
        }
    }
}

impl Generator {
    /// Gives the scope, and the type of its output.
    pub fn scope(&mut self, known: Known, length: usize, depth: u8) -> (Value, Type) {
        let mut scope = Scope {
            states: Map::new(),
            start: None,
            open: Vec::new(),
            known,
            prefix: self.name("v"),
            depth,
        };
        for _ in 0..length {
            self.block(&mut scope);
        }
        if self.chance(50) {
            self.state(&mut scope, false, 0);
        }
        scope.add(&self.name("Done"), json!({"Type": "Succeed"}));
        (
            json!({"StartAt": scope.start, "States": scope.states}),
            scope.known.data,
        )
    }

    fn block(&mut self, scope: &mut Scope) {
        let (keeps, kind) = (self.chance(70), self.rng.u8(..10));
        match self.rng.u8(..10) {
            0 | 1 => self.choice(scope),
            2 => self.repeat(scope),
            _ => self.state(scope, keeps, kind),
        }
    }

    /// Two or three ways that meet again.
    fn choice(&mut self, scope: &mut Scope) {
        let is_jsonata = self.chance(35);
        let roots = scope.roots(is_jsonata, &scope.known.data);
        let rules: Vec<_> = (0..self.rng.usize(1..3))
            .map(|_| {
                if is_jsonata {
                    json!({"Condition": format!("{{% {} %}}", self.test(&roots, 1))})
                } else {
                    self.rule(&roots, 1)
                }
            })
            .collect();
        let state =
            json!({"Type": "Choice", "QueryLanguage": language(is_jsonata), "Choices": rules});
        let (at, before) = (scope.add(&self.name("Choice"), state), scope.known.clone());
        let mut open = Vec::from_iter(self.chance(95).then(|| format!("{at}Default")));
        for index in 0..rules.len() {
            scope.open = vec![format!("{at}Choices/{index}/Next")];
            let (keeps, kind) = (self.chance(92), self.rng.u8(..8));
            self.state(scope, keeps, kind);
            open.append(&mut scope.open);
            scope.known = before.clone();
        }
        scope.open = open;
    }

    /// A loop that counts in a variable. One without a body may be long enough to yield.
    fn repeat(&mut self, scope: &mut Scope) {
        let (counter, head) = (self.name(&format!("{}n", scope.prefix)), self.name("More"));
        let at = scope.add(
            &self.name("Zero"),
            json!({"Type": "Pass", "Assign": {&counter: 0}}),
        );
        scope.open.push(at + "Next");
        let length = self.rng.usize(..3);
        let turns = if length == 0 {
            self.pick(&[3, 127, 300])
        } else {
            self.rng.u16(1..4)
        };
        let rule = json!({"Variable": format!("${counter}"), "NumericLessThan": turns});
        let at = scope.add(&head, json!({"Type": "Choice", "Choices": [rule]}));
        scope.open.push(format!("{at}Choices/0/Next"));
        for _ in 0..length {
            let kind = self.rng.u8(..10);
            self.state(scope, true, kind);
        }
        let increment = if self.rng.bool() {
            json!({"Type": "Pass", "Assign": {format!("{counter}.$"): format!("States.MathAdd(${counter}, 1)")}, "Next": head})
        } else {
            json!({"Type": "Pass", "QueryLanguage": "JSONata", "Assign": {&counter: format!("{{% ${counter} + 1 %}}")}, "Next": head})
        };
        scope.add(&self.name("Count"), increment);
        scope.open.push(at + "Default");
        scope.known.variables.push((counter, Type::Integer("i64")));
    }

    /// One state. If it `keeps` the data, it only adds to that.
    fn state(&mut self, scope: &mut Scope, keeps: bool, kind: u8) {
        let is_jsonata = self.chance(35);
        let mut state = json!({"QueryLanguage": language(is_jsonata)});
        let mut input = scope.known.data.clone();
        let whole = Roots {
            is_jsonata,
            roots: vec![("$".to_owned(), input.clone())],
        };
        if !is_jsonata
            && kind != 7
            && self.chance(15)
            && let Some((path, of)) = self.path(&whole, |_| true)
        {
            (state["InputPath"], input) = (path.into(), of);
        }
        let roots = scope.roots(is_jsonata, &input);
        let result = match kind {
            0 | 1 => {
                state["Type"] = "Pass".into();
                (!is_jsonata).then(|| self.parameters(&mut state, &roots, 85))
            }
            7 => {
                let seconds = self.path(&roots, |it| *it == Type::Integer("u8"));
                state["Type"] = "Wait".into();
                match seconds {
                    Some((path, _)) if is_jsonata => {
                        state["Seconds"] = format!("{{% {path} %}}").into();
                    }
                    Some((path, _)) => state["SecondsPath"] = path.into(),
                    None => state["Seconds"] = self.rng.u8(..3).into(),
                }
                None
            }
            8 if scope.depth > 0 => Some(self.parallel(&mut state, scope, &roots)),
            9 if scope.depth > 0 => self.map(&mut state, scope, &roots),
            _ => None,
        };
        let result = result.or_else(|| {
            state["Type"]
                .is_null()
                .then(|| self.task(&mut state, &roots))
        });
        let has_work = !matches!(state["Type"].as_str(), Some("Pass" | "Wait"));
        let catches = has_work && self.recovery(&mut state, is_jsonata);
        self.exit(&mut state, scope, roots, result, keeps);
        let at = scope.add(&self.name("S"), state);
        if catches {
            scope.open.push(format!("{at}Catch/0/Next"));
            if self.chance(40) {
                scope.add(
                    &self.name("Fail"),
                    json!({"Type": "Fail", "Error": "Caught", "CausePath": "$.error.Error"}),
                );
            }
        }
        scope.open.push(at + "Next");
    }

    /// Sets `Parameters` or `Arguments` with this chance, and gives the type of the outcome.
    fn parameters(&mut self, state: &mut Value, roots: &Roots, percent: u8) -> Type {
        if !self.chance(percent) {
            return roots.roots[0].1.clone();
        }
        let (template, of) = self.template(roots, 1);
        state[if roots.is_jsonata {
            "Arguments"
        } else {
            "Parameters"
        }] = template;
        of
    }

    fn task(&mut self, state: &mut Value, roots: &Roots) -> Type {
        let (method, argument) = (self.name("task"), self.parameters(state, roots, 75));
        let result = if self.chance(75) {
            self.structure(1)
        } else {
            self.any_type(1)
        };
        let (argument, returned) = match (&argument, self.rng.u8(..10)) {
            (_, 0) => ("Value".to_owned(), "Value".to_owned()),
            (Type::Object(None, members), 1..5) => {
                (self.declare(members, true), self.rust(&result))
            }
            (_, 5) => (format!("&{}", self.rust(&argument)), self.rust(&result)),
            _ => (self.rust(&argument), self.rust(&result)),
        };
        if returned != "Value" || argument != "Value" {
            _ = write!(self.declarations, "fn {method}({argument}) -> {returned};");
        }
        let samples = self.samples(&result);
        _ = writeln!(
            self.handlers,
            r#"async fn {method}(&self, input: {argument}, cx: TaskContext<'_>) -> Result<{returned}, TaskError> {{
                self.act(format!("{{input:?}}"), cx, {samples}).await
            }}"#
        );
        (state["Type"], state["Resource"]) = ("Task".into(), method.clone().into());
        match self.rng.u8(..25) {
            0 => state["HeartbeatSeconds"] = 4.into(),
            1 if roots.is_jsonata => state["TimeoutSeconds"] = "{% 1 + 2 %}".into(),
            2..18 => state["TimeoutSeconds"] = self.rng.u8(1..6).into(),
            _ => {}
        }
        let field = if roots.is_jsonata {
            "Arguments"
        } else {
            "Parameters"
        };
        if state.get(field).is_none() || !self.chance(25) {
            return result;
        }
        state["Resource"] = "arn:aws:states:::lambda:invoke".into();
        state[field] = json!({"FunctionName": method, "Payload": state[field]});
        Type::Object(
            None,
            vec![
                ("Payload".into(), result),
                ("StatusCode".into(), Type::Integer("u32")),
            ],
        )
    }

    fn inner(&mut self, scope: &Scope, data: Type) -> (Value, Type) {
        let (variables, length) = (scope.known.variables.clone(), self.rng.usize(1..3));
        self.scope(Known { data, variables }, length, scope.depth - 1)
    }

    fn parallel(&mut self, state: &mut Value, scope: &Scope, roots: &Roots) -> Type {
        let input = self.parameters(state, roots, 30);
        let (branches, outputs): (Vec<_>, _) = (0..self.rng.usize(1..4))
            .map(|_| self.inner(scope, input.clone()))
            .unzip();
        (state["Type"], state["Branches"]) = ("Parallel".into(), branches.into());
        Type::Tuple(outputs)
    }

    fn map(&mut self, state: &mut Value, scope: &Scope, roots: &Roots) -> Option<Type> {
        let (path, Type::List(item)) = self.path(roots, |it| matches!(it, Type::List(_)))? else {
            return None;
        };
        let mut item = *item;
        if roots.is_jsonata {
            state["Items"] = format!("{{% {path} %}}").into();
        } else {
            state["ItemsPath"] = path.into();
        }
        if self.chance(60) {
            let (mut roots, root) = (
                roots.clone(),
                if roots.is_jsonata {
                    "$states.context"
                } else {
                    "$$"
                },
            );
            roots
                .roots
                .push((format!("{root}.Map.Item.Index"), Type::Integer("u32")));
            roots
                .roots
                .extend([(); 3].map(|()| (format!("{root}.Map.Item.Value"), item.clone())));
            (state["ItemSelector"], item) = self.template(&roots, 1);
        }
        match self.rng.u8(..20) {
            0 => state["ToleratedFailureCount"] = 1.into(),
            1..8 => state["MaxConcurrency"] = self.rng.u8(1..3).into(),
            _ => {}
        }
        let output;
        state["Type"] = "Map".into();
        (state["ItemProcessor"], output) = self.inner(scope, item);
        Some(Type::List(Box::new(output)))
    }

    /// Whether it has added a catcher.
    fn recovery(&mut self, state: &mut Value, is_jsonata: bool) -> bool {
        let errors = [
            json!(["A"]),
            json!(["States.ALL"]),
            json!(["States.Timeout", "B"]),
        ];
        if self.chance(50) {
            let (errors, jitter) = (self.pick(&errors), self.pick(&["FULL", "NONE"]));
            state["Retry"] = json!([{"ErrorEquals": errors, "MaxAttempts": self.rng.u8(1..3), "JitterStrategy": jitter}]);
        }
        let catches = self.chance(45);
        if catches {
            state["Catch"] = json!([{"ErrorEquals": self.pick(&errors)}]);
            match (is_jsonata, self.chance(85)) {
                (true, true) => state["Catch"][0]["Output"] = "{% $states.input %}".into(),
                (false, true) => state["Catch"][0]["ResultPath"] = "$.error".into(),
                _ => {}
            }
        }
        catches
    }

    fn exit(
        &mut self,
        state: &mut Value,
        scope: &mut Scope,
        mut roots: Roots,
        result: Option<Type>,
        keeps: bool,
    ) {
        match &result {
            Some(result) if roots.is_jsonata => roots
                .roots
                .extend([(); 2].map(|()| ("$states.result".to_owned(), result.clone()))),
            Some(result) => roots.roots[0].1 = result.clone(),
            None => {}
        }
        if self.chance(if roots.is_jsonata { 70 } else { 15 }) {
            let (name, (suffix, value, of)) = (
                format!("{}x{}", scope.prefix, self.rng.u8(..3)),
                self.member(&roots, 1),
            );
            state["Assign"] = json!({format!("{name}{suffix}"): value});
            scope.known.variables.retain(|it| it.0 != name);
            scope.known.variables.push((name, of));
        }
        let data = &mut scope.known.data;
        match result {
            _ if roots.is_jsonata && keeps => state["Output"] = "{% $states.input %}".into(),
            _ if roots.is_jsonata && self.chance(70) => {
                (state["Output"], *data) = self.template(&roots, 1);
            }
            None => {}
            Some(result) if roots.is_jsonata => *data = result,
            Some(mut result) => {
                if state["Type"] != "Pass" && self.chance(30) {
                    (state["ResultSelector"], result) = self.template(&roots, 1);
                }
                let keys =
                    self.pick(&[&["r"][..], &["s"], &["t"], &["u", "v"], &["u", "w"], &["f"]]);
                match (keeps, matches!(data, Type::Object(..)) && self.chance(93)) {
                    (false, _) => *data = result,
                    (true, false) => state["ResultPath"] = Value::Null,
                    (true, true) => {
                        (state["ResultPath"], *data) = (
                            format!("$.{}", keys.join(".")).into(),
                            data.with(keys, result),
                        );
                    }
                }
                roots.roots = vec![("$".to_owned(), data.clone())];
                if !keeps
                    && self.chance(20)
                    && let Some((path, of)) = self.path(&roots, |_| true)
                {
                    (state["OutputPath"], *data) = (path.into(), of);
                }
            }
        }
    }
}

fn language(is_jsonata: bool) -> &'static str {
    if is_jsonata { "JSONata" } else { "JSONPath" }
}
