//! Random machines that reshape their data and read it, for testing "can never match".
//!
//! Names come from a tiny alphabet, so that reads often match. A state makes all of its reads
//! whenever it runs: if a Task's handler is called, or another state exits, they all matched.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const NAMES: [&str; 2] = ["a", "b"];

pub fn machine(rng: &mut Rng) -> Value {
    let mut generator = Generator { rng, scopes: 0 };
    let mut machine = generator.scope(12, true);
    let start = machine["StartAt"].take();
    let (data, variable) = (generator.object(2), generator.object(1));
    machine["States"]["Start"] =
        json!({"Type": "Pass", "Result": data, "Assign": {"v": variable}, "Next": start});
    machine["StartAt"] = "Start".into();
    machine
}

struct Generator<'a> {
    rng: &'a mut Rng,
    scopes: usize,
}

impl Generator<'_> {
    fn scope(&mut self, length: usize, is_top: bool) -> Value {
        self.scopes += 1;
        let names: Vec<_> = (0..=length)
            .map(|index| format!("S{}-{index}", self.scopes))
            .collect();
        let mut states = Map::new();
        for pair in names.windows(2) {
            let (next, elsewhere) = (&pair[1], &names[self.rng.usize(..=length)]);
            states.insert(pair[0].clone(), self.state(next, elsewhere, is_top));
        }
        states.insert(names[length].clone(), json!({"Type": "Succeed"}));
        json!({"StartAt": names[0], "States": states})
    }

    fn state(&mut self, next: &str, elsewhere: &str, is_top: bool) -> Value {
        let mut state = match self.rng.usize(..if is_top { 14 } else { 11 }) {
            0..4 => return self.probe(next),
            4 | 5 => return self.choice(next, elsewhere),
            6 => json!({"Type": "Pass", "Result": self.object(2)}),
            7 => {
                json!({"Type": "Pass", "Parameters": {"a.$": self.computed(), "b": self.literal(1)}})
            }
            8 => {
                let output = format!("{{% {} %}}", self.constructor());
                return json!({"Type": "Pass", "QueryLanguage": "JSONata", "Output": output, "Next": next});
            }
            9 | 10 => {
                let catcher = json!({"ErrorEquals": ["States.ALL"], "ResultPath": self.result_path(), "Next": elsewhere});
                json!({"Type": "Task", "Resource": "work", "ResultSelector": {"a.$": "$", "b": self.literal(1)}, "Catch": [catcher]})
            }
            11 => json!({"Type": "Pass", "Result": self.object(1), "Assign": {"v.$": "$"}}),
            12 => {
                json!({"Type": "Parallel", "Branches": [self.scope(2, false), self.scope(1, false)]})
            }
            _ => {
                let selector = json!({"a.$": "$$.Map.Item.Value", "b.$": "$"});
                json!({"Type": "Map", "ItemsPath": "$$.Execution.Input", "ItemSelector": selector, "ItemProcessor": self.scope(2, false)})
            }
        };
        state["ResultPath"] = self.result_path();
        state["Next"] = next.into();
        state
    }

    /// A Task that reads one path and, whatever comes of that, leaves the data alone.
    fn probe(&mut self, next: &str) -> Value {
        let mut catcher = json!({"ErrorEquals": ["States.ALL"], "Next": next});
        let mut task = json!({"Type": "Task", "Resource": "probe", "Next": next});
        if self.rng.bool() {
            task["Parameters"] = json!({"read.$": self.path("$", 3)});
            (task["ResultPath"], catcher["ResultPath"]) = (Value::Null, Value::Null);
        } else {
            task["QueryLanguage"] = "JSONata".into();
            task["Arguments"] =
                json!({"read": format!("{{% {} %}}", self.path("$states.input", 3))});
            let input = json!("{% $states.input %}");
            (task["Output"], catcher["Output"]) = (input.clone(), input);
        }
        task["Catch"] = json!([catcher]);
        task
    }

    fn choice(&mut self, next: &str, elsewhere: &str) -> Value {
        let path = self.path("$", 2);
        let present = json!({"Variable": path, "IsPresent": true});
        let mut rule = match self.rng.usize(..5) {
            0 => present,
            1 => json!({"Not": present}),
            2 => json!({"And": [present, {"Variable": path, "NumericGreaterThan": 0}]}),
            3 => json!({"And": [present, {"Variable": path, "IsString": self.rng.bool()}]}),
            _ => {
                let path = self.path("$states.input", 2);
                let condition = format!("{{% $exists({path}) and {path} != 'x' %}}");
                let rule = json!({"Condition": condition, "Next": elsewhere});
                return json!({"Type": "Choice", "QueryLanguage": "JSONata", "Choices": [rule], "Default": next});
            }
        };
        rule["Next"] = elsewhere.into();
        json!({"Type": "Choice", "Choices": [rule], "Default": next})
    }

    fn computed(&mut self) -> String {
        let path = self.path("$", 1);
        match self.rng.usize(..5) {
            0 => "$".to_owned(),
            1 => format!("States.Array($, {path})"),
            2 => "States.JsonMerge($, $v, false)".to_owned(),
            3 => "States.ArrayGetItem(States.Array($v, $), 1)".to_owned(),
            _ => path,
        }
    }

    fn constructor(&mut self) -> String {
        match self.rng.usize(..4) {
            0 => "$merge([$v, {'b': $states.input}])".to_owned(),
            1 => "{'a': $states.input, 'b': [$v, $v]}".to_owned(),
            2 => "$states.input.a ? $states.input.a : $v".to_owned(),
            _ => self.path("$states.input", 1),
        }
    }

    fn path(&mut self, input: &str, most_steps: usize) -> String {
        let mut path = if self.rng.usize(..5) == 0 {
            "$v"
        } else {
            input
        }
        .to_owned();
        for _ in 0..self.rng.usize(1..=most_steps) {
            path += [".a", ".a", ".a", ".b", ".b", ".b", "[0]", "[1]"][self.rng.usize(..8)];
        }
        path
    }

    fn result_path(&mut self) -> Value {
        let paths = ["$", "$.a", "$.a", "$.b", "$.b", "$.a.b"];
        paths.get(self.rng.usize(..=paths.len())).copied().into()
    }

    fn object(&mut self, depth: usize) -> Value {
        let members =
            NAMES.map(|name| (self.rng.usize(..5) > 0).then(|| (name, self.literal(depth))));
        members.into_iter().flatten().collect()
    }

    fn literal(&mut self, depth: usize) -> Value {
        match self.rng.usize(..if depth == 0 { 3 } else { 9 }) {
            0 => self.rng.u8(..2).into(),
            1 => "x".into(),
            2 => Value::Null,
            3 | 4 => (0..self.rng.usize(..3))
                .map(|_| self.literal(depth - 1))
                .collect(),
            _ => self.object(depth - 1),
        }
    }
}
