//! Optimisation never changes a result, an error, an event or an idempotency key.

mod loops;

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::UNIX_EPOCH;

use asl_runtime::{Handler, History, Limits, Machine, TaskContext, TaskError, Value, Workflow};

/// A run that has been polled so often is taken to be endless.
const MAX_POLLS: u32 = 12;

/// One definition, compiled with the passes on and off.
struct Pair {
    definition: &'static str,
    on: Runner,
    off: Runner,
}

type Runner = fn(&str, Limits, Option<History>) -> Option<Trace>;

struct Trace {
    /// The output or the error, then each call of a handler.
    seen: (Result<String, String>, Vec<String>),
    polls: u32,
}

impl Pair {
    fn of<On: Machine<Data = ()>, Off: Machine<Data = ()>>(definition: &'static str) -> Self {
        Self {
            definition,
            on: run::<On>,
            off: run::<Off>,
        }
    }

    /// Requires that all four ways to run it agree. Gives the unobserved runs with the passes on
    /// and off, unless the machine does not end.
    fn compare(&self, input: &str, limits: Limits) -> Option<[Trace; 2]> {
        let off = (self.off)(input, limits, None)?;
        let about = format!("{}\non {input}\nunder {limits:?}", self.definition);
        let agreeing = |runner: Runner, history| {
            let trace =
                runner(input, limits, history).unwrap_or_else(|| panic!("endless: {about}"));
            assert_eq!(trace.seen, off.seen, "{about}");
            trace
        };
        let on = agreeing(self.on, None);
        // Writing out the events of a long run would take most of the test's time.
        if off.polls == 1 {
            let [on, off] = [self.on, self.off].map(|runner| {
                let history = History::new();
                agreeing(runner, Some(history.clone()));
                serde_json::to_string(&history).unwrap()
            });
            assert!(on == off, "the events differ: {about}");
        }
        Some([on, off])
    }
}

/// Gives back its input, and notes the call.
#[derive(Default)]
struct Echo(Mutex<Vec<String>>);

impl Handler for Echo {
    async fn call(&self, input: Value, cx: TaskContext<'_>) -> Result<Value, TaskError> {
        let call = format!("{} {} {input}", cx.state(), cx.idempotency_key());
        self.0.lock().unwrap().push(call);
        Ok(input)
    }
}

fn run<M: Machine<Data = ()>>(
    input: &str,
    limits: Limits,
    history: Option<History>,
) -> Option<Trace> {
    let echo = Arc::new(Echo::default());
    let builder = Workflow::<M, _>::builder(asl_runtime::Untyped(echo.clone()));
    let workflow = builder.limits(limits).build().unwrap();
    let mut execution = workflow
        .execution()
        .name("run")
        .seed(7)
        .start_time(UNIX_EPOCH);
    if let Some(history) = history {
        execution = execution.observer(history);
    }
    let mut running = pin!(execution.run_json(input));
    (1..=MAX_POLLS).find_map(|polls| {
        let Poll::Ready(result) = running
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        else {
            return None;
        };
        let result = result.map_err(|error| format!("{error:?}"));
        let seen = (result, echo.0.lock().unwrap().clone());
        Some(Trace { seen, polls })
    })
}
