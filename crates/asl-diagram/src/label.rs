//! The words on a diagram. They are plain text, free of control characters; each format escapes them.

use asl_codegen::__private::{
    Condition, Expr, ExprKind, Kind, Order, Path, Piece, Rule, State, TypeTest, Wait,
};

use crate::history::{Status, Tally};

const TITLE_COLUMNS: usize = 32;
const CAPTION_COLUMNS: usize = 36;
const REASON_COLUMNS: usize = 32;
const LINES_PER_REASON: usize = 4;
const REASONS_PER_EDGE: usize = 4;

/// A state's name, whole.
pub fn title(name: &str) -> Vec<String> {
    wrapped(name, TITLE_COLUMNS, usize::MAX)
}

pub fn caption(state: &State, visits: Option<&Tally>) -> String {
    let (kind, detail) = match &state.kind {
        Kind::Pass(_) => ("Pass", None),
        Kind::Task(task) => (
            "Task",
            Some(task.callee.words().trim_matches('_').to_owned()),
        ),
        Kind::Choice(_) => ("Choice", None),
        Kind::Wait(Wait::Seconds(seconds)) => ("Wait", Some(value(seconds) + " s")),
        Kind::Wait(Wait::Timestamp(time)) => ("Wait", Some(format!("until {}", value(time)))),
        Kind::Succeed => ("Succeed", None),
        Kind::Fail { error, .. } => ("Fail", error.as_ref().map(value)),
        Kind::Parallel(_) => ("Parallel", None),
        Kind::Map(map) if map.distributed => ("Distributed Map", map.items.as_ref().map(value)),
        Kind::Map(map) => ("Map", map.items.as_ref().map(value)),
    };
    let mut parts = vec![kind.to_owned()];
    // Colour alone does not tell everyone what happened.
    if let Some(tally) = visits {
        let outcome = match tally.status {
            Status::Caught => "error caught",
            Status::Running | Status::Aborted => "unfinished",
            status => status.name(),
        };
        parts.extend((tally.visits() > 1).then(|| format!("{} visits", tally.visits())));
        parts.push(outcome.to_owned());
    } else {
        parts.extend(detail.map(|it| shortened(&printable(&it), CAPTION_COLUMNS)));
        parts.extend((!state.retry.is_empty()).then(|| "retries".to_owned()));
    }
    parts.join(" · ")
}

/// The rule's comment, else its condition.
pub fn rule(rule: &Rule) -> String {
    let comment = rule.comment.clone().filter(|it| !it.trim().is_empty());
    comment.unwrap_or_else(|| condition(&rule.condition))
}

/// The lines of an edge's label.
pub fn reasons(reasons: &[String]) -> Vec<String> {
    let shown = reasons.iter().take(REASONS_PER_EDGE).enumerate();
    let mut lines: Vec<_> = shown
        .flat_map(|(index, reason)| {
            let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
            let joint = if index == 0 { "" } else { "or " };
            wrapped(
                &format!("{joint}{reason}"),
                REASON_COLUMNS,
                LINES_PER_REASON,
            )
        })
        .collect();
    if reasons.len() > REASONS_PER_EDGE {
        lines.push(format!("or {} more", reasons.len() - REASONS_PER_EDGE));
    }
    lines
}

fn condition(it: &Condition) -> String {
    let nested = |it: &Condition| match it {
        Condition::And(_) | Condition::Or(_) => format!("({})", condition(it)),
        _ => condition(it),
    };
    let joined = |all: &[Condition], joint| all.iter().map(nested).collect::<Vec<_>>().join(joint);
    match it {
        Condition::And(all) => joined(all, " and "),
        Condition::Or(any) => joined(any, " or "),
        Condition::Not(inner) => format!("not ({})", condition(inner)),
        Condition::Compare {
            variable,
            order,
            operand,
            ..
        } => {
            let operator = match order {
                Order::Equal => "==",
                Order::Less => "<",
                Order::Greater => ">",
                Order::LessOrEqual => "<=",
                Order::GreaterOrEqual => ">=",
            };
            let is_text = matches!(operand.kind, ExprKind::String(_) | ExprKind::Text(_));
            let quote = if is_text { "\"" } else { "" };
            format!(
                "{} {operator} {quote}{}{quote}",
                path(variable),
                value(operand)
            )
        }
        Condition::Matches { variable, pattern } => {
            format!("{} matches \"{pattern}\"", path(variable))
        }
        Condition::Is {
            variable,
            test,
            expected,
        } => {
            let test = match test {
                TypeTest::Present => "present",
                TypeTest::Null => "null",
                TypeTest::String => "a string",
                TypeTest::Numeric => "a number",
                TypeTest::Boolean => "a Boolean",
                TypeTest::Timestamp => "a timestamp",
            };
            format!(
                "{} is {}{test}",
                path(variable),
                if *expected { "" } else { "not " }
            )
        }
        Condition::Expr(expression) => value(expression),
    }
}

fn value(expression: &Expr) -> String {
    match &expression.kind {
        ExprKind::Null => "null".to_owned(),
        ExprKind::Bool(it) => it.to_string(),
        ExprKind::Number(it) => it.to_string(),
        ExprKind::String(it) => it.clone(),
        ExprKind::Text(pieces) => pieces.iter().map(Piece::to_string).collect(),
        ExprKind::Array(_) => "[…]".to_owned(),
        ExprKind::Object(_) => "{…}".to_owned(),
        ExprKind::Path(it) => path(it),
        ExprKind::Call(call) => call.text.clone(),
        ExprKind::Jsonata(it) => it.text.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

/// A long path loses its first steps, since the last say the most.
fn path(path: &Path) -> String {
    let text = &path.text;
    let mut dots = text.match_indices('.').map(|(at, _)| &text[at + 1..]);
    match dots.find(|tail| tail.len() < REASON_COLUMNS) {
        Some(tail) if text.len() > REASON_COLUMNS + 4 => format!("…{tail}"),
        _ => text.clone(),
    }
}

/// Breaks only between words, unless one is too long for two lines.
fn wrapped(text: &str, columns: usize, most_lines: usize) -> Vec<String> {
    let text = printable(text);
    let longest = text
        .split(' ')
        .map(textwrap::core::display_width)
        .max()
        .unwrap_or(0);
    let options = textwrap::Options::new(longest.clamp(columns, 2 * columns))
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut lines: Vec<_> = textwrap::wrap(&text, options)
        .into_iter()
        .map(String::from)
        .collect();
    if lines.len() > most_lines {
        lines.truncate(most_lines);
        lines[most_lines - 1].push('…');
    }
    lines
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// XML cannot hold most control characters or the two non-characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(
        |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}
