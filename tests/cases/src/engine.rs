//! The choice of engine.

use crate::bind::Bind;
use crate::case::{Case, Result, Run};
use crate::report::Report;
use crate::{embedded, sqlite};

pub enum Engine {
    Embedded,
    Sqlite { reload: bool },
}

impl Engine {
    pub fn from_options(options: &[String]) -> Result<Self> {
        match options.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] | ["--engine", "embedded"] => Ok(Self::Embedded),
            ["--engine", "sqlite"] => Ok(Self::Sqlite { reload: false }),
            ["--engine", "sqlite", "--reload"] => Ok(Self::Sqlite { reload: true }),
            _ => Err(format!("unknown options: {}", options.join(" ")).into()),
        }
    }

    pub fn run(&self, bind: Bind, case: &Case, run: &Run) -> Result<Report> {
        match self {
            Self::Embedded => embedded::run(bind, case, run),
            Self::Sqlite { reload } => sqlite::run(bind, case, run, *reload),
        }
    }
}
