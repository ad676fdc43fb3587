//! Workloads at two sizes, one ten times the other.

use std::future::poll_fn;
use std::sync::Mutex;
use std::task::{Poll, Waker};
use std::time::Duration;

use asl_benches::shop::{self, Priced, owned::Quote};
use asl_benches::workload::{COUNTER, FANOUT, array};
use asl_benches::{Case, Result, Workload};
use asl_runtime::{Limits, TaskContext, asl};
use serde_json::json;

use crate::compiled::{Reply, Shop, counter, fanout, from_bytes};

const SLEEPERS: usize = 1000;

/// What grows, and the workload at each size.
pub const PAIRS: [(&str, [Workload; 2]); 7] = [
    ("Map items", sizes(FANOUT, ["items_500", "items_5000"], 500)),
    (
        "pending branches",
        sizes(FANOUT, ["pending_500", "pending_5000"], 500),
    ),
    (
        "iterations that wait on timers",
        sizes(FANOUT, ["sleeping_1000", "sleeping_10000"], SLEEPERS),
    ),
    (
        "object width",
        sizes(WIDE, ["width_1000", "width_10000"], 1000),
    ),
    (
        "turns of a loop",
        sizes(COUNTER, ["loop_10000", "loop_100000"], 10_000),
    ),
    (
        "turns of a loop with a Wait",
        sizes(COUNTER, ["turns_500", "turns_5000"], 500),
    ),
    (
        "pages gathered with $append",
        sizes(PAGES, ["pages_300", "pages_3000"], 300),
    ),
];

pub fn cases() -> Result<Vec<Case>> {
    let [items, pending, timers, width, loops, turns, pages] = PAIRS.map(|(_, sizes)| sizes);
    let unbounded = Limits::default().inline_concurrency(usize::MAX);
    let yielding = fanout::Workflow::builder(Yielding)
        .limits(unbounded)
        .build()?;
    let sleeping = |size: Workload, width| -> Result<Case> {
        let handlers = Sleeping {
            width,
            ..Sleeping::default()
        };
        let workflow = fanout::Workflow::builder(handlers)
            .limits(unbounded)
            .build()?;
        Ok(from_bytes(size, "scaled", workflow))
    };
    let all = [
        items.map(|size| from_bytes(size, "scaled", fanout::Workflow::new(Shop))),
        pending.map(|size| from_bytes(size, "scaled", yielding.clone())),
        [
            sleeping(timers[0], SLEEPERS)?,
            sleeping(timers[1], 10 * SLEEPERS)?,
        ],
        width.map(|size| from_bytes(size, "scaled", wide::Workflow::new(()))),
        loops.map(|size| from_bytes(size, "scaled", counter::Workflow::new(()))),
        turns.map(|size| from_bytes(size, "scaled", waiting::Workflow::new(()))),
        pages.map(|size| from_bytes(size, "scaled", gathering::Workflow::new(()))),
    ];
    Ok(all.into_iter().flatten().collect())
}

const fn sizes(workload: Workload, names: [&'static str; 2], size: usize) -> [Workload; 2] {
    [
        workload.resized(names[0], size),
        workload.resized(names[1], 10 * size),
    ]
}

/// Every iteration is pending before the first one ends.
struct Yielding;

impl fanout::Tasks for Yielding {
    async fn price(&self, quote: Quote, _: TaskContext<'_>) -> Reply<Priced> {
        tokio::task::yield_now().await;
        Ok(shop::price(&quote.batch, quote.index, quote.item))
    }
}

/// Each iteration waits until the last has started, and then on a timer, so that all are woken
/// together however slow the machine is.
#[derive(Default)]
struct Sleeping {
    /// How many iterations a run has.
    width: usize,
    started: Mutex<Vec<Waker>>,
}

impl fanout::Tasks for Sleeping {
    async fn price(&self, quote: Quote, _: TaskContext<'_>) -> Reply<Priced> {
        // The first poll of an iteration has no waker.
        let mut polls = 0;
        poll_fn(|cx| {
            polls += 1;
            if polls == 2 {
                let mut started = self.started.lock().expect("no holder panics");
                started.push(cx.waker().clone());
                if started.len() == self.width {
                    started.drain(..).for_each(Waker::wake);
                }
            }
            if polls > 2 {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
        tokio::time::sleep(Duration::from_millis(1)).await;
        Ok(shop::price(&quote.batch, quote.index, quote.item))
    }
}

/// Merges an object with itself, and reads its last member once for each member that it has.
const WIDE: Workload = Workload::new(
    "wide",
    0,
    |width| {
        let members: Vec<_> = (1..width)
            .map(|key| format!(r#""key{key}":{key}"#))
            .collect();
        let items = array(width, |_| "0".into());
        format!(
            r#"{{"wide":{{{},"last":7}},"items":{items}}}"#,
            members.join(",")
        )
    },
    |width| json!(vec![json!({"last": 7}); width]),
);

asl! {
    mod wide = {
        "StartAt": "Merge",
        "States": {
            "Merge": {
                "Type": "Pass",
                "Parameters": {"wide.$": "States.JsonMerge($.wide, $.wide, false)", "items.$": "$.items"},
                "Next": "Read"
            },
            "Read": {
                "Type": "Map",
                "ItemsPath": "$.items",
                "ItemSelector": {"last.$": "$.wide.last"},
                "ItemProcessor": {"StartAt": "Keep", "States": {"Keep": {"Type": "Succeed"}}},
                "End": true
            }
        }
    };
}

asl! {
    mod waiting = {
        "StartAt": "More",
        "States": {
            "More": {
                "Type": "Choice",
                "Choices": [{"Variable": "$.i", "NumericLessThanPath": "$.limit", "Next": "Add"}],
                "Default": "Done"
            },
            "Add": {
                "Type": "Pass",
                "Parameters": {"i.$": "States.MathAdd($.i, 1)", "limit.$": "$.limit"},
                "Next": "Pause"
            },
            "Pause": {"Type": "Wait", "Seconds": 0, "Next": "More"},
            "Done": {"Type": "Succeed"}
        }
    };
}

/// Adds a page of two items to a list, again and again.
const PAGES: Workload = Workload::new(
    "pages",
    0,
    |pages| pages.to_string(),
    |pages| (0..pages).flat_map(|page| [page, page]).collect(),
);

asl! {
    mod gathering = {
        "QueryLanguage": "JSONata",
        "StartAt": "Begin",
        "States": {
            "Begin": {"Type": "Pass", "Assign": {"all": [], "page": 0}, "Next": "Page"},
            "Page": {
                "Type": "Pass",
                "Assign": {"all": "{% $append($all, [$page, $page]) %}", "page": "{% $page + 1 %}"},
                "Next": "More"
            },
            "More": {
                "Type": "Choice",
                "Choices": [{"Condition": "{% $page < $states.input %}", "Next": "Page"}],
                "Default": "Done"
            },
            "Done": {"Type": "Succeed", "Output": "{% $all %}"}
        }
    };
}
