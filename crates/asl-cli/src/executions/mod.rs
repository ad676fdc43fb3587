//! `asl executions`. Each rule about executions is the store's: these commands only ask and print.

mod answer;
mod change;
mod history;
mod list;
mod show;
mod target;

use crate::args::Executions;
use crate::failure::Failure;
use crate::input;
use crate::store::{self, Mode};
use change::Change;

pub fn run(command: &Executions) -> Result<(), Failure> {
    let corrected = |input: &Option<String>| {
        let input = input.as_deref().map(|it| input::json("--input", it));
        input.transpose()
    };
    match command {
        Executions::List(arguments) => {
            store::with(&arguments.common.store, Mode::Read, async |client| {
                list::run(client, arguments).await
            })
        }
        Executions::Show(arguments) => {
            store::with(&arguments.common.store, Mode::Read, async |client| {
                show::run(client, arguments).await
            })
        }
        Executions::History(arguments) => {
            store::with(&arguments.common.store, Mode::Read, async |client| {
                history::run(client, arguments).await
            })
        }
        Executions::Answer(arguments) => answer::run(arguments),
        Executions::Stop(it) => {
            let (error, cause) = (it.error.clone(), it.cause.clone());
            change::run(&Change::Stop { error, cause }, &it.targets)
        }
        Executions::Cancel(it) => change::run(&Change::Cancel(it.cause.clone()), &it.targets),
        Executions::Redrive(it) => {
            let (from, input) = (it.from.clone(), corrected(&it.input)?);
            change::run(&Change::Redrive { from, input }, &it.targets)
        }
        Executions::Move(it) => {
            let (at, input) = (it.at.clone(), corrected(&it.input)?);
            change::run(&Change::Move { at, input }, &it.targets)
        }
    }
}
