//! `#[asl(typed)]` changes no result, error, key, position, time or order of calls.

mod prelude;
mod script;

use std::fmt::Debug;
use std::time::{Duration, UNIX_EPOCH};

use asl_runtime::{ExecutionBuilder, HandledBy, Limits, Machine, TypedMachine, Workflow};
use fastrand::Rng;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use self::script::Script;

#[allow(
    warnings,
    clippy::all,
    clippy::pedantic,
    reason = "the types are random"
)]
mod random {
    include!(concat!(env!("OUT_DIR"), "/typed.rs"));

    pub fn all() -> Vec<crate::Pair> {
        pairs()
    }
}

const RUNS: u64 = 150;
const HANGS: &str = "it hangs";

/// One definition, compiled with and without the setting.
pub struct Pair {
    definition: &'static str,
    inputs: &'static [&'static str],
    /// The untyped run first.
    runs: [fn(&Trial) -> Trace; 2],
    stepped: [fn(&Trial) -> Trace; 2],
    cancelled: [fn(&Trial) -> Trace; 2],
}

#[derive(Debug)]
struct Trial {
    input: &'static str,
    seed: u64,
    limits: Option<Limits>,
}

#[derive(Debug, PartialEq)]
struct Trace {
    result: Result<String, String>,
    /// The calls and, where it is stepped, the states and their inputs.
    log: Vec<String>,
    elapsed: Duration,
    stayed_typed: Unchecked,
}

#[derive(Debug)]
struct Unchecked(bool);

impl PartialEq for Unchecked {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

trait Random: HandledBy<Script, Data = (), Input: DeserializeOwned, Output: Debug> {}

impl<M: HandledBy<Script, Data = (), Input: DeserializeOwned, Output: Debug>> Random for M {}

#[test]
fn typed_and_untyped_runs_agree() {
    script::silence_panics();
    let (mut rng, mut counts) = (Rng::with_seed(2), [0_u32; 5]);
    for pair in random::all() {
        for seed in 0..RUNS {
            let limits = match rng.u8(..6) {
                0 => Some(Limits::default().payload_bytes(rng.usize(100..3000))),
                1 => Some(Limits::aws().history_events(Some(rng.u64(2..80)))),
                _ => None,
            };
            let input = pair.inputs[rng.usize(..pair.inputs.len())];
            let trial = Trial {
                input,
                seed,
                limits,
            };
            let ways = if seed % 3 == 0 {
                pair.stepped
            } else {
                pair.runs
            };
            let [untyped, typed] = ways.map(|run| run(&trial));
            assert!(
                typed == untyped,
                "{}\n{trial:?}\ntyped: {typed:#?}\nuntyped: {untyped:#?}",
                pair.definition
            );

            let is_over = typed
                .result
                .as_ref()
                .is_err_and(|it| it.contains("limit of"));
            let kind = usize::from(typed.stayed_typed.0) * 2 + usize::from(typed.result.is_ok());
            counts[if is_over { 4 } else { kind }] += 1;
        }
    }
    println!(
        "failed and succeeded after leaving the typed code, the same within it, and over a limit: {counts:?}"
    );
    let total: u32 = counts.iter().sum();
    assert!(counts.iter().all(|&count| count > total / 100) && counts[3] > total / 6);
}

#[test]
fn typed_and_untyped_runs_agree_after_a_cancel() {
    script::silence_panics();
    let (mut runs, mut aborted) = (0, 0);
    for pair in random::all() {
        for (seed, &input) in (0..RUNS / 3).zip(pair.inputs.iter().cycle()) {
            let limits = None;
            let trial = Trial {
                input,
                seed,
                limits,
            };
            let [untyped, typed] = pair.cancelled.map(|run| run(&trial));
            assert!(
                typed == untyped && typed.result != Err(HANGS.to_owned()),
                "{}\n{trial:?}\ntyped: {typed:#?}\nuntyped: {untyped:#?}",
                pair.definition
            );
            runs += 1;
            aborted += u32::from(typed.result.is_err_and(|it| it.contains("Aborted")));
        }
    }
    println!("{aborted} of {runs} ended with the cancel's error");
    assert!(aborted > runs / 20);
}

impl Pair {
    fn of<T: Random + TypedMachine, U: Random>(
        definition: &'static str,
        inputs: &'static [&'static str],
    ) -> Self {
        Self {
            definition,
            inputs,
            runs: [
                |trial| run::<U>(trial, |_| false, async |it, input, _| it.run(input).await),
                |trial| {
                    run::<T>(trial, stayed_typed, async |it, input, _| {
                        it.run(input).await
                    })
                },
            ],
            cancelled: [run_cancelled::<U>, run_cancelled::<T>],
            stepped: [
                |trial| {
                    run::<U>(
                        trial,
                        |_| false,
                        async |it, input, script| {
                            let mut execution = it.start(input)?;
                            while let Some(state) = execution.step().await? {
                                // The variant's one field is the state's input.
                                let state = format!("{state:?}");
                                script.note(state.strip_suffix(')').unwrap().replacen('(', " ", 1));
                            }
                            execution.finish().await
                        },
                    )
                },
                |trial| {
                    run::<T>(trial, stayed_typed, async |it, input, script| {
                        let mut steps = it.steps(input)?;
                        loop {
                            let Some(name) = steps.step().await?.map(|it| format!("{it:?}")) else {
                                break;
                            };
                            script.note(format!("{name} {}", steps.input().unwrap()));
                        }
                        steps.finish().await
                    })
                },
            ],
        }
    }
}

fn stayed_typed<M: Random + TypedMachine>(workflow: &Workflow<M, Script>) -> bool {
    workflow.untyped_states().is_empty()
}

/// Cancels it at a time when no handler or timer ends.
fn run_cancelled<M: Random>(trial: &Trial) -> Trace {
    run::<M>(
        trial,
        |_| false,
        async |it, input, _| {
            let handle = it.spawn(input);
            sleep(Duration::from_millis(trial.seed % 4 * 250 + 125)).await;
            handle.cancel("at random");
            handle.await
        },
    )
}

fn run<M: Random>(
    trial: &Trial,
    stayed_typed: fn(&Workflow<M, Script>) -> bool,
    execute: impl AsyncFnOnce(
        ExecutionBuilder<M, Script>,
        <M as Machine>::Input,
        &Script,
    ) -> Result<M::Output, asl_runtime::ExecutionError>,
) -> Trace {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
        .block_on(async {
            let (builder, began) = (
                Workflow::<M, _>::builder(Script::new(trial.seed)),
                Instant::now(),
            );
            let workflow = trial
                .limits
                .into_iter()
                .fold(builder, asl_runtime::Builder::limits)
                .build()
                .unwrap();
            let execution = workflow
                .execution()
                .name("run")
                .seed(trial.seed)
                .start_time(UNIX_EPOCH);
            let input = serde_json::from_str(trial.input).unwrap();
            let result = timeout(
                Duration::from_hours(1),
                execute(execution, input, workflow.handlers()),
            )
            .await;
            Trace {
                result: match result {
                    Ok(result) => result
                        .map(|it| format!("{it:?}"))
                        .map_err(|it| format!("{it:?}")),
                    Err(_) => Err(HANGS.to_owned()),
                },
                log: workflow.handlers().log(),
                elapsed: began.elapsed(),
                stayed_typed: Unchecked(stayed_typed(&workflow)),
            }
        })
}
