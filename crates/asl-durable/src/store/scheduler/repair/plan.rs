//! What a move would write, or why it is refused.

use asl_runtime::Value;

use super::outline::Outline;
use super::place::Place;
use crate::Error;
use crate::engine::{Begin, Cancel, Completion, Pin, Record};
use crate::store::scheduler::Scheduler;
use crate::store::tables::{Entry, Head, missing_entries, unreadable};
use crate::store::{Move, Moved};

pub struct Plan {
    pub head: Head,
    pub moved: Moved,
    /// The execution's new launch record and that of its next run, unless it is current already.
    pub records: Option<(Record, Record)>,
}

impl Scheduler {
    pub(super) fn plan(&self, id: &str, options: &Move) -> Result<Plan, Error> {
        let refuse = |why: String| Error::Refused(format!("`{id}` cannot be moved: {why}"));
        let head = self.tables.require(id)?;
        let Some((mut record, began)) = self.current_run(&head)? else {
            if head.is_running {
                return Err(unreadable(id, missing_entries()));
            }
            return Err(refuse("it has ended, and has nothing to go on from".into()));
        };
        let pin = self.current_pin(&record.pin)?.map_err(refuse)?;
        let new = Outline::of(&self.tables, &pin.machine)?.map_err(refuse)?;
        let place = match began {
            Some(_) => self.place(&head, &record, new.start())?.map_err(refuse)?,
            None => Place::at_beginning(&record, new.start()),
        };
        let is_redirected = options.state.is_some() || options.input.is_some();
        let moved = Moved {
            from: record.pin.machine.fingerprint.clone(),
            to: pin.machine.fingerprint.clone(),
            state: (options.state.clone()).unwrap_or_else(|| place.snapshot.state.clone()),
        };
        if pin == record.pin {
            if is_redirected {
                return Err(refuse("it has the current definition already".into()));
            }
            return Ok(Plan {
                head,
                moved,
                records: None,
            });
        }
        let has_begun = began.is_some() || record.begin != Begin::Start;
        if !has_begun && is_redirected {
            return Err(refuse(
                "it has not begun, so it can only begin at `StartAt`".into(),
            ));
        }
        new.require(&moved.state).map_err(refuse)?;
        if let Some(why) = self.obstacle(&head, &record, &place, &new, options)? {
            return Err(refuse(why));
        }

        let mut launch = self.tables.launch(&head)?;
        (launch.pin, record.pin) = (pin.clone(), pin);
        // A run drops the execution's input unless its own definition reads that.
        record.input = launch.input.clone();
        if let Some(began) = began {
            self.carry_over(&head, &mut record, began)?;
        }
        if has_begun {
            let repair = record.repair.get_or_insert_default();
            repair.moved_from.get_or_insert_with(|| moved.from.clone());
            let entered = place.waiting_since.or(repair.entered);
            repair.entered = entered.filter(|_| !is_redirected && new.is_wait(&moved.state));
            let mut snapshot = place.snapshot;
            if is_redirected {
                self.redirect(
                    &head,
                    &mut record,
                    &mut snapshot,
                    &moved.state,
                    options.input.clone(),
                )?;
            }
            record.begin = match record.begin {
                Begin::Redrive(..) if began.is_none() => Begin::Redrive(snapshot, Value::NULL),
                _ if !head.is_running => Begin::Redrive(snapshot, Value::NULL),
                _ => Begin::Resume(snapshot),
            };
        }
        Ok(Plan {
            head,
            moved,
            records: Some((launch, record)),
        })
    }

    /// Where a run that has begun is now. The inner error says why that is not known.
    pub(super) fn place(
        &self,
        head: &Head,
        record: &Record,
        start: &str,
    ) -> Result<Result<Place, String>, Error> {
        let place = Place::at_beginning(record, start).follow(&self.tables, head)?;
        let lost = "its history no longer has all the events of the state that it is in";
        Ok(place.ok_or_else(|| lost.to_owned()))
    }

    /// Gives the record of a run that began at `began` what the next run must know of that one.
    pub(super) fn carry_over(
        &self,
        head: &Head,
        record: &mut Record,
        began: i64,
    ) -> Result<(), Error> {
        record.started.get_or_insert(began);
        if let Begin::Redrive(..) = record.begin {
            record.redriven = Some(began);
        }
        record.repair = None;
        let is_cancel = |it: &Entry| matches!(it.completion(), Ok((Completion::Cancel(_), _)));
        if record.cancel.is_some() || self.tables.journal(head.key, 1)?.iter().any(is_cancel) {
            record.cancel = Some(Cancel::Raised);
        }
        if !head.is_running {
            // It was stopped while nothing served it, so its next run is a redrive.
            (record.cancel, record.redrive_count) = (None, record.redrive_count + 1);
        }
        Ok(())
    }

    /// Why the execution should not go on at that state, if there is a reason. Most do not hold
    /// against a caller who has named the state.
    fn obstacle(
        &self,
        head: &Head,
        record: &Record,
        place: &Place,
        new: &Outline,
        options: &Move,
    ) -> Result<Option<String>, Error> {
        let since = record.redriven.unwrap_or(head.started);
        let is_late = |seconds: i64| since.saturating_add(seconds.saturating_mul(1000)) <= self.now;
        let is_redriven = matches!(record.begin, Begin::Redrive(..));
        if head.is_running && !is_redriven && new.timeout_seconds().is_some_and(is_late) {
            return Ok(Some(
                "it is past the current definition's `TimeoutSeconds`".into(),
            ));
        }
        let state = &place.snapshot.state;
        let old = Outline::of(&self.tables, &record.pin.machine)?.ok();
        let known = old.as_ref().map(Outline::variables).unwrap_or_default();
        let is_missing =
            |name: &&str| !known.contains(name) && place.snapshot.variables.get(name).is_none();
        let why = if options.state.is_some() {
            return Ok(None);
        } else if place.has_left {
            format!("it is between `{state}` and the next state")
        } else if place.has_branches {
            format!("the work of the branches or iterations of `{state}` would be done again")
        } else if !self.tables.children(head.key)?.is_empty() {
            format!("the child execution that `{state}` waits for would be stopped")
        } else if let Some(name) = new.variables_needed_at(state).into_iter().find(is_missing) {
            format!(
                "it lacks the variable `${name}`, which the current definition assigns before `{state}`"
            )
        } else {
            return Ok(None);
        };
        Ok(Some(why + "; name a state to move it all the same"))
    }

    /// What a new execution of the same workflow would be pinned to. The inner error says why there
    /// is nothing.
    fn current_pin(&self, pin: &Pin) -> Result<Result<Pin, String>, Error> {
        let workflow = &pin.root.name;
        let Some(root) = self
            .tables
            .current_definition(workflow)?
            .map(|row| row.version)
        else {
            return Ok(Err(format!(
                "no process of this release has served `{workflow}`"
            )));
        };
        let machine = if pin.machine == pin.root {
            Some(root.clone())
        } else {
            let mut children = self.tables.current_children(workflow)?.into_iter();
            children.find(|child| child.name == pin.machine.name)
        };
        let unbound = || format!("`{workflow}` is no longer bound to `{}`", pin.machine.name);
        Ok(machine
            .map(|machine| Pin { machine, root })
            .ok_or_else(unbound))
    }
}
