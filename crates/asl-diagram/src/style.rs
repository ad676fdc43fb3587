//! Colours, the same in every format.

use asl_codegen::__private::Kind;

use crate::history::Status;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Paint {
    pub name: &'static str,
    pub fill: &'static str,
    pub outline: &'static str,
}

/// Ordered so that heavier lines are drawn last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stroke {
    pub width: u8,
    pub colour: &'static str,
}

pub const TEXT: &str = "#1f2328";
pub const CAPTION: &str = "#59636e";
pub const PAPER: &str = "#ffffff";

const GREY: Paint = paint("grey", "#f6f8fa", "#6e7781");
const FADED: Paint = paint("faded", PAPER, "#c4ccd4");
const BLUE: Paint = paint("blue", "#ddf4ff", "#0969da");
const YELLOW: Paint = paint("yellow", "#fff8c5", "#9a6700");
const ORANGE: Paint = paint("orange", "#fff1e5", "#bc4c00");
const GREEN: Paint = paint("green", "#dafbe1", "#1a7f37");
const RED: Paint = paint("red", "#ffebe9", "#cf222e");
const PURPLE: Paint = paint("purple", "#fbefff", "#8250df");

pub fn kind(kind: &Kind) -> Paint {
    match kind {
        Kind::Task(_) => BLUE,
        Kind::Choice(_) => YELLOW,
        Kind::Succeed => GREEN,
        Kind::Fail { .. } => RED,
        Kind::Parallel(_) | Kind::Map(_) => PURPLE,
        Kind::Pass(_) | Kind::Wait(_) => GREY,
    }
}

pub fn outcome(outcome: Option<Status>) -> Paint {
    match outcome {
        None => FADED,
        Some(Status::Succeeded) => GREEN,
        Some(Status::Caught) => ORANGE,
        Some(Status::Failed) => RED,
        Some(Status::Running | Status::Aborted) => BLUE,
        Some(Status::Retrying) => YELLOW,
    }
}

/// `reached` is `None` without a history.
pub fn dot(reached: Option<bool>) -> Paint {
    match reached {
        None => const { paint("dot", GREY.outline, GREY.outline) },
        Some(true) => const { paint("reachedDot", GREEN.outline, GREEN.outline) },
        Some(false) => const { paint("fadedDot", FADED.outline, FADED.outline) },
    }
}

/// `taken` is `None` without a history.
pub fn transition(is_catch: bool, taken: Option<bool>) -> Stroke {
    let (width, paint) = match (taken, is_catch) {
        (None, false) => (1, GREY),
        (None, true) => (1, ORANGE),
        (Some(true), false) => (2, GREEN),
        (Some(true), true) => (2, ORANGE),
        (Some(false), _) => (1, FADED),
    };
    Stroke {
        width,
        colour: paint.outline,
    }
}

const fn paint(name: &'static str, fill: &'static str, outline: &'static str) -> Paint {
    Paint {
        name,
        fill,
        outline,
    }
}
