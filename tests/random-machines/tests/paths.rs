//! No run of a random machine reads a path that the compiler says can never match.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Waker};

use asl_runtime::{
    EventKind, Handler, History, Machine, TaskContext, TaskError, Untyped, Value, Workflow,
};
use fastrand::Rng;

const RUNS: u64 = 12;
/// A run that has made so many calls, or been polled so often, is taken to be endless.
const MAX_CALLS: u32 = 100;
const MAX_POLLS: u32 = 4;

struct Case {
    definition: &'static str,
    /// The states with a path that can never match.
    condemned: &'static [&'static str],
    /// These exit through a catcher even if a read fails.
    tasks: &'static [&'static str],
    run: fn(u64) -> History,
}

include!(concat!(env!("OUT_DIR"), "/paths.rs"));

/// Fails, or answers with one of a few values, at random.
struct Fickle(Mutex<(Rng, u32)>);

impl Handler for Fickle {
    async fn call(&self, input: Value, _: TaskContext<'_>) -> Result<Value, TaskError> {
        let (choice, calls) = {
            let (rng, calls) = &mut *self.0.lock().unwrap();
            *calls += 1;
            (rng.usize(..4), *calls)
        };
        if calls > MAX_CALLS {
            std::future::pending::<()>().await;
        }
        match choice {
            0 => Err(TaskError::new("Failed", "by chance")),
            1 => Ok(r#"[{"a": 1}, {"b": {"a": "x"}}]"#.parse()?),
            2 => Ok(r#"{"a": {"b": [0]}}"#.parse()?),
            _ => Ok(input),
        }
    }
}

fn run<M: Machine<Data = ()>>(seed: u64) -> History {
    let handler = Untyped(Fickle(Mutex::new((Rng::with_seed(seed), 0))));
    let workflow = Workflow::<M, _>::builder(handler).build().unwrap();
    let history = History::new();
    let input = if seed.is_multiple_of(4) {
        "[]"
    } else {
        r#"[{"a": {"b": 1}}, 0]"#
    };
    let mut running = pin!(
        workflow
            .execution()
            .observer(history.clone())
            .run_json(input)
    );
    let mut cx = Context::from_waker(Waker::noop());
    _ = (0..MAX_POLLS).any(|_| running.as_mut().poll(&mut cx).is_ready());
    history
}

#[tokio::test(start_paused = true)]
async fn what_can_never_match_never_does() {
    let (mut tried, mut matched) = (0, 0);
    for case in CASES {
        let (mut entered, mut succeeded) = (HashSet::new(), HashSet::new());
        for event in (0..RUNS).flat_map(|seed| (case.run)(seed).events()) {
            let Some(state) = event.state_name() else {
                continue;
            };
            match event.kind() {
                EventKind::StateEntered => _ = entered.insert(state),
                EventKind::TaskScheduled => _ = succeeded.insert(state),
                EventKind::StateExited if !case.tasks.contains(&state) => {
                    _ = succeeded.insert(state);
                }
                _ => {}
            }
        }
        for state in case.condemned {
            assert!(
                !succeeded.contains(state),
                "`{state}` of {}",
                case.definition
            );
            tried += usize::from(entered.contains(state));
        }
        matched += succeeded.len();
    }
    println!("{tried} condemned states failed when run; {matched} other states succeeded");
    assert!(tried >= CASES.len() / 2 && matched >= CASES.len());
}
