//! The earlier definitions that a store's executions are pinned to.
//!
//! A store keeps the text of each definition, so `asl serve` compiles those that are still needed beside
//! the files, and an execution outlives an edit.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use asl_codegen::__private::{Code, Format, Level, Options, Source, check, dialect_named};
use asl_durable::engine::{Pin, Version};
use asl_durable::{Client, ExecutionStatus, StoredDefinition};

use crate::catalog::{Catalog, Workflow};
use crate::failure::Failure;
use crate::output;
use crate::store::{self, Mode};

/// How many earlier definitions are compiled only so that their executions can be redriven. Without a
/// limit, each edit after a failure would make every later build slower.
const KEPT_FOR_REDRIVES: usize = 10;

/// What a store needs beside the catalog's workflows.
#[derive(Default)]
pub struct InUse {
    /// Workflows to serve, the oldest first, each with the versions of its children to bind in place
    /// of the catalog's. Of several with one name, the first counts.
    pub earlier: Vec<(Rc<Workflow>, Vec<Rc<Workflow>>)>,
    /// The last definition of each workflow that no longer has a file.
    pub deleted: Vec<Rc<Workflow>>,
}

/// The store does not get the catalog's workflows that `express` names.
pub fn in_use(path: &Path, catalog: &Catalog, express: &[String]) -> Result<InUse, Failure> {
    if !path.metadata().is_ok_and(|it| it.len() > 0) {
        return Ok(InUse::default());
    }
    let (pins, stored) = store::with(path, Mode::Read, async |client| {
        Ok((unfinished_pins(client).await?, client.definitions().await?))
    })?;
    let deleted = last_of_deleted(catalog, &stored);
    let versions = Versions::new(catalog, stored);
    let deleted: Vec<_> = deleted.iter().filter_map(|it| versions.get(it)).collect();
    let mut pins: Vec<(Pin, u64)> = pins.into_iter().collect();
    pins.retain(|(pin, _)| {
        express.contains(&pin.root.name)
            || !(versions.is_current(&pin.root) && versions.is_current(&pin.machine))
    });
    // Newest first, and in one order on every start, so that the program is found in the cache.
    pins.sort_by_cached_key(|(pin, _)| {
        let both = [&pin.root, &pin.machine];
        let time = both.map(|it| versions.first_seen(it)).into_iter().max();
        (
            Reverse(time),
            both.map(|it| (it.name.clone(), it.fingerprint.clone())),
        )
    });

    let (mut found, mut for_redrives) = (Vec::new(), 0);
    for (pin, running) in pins {
        for_redrives += usize::from(running == 0);
        if running == 0 && for_redrives > KEPT_FOR_REDRIVES {
            continue;
        }
        match (versions.get(&pin.root), versions.get(&pin.machine)) {
            (Some(root), Some(machine)) => found.push((pin, root, machine)),
            _ if running > 0 => output::warning(&format!(
                "{running} running executions of `{}` will wait, since their definition cannot be \
                 compiled from the store; `asl executions move` or `stop` can release them",
                pin.machine.name
            )),
            _ => {}
        }
    }
    let mut earlier = Vec::new();
    for (pin, root, machine) in found.iter().rev() {
        // The way from the root to a child may lead through other earlier children.
        let others = (found.iter())
            .filter(|(other, ..)| other.root == pin.root && !versions.is_current(&other.machine))
            .map(|(.., machine)| machine);
        let children = std::iter::once(machine).chain(others).cloned();
        earlier.push((root.clone(), children.collect()));
    }
    // A store starts the last that it is given of a name, which must not be an older one.
    let is_served = |last: &&Rc<Workflow>| found.iter().any(|it| it.1.name == last.name);
    earlier.extend(
        deleted
            .iter()
            .filter(is_served)
            .map(|it| (it.clone(), Vec::new())),
    );
    Ok(InUse { earlier, deleted })
}

/// `stored` is by workflow, and then the newest first.
fn last_of_deleted(catalog: &Catalog, stored: &[StoredDefinition]) -> Vec<Version> {
    let workflows = stored.chunk_by(|one, other| one.workflow == other.workflow);
    let last = workflows.map(|all| all.iter().find(|it| it.is_current).unwrap_or(&all[0]));
    last.filter(|it| catalog.named(&it.workflow).is_none())
        .map(|it| version(&it.workflow, it.fingerprint.clone()))
        .collect()
}

/// Each pin of an execution that has not succeeded, with how many of its executions are running.
async fn unfinished_pins(client: &Client) -> Result<HashMap<Pin, u64>, Failure> {
    let running = client.pins(ExecutionStatus::Running).await?;
    let mut pins: HashMap<_, _> = running.into_iter().collect();
    for &status in ExecutionStatus::ALL {
        if !matches!(
            status,
            ExecutionStatus::Running | ExecutionStatus::Succeeded
        ) {
            for (pin, _) in client.pins(status).await? {
                pins.entry(pin).or_insert(0);
            }
        }
    }
    Ok(pins)
}

fn version(name: &str, fingerprint: String) -> Version {
    Version {
        name: name.to_owned(),
        fingerprint,
    }
}

/// Finds each definition in the catalog, or else in the store.
struct Versions<'a> {
    options: &'a Options,
    current: HashMap<Version, Rc<Workflow>>,
    stored: HashMap<Version, StoredDefinition>,
}

impl<'a> Versions<'a> {
    fn new(catalog: &'a Catalog, stored: Vec<StoredDefinition>) -> Self {
        let current = catalog.workflows().iter();
        let current = current.map(|it| (version(&it.name, it.machine.fingerprint()), it.clone()));
        let stored = stored.into_iter();
        let stored = stored.map(|it| (version(&it.workflow, it.fingerprint.clone()), it));
        Self {
            options: catalog.options(),
            current: current.collect(),
            stored: stored.collect(),
        }
    }

    fn is_current(&self, version: &Version) -> bool {
        self.current.contains_key(version)
    }

    fn first_seen(&self, version: &Version) -> Option<SystemTime> {
        Some(self.stored.get(version)?.first_seen)
    }

    fn get(&self, version: &Version) -> Option<Rc<Workflow>> {
        if let Some(current) = self.current.get(version) {
            return Some(current.clone());
        }
        let stored = self.stored.get(version)?;
        let source = Source::new(&version.name, stored.text.as_ref()?, Format::Json);
        // The text has had its substitutions, and its lints were judged when it was first served.
        let options = Options {
            dialect: dialect_named(stored.dialect.as_ref()?).ok()?,
            aws: self.options.aws.clone(),
            ignore_placeholders: self.options.ignore_placeholders,
            levels: (Code::all()
                .filter(|it| it.is_lint())
                .map(|it| (it, Level::Allow)))
            .collect(),
            ..Options::default()
        };
        let checked = check(&source, &options);
        let is_valid = !checked.has_errors();
        let machine = checked
            .machine
            .filter(|it| is_valid && it.fingerprint() == version.fingerprint)?;
        Some(Rc::new(Workflow {
            name: version.name.clone(),
            file: PathBuf::new(),
            source,
            machine,
        }))
    }
}
