//! Machines that are mostly a loop of Pass and Choice states, in both query languages.
//!
//! They expect the input that `tests/compare/loops.rs` makes, and often spoil its shape.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// The share of states that are in JSONata.
const JSONATA: f64 = 0.35;

const INTEGERS: &[&str] = &[
    "$.i",
    "$.a",
    "$.b",
    "$.limit",
    "$.n.x",
    "$.n.y",
    "$.list[1]",
    "$u",
    "$v.k",
];
const OTHERS: &[&str] = &["$.text", "$.flag", "$.n", "$.list", "$v", "$.absent", "$"];
const MEMBERS: &[&str] = &["a", "b", "flag", "i", "limit", "list", "n", "text"];

pub fn machine(rng: &mut Rng) -> Value {
    let mut body: Vec<Value> = (0..rng.usize(..4)).map(|_| state(rng)).collect();
    body.insert(rng.usize(..=body.len()), advance(rng));
    let name = |index: usize| match body.get(index) {
        Some(_) => format!("S{index}"),
        None => "Head".into(),
    };
    let mut states = Map::new();
    for (index, state) in body.iter().enumerate() {
        let mut state = state.clone();
        if state["Type"] == "Choice" {
            let target = [name(index + 2), "Report".into()][usize::from(rng.u8(..4) == 0)].clone();
            state["Choices"][0]["Next"] = target.into();
            state["Default"] = name(index + 1).into();
        } else {
            state["Next"] = name(index + 1).into();
        }
        states.insert(name(index), state);
    }
    let start = json!({"Type": "Pass", "Assign": {"u.$": "$.a", "v.$": "$.n"}, "Next": "Tag"});
    let tag = json!({"Type": "Pass", "Assign": {"v": {"k.$": "$v.x", "s": "v"}}, "Next": "Head"});
    let report = json!({
        "Type": "Task",
        "Resource": "report",
        "Parameters": {"data.$": "$", "u.$": "$u", "v.$": "$v", "id.$": "States.UUID()"},
        "End": true,
    });
    for (name, state) in [
        ("Start", start),
        ("Tag", tag),
        ("Head", head(rng)),
        ("Report", report),
    ] {
        states.insert(name.into(), state);
    }
    json!({"StartAt": "Start", "States": states})
}

fn head(rng: &mut Rng) -> Value {
    let more = json!({"Variable": "$.i", "NumericLessThanPath": "$.limit"});
    let (mut rule, stays) = match rng.u8(..4) {
        _ if rng.f64() < JSONATA => {
            let test = format!(
                "{{% $states.input.i < $states.input.limit and ({} or $u = $u) %}}",
                query_test(rng)
            );
            let rules = json!([{"Condition": test, "Next": "S0"}]);
            return json!({"Type": "Choice", "QueryLanguage": "JSONata", "Choices": rules, "Default": "Report"});
        }
        0 => (json!({"Not": more}), false),
        1 => (json!({"And": [more, test(rng, 1)]}), true),
        _ => (more, true),
    };
    let (next, default) = if stays {
        ("S0", "Report")
    } else {
        ("Report", "S0")
    };
    rule["Next"] = next.into();
    json!({"Type": "Choice", "Choices": [rule], "Default": default})
}

/// A state that adds to `$.i`, so that most loops end.
fn advance(rng: &mut Rng) -> Value {
    let step = rng.u8(1..4);
    if rng.f64() < JSONATA {
        let output = format!("{{% $merge([$states.input, {{'i': $states.input.i + {step}}}]) %}}");
        return json!({"Type": "Pass", "QueryLanguage": "JSONata", "Output": output});
    }
    let mut template = rebuilt(rng);
    template.remove("i");
    template.insert("i.$".into(), format!("States.MathAdd($.i, {step})").into());
    json!({"Type": "Pass", "Parameters": template})
}

fn state(rng: &mut Rng) -> Value {
    if rng.f64() < JSONATA {
        return query_state(rng);
    }
    let target = pick(
        rng,
        &[
            "$.a",
            "$.b",
            "$.n.x",
            "$.n.y",
            "$.new",
            "$.new.deep",
            "$.list[1]",
        ],
    );
    let mut state = match rng.u8(..9) {
        0 | 1 => json!({"Type": "Choice", "Choices": [test(rng, 2)]}),
        2 => json!({"Type": "Pass", "InputPath": operand(rng), "ResultPath": target}),
        3 => json!({"Type": "Pass", "Result": constant(rng), "ResultPath": target}),
        4 => {
            json!({"Type": "Pass", "Parameters": {"x.$": field(rng), "y.$": field(rng)}, "ResultPath": "$.n"})
        }
        5 => {
            json!({"Type": "Pass", "Parameters": rebuilt(rng), "ResultPath": "$.wrap", "OutputPath": "$.wrap"})
        }
        6 => json!({"Type": "Pass", "Parameters": rebuilt(rng)}),
        7 => {
            json!({"Type": "Pass", "Parameters": {"twice": ["x"], "one.$": "$", "two.$": "$"}, "OutputPath": "$.two"})
        }
        _ => json!({"Type": "Pass"}),
    };
    // After these, `$` in `Assign` is still the whole document.
    if state.get("ResultPath").is_none() && state.get("OutputPath").is_none() {
        let assign = match rng.u8(..3) {
            0 => json!({"u.$": field(rng)}),
            1 => json!({"u.$": "$v.k", "v": {"k.$": field(rng), "s": "v"}}),
            _ => return state,
        };
        match state.get_mut("Choices") {
            Some(rules) if rng.bool() => rules[0]["Assign"] = assign,
            _ => state["Assign"] = assign,
        }
    }
    state
}

/// A template for the whole document, with a few of its members changed.
fn rebuilt(rng: &mut Rng) -> Map<String, Value> {
    let member = |name: &&str| match (*name, rng.u8(..12)) {
        ("a" | "b", ..6) => (format!("{name}.$"), field(rng).into()),
        ("text", ..3) => ((*name).to_owned(), constant(rng)),
        ("list", ..4) => (
            "list.$".into(),
            format!("States.Array(7, {})", field(rng)).into(),
        ),
        _ => (format!("{name}.$"), format!("$.{name}").into()),
    };
    MEMBERS.iter().map(member).collect()
}

fn field(rng: &mut Rng) -> String {
    match rng.u8(..8) {
        0..3 => operand(rng).into(),
        3 => format!("States.MathAdd({}, {})", operand(rng), operand(rng)),
        _ => format!("States.MathAdd({}, {})", operand(rng), amount(rng)),
    }
}

fn operand(rng: &mut Rng) -> &'static str {
    let paths = if rng.u8(..12) == 0 { OTHERS } else { INTEGERS };
    pick(rng, paths)
}

fn amount(rng: &mut Rng) -> i64 {
    pick(
        rng,
        &[
            1,
            1,
            2,
            -1,
            -3,
            7,
            0,
            100,
            9_999,
            10_000_000,
            -10_000_000,
            1 << 31,
        ],
    )
}

fn constant(rng: &mut Rng) -> Value {
    let all =
        json!([0, 5, 2.0, 2.5, "go", "a string that is not inline", null, true, [1], {"z": 1}]);
    all[rng.usize(..10)].clone()
}

fn test(rng: &mut Rng, depth: u8) -> Value {
    let order = pick(
        rng,
        &[
            "Equals",
            "LessThan",
            "GreaterThan",
            "LessThanEquals",
            "GreaterThanEquals",
        ],
    );
    match rng.u8(..if depth == 0 { 7 } else { 10 }) {
        0 | 1 => json!({"Variable": operand(rng), format!("Numeric{order}"): rng.i32(-5..150)}),
        2 | 3 => json!({"Variable": operand(rng), format!("Numeric{order}Path"): operand(rng)}),
        4 => json!({"Variable": "$.text", format!("String{order}"): "go"}),
        5 => json!({"Variable": "$.flag", "BooleanEquals": true}),
        6 => {
            let test = pick(rng, &["IsPresent", "IsNumeric", "IsNull", "IsString"]);
            json!({"Variable": pick(rng, &["$.new", "$.a", "$.text", "$u", "$"]), test: rng.bool()})
        }
        7 => json!({"Not": test(rng, depth - 1)}),
        8 => json!({"And": [test(rng, depth - 1), test(rng, depth - 1)]}),
        _ => json!({"Or": [test(rng, depth - 1), test(rng, depth - 1)]}),
    }
}

fn query_state(rng: &mut Rng) -> Value {
    let wrap = |text: String| format!("{{% {text} %}}");
    let (one, other) = (query(rng, 2), query(rng, 1));
    let mut state = match rng.u8(..4) {
        0 => json!({"Type": "Choice", "Choices": [{"Condition": wrap(query_test(rng))}]}),
        1 => {
            json!({"Type": "Pass", "Assign": {"u": wrap(one), "v": wrap(format!("{{'k': {other}, 's': $v.s}}"))}})
        }
        2 => {
            json!({"Type": "Pass", "Output": wrap(format!("$merge([$states.input, {{'b': {one}, 'new': {other}}}])"))})
        }
        _ => {
            let copy = |name: &&str| {
                (
                    (*name).to_owned(),
                    wrap(format!("$states.input.{name}")).into(),
                )
            };
            let mut output: Map<_, _> = MEMBERS.iter().map(copy).collect();
            output["a"] = wrap(one).into();
            if rng.bool() {
                output["list"] = json!([0, wrap(other)]);
            }
            json!({"Type": "Pass", "Output": output})
        }
    };
    state["QueryLanguage"] = "JSONata".into();
    state
}

fn query(rng: &mut Rng, depth: u8) -> String {
    match rng.u8(..if depth == 0 { 3 } else { 9 }) {
        0 => amount(rng).to_string(),
        1 | 2 => match operand(rng).strip_prefix('$') {
            Some(variable @ ("u" | "v" | "v.k")) => format!("${variable}"),
            path => format!("$states.input{}", path.unwrap_or_default()),
        },
        3 => format!("-({})", query(rng, depth - 1)),
        _ => {
            let operator = pick(rng, &["+", "+", "-", "*", "%"]);
            format!(
                "({} {operator} {})",
                query(rng, depth - 1),
                query(rng, depth - 1)
            )
        }
    }
}

fn query_test(rng: &mut Rng) -> String {
    match rng.u8(..5) {
        0 => "$states.input.flag".into(),
        1 => format!("$states.input.text {} 'go'", pick(rng, &["=", "!="])),
        _ => {
            let operator = pick(rng, &["=", "!=", "<", "<=", ">", ">="]);
            format!("{} {operator} {}", query(rng, 1), query(rng, 0))
        }
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
