//! Reads a large run on several threads, and still in order.
//!
//! A snapshot of a large run has helpers, which are further connections that see the same. They
//! take stretches of a table's keys in turn. Any other run is read on its own connection.

use std::num::NonZero;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{mem, thread};

use crate::columns::Statements;
use crate::{Error, Result, RunFile};

const KEYS_A_STRETCH: i64 = 512;
/// With fewer trials, helpers would take as long to open as they save.
const FEW_TRIALS: i64 = 2 * KEYS_A_STRETCH;
/// With more, the thread that takes in their items could not keep up.
const MOST_HELPERS: usize = 4;
/// A helper hands over what it has once it holds so much, so that long replies do not pile up.
const BYTES_A_HANDOVER: usize = 1 << 20;
/// Trials are shuffled, so their tasks are read from all over the file. Each helper has a cache of
/// its own, and they share this much between them.
const CACHE_KIB_FOR_TASKS: usize = 72 << 10;
const USUAL_CACHE: &str = "PRAGMA cache_size = -2000; PRAGMA shrink_memory";

/// The keys above `after`, up to and including `last`.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub(crate) after: i64,
    pub(crate) last: i64,
}

/// Takes each item that has been read, with about how many bytes of text it holds.
pub(crate) type Emit<'a, T, E> = &'a mut dyn FnMut(T, usize) -> Result<(), E>;

/// What a scan goes through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Over {
    Trials,
    /// The same keys, with a larger cache.
    TrialsWithTasks,
    Calls,
}

enum Handover<T> {
    Part(Vec<T>),
    EndOfStretch(Vec<T>),
}

impl RunFile {
    /// From here on, every query sees the run as it is now, though another process goes on writing.
    pub fn snapshot(self) -> Result<Self> {
        let helpers = self.open_helpers()?;
        let versions = |helpers: &[Self]| -> Result<Vec<i64>> {
            helpers.iter().map(Self::data_version).collect()
        };
        let before = versions(&helpers)?;
        self.hold_still()?;
        helpers.iter().try_for_each(Self::hold_still)?;
        // After a write in between, they would not see what this connection sees.
        if versions(&helpers)? == before {
            self.helpers.set(helpers);
        }
        Ok(self)
    }

    /// `read` may run on other threads, and gets the run to read from. `visit` runs on this one.
    pub(crate) fn scan<T: Send, E: From<Error> + Send>(
        &self,
        over: Over,
        read: impl Fn(&Self, Stretch, Emit<'_, T, E>) -> Result<(), E> + Sync,
        mut visit: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let last = self.last_key(over)?;
        let mut helpers = self.helpers.take();
        if helpers.is_empty() {
            let whole = Stretch { after: 0, last };
            // A lone connection takes only the least that a helper would get.
            return self.with_cache_for(over, MOST_HELPERS, || {
                read(self, whole, &mut |item, _| visit(item))
            });
        }

        let helper_count = helpers.len();
        let result: Result<(), E> = thread::scope(|scope| {
            let mut handovers = Vec::new();
            for (turn, helper) in helpers.iter_mut().enumerate() {
                let (sender, receiver) = mpsc::sync_channel(2);
                handovers.push(receiver);
                let own_stretches = stretches(last).skip(turn).step_by(helper_count);
                let read = &read;
                scope.spawn(move || {
                    let work = || helper.hand_over(own_stretches, read, &sender);
                    if let Err(error) = helper.with_cache_for(over, helper_count, work) {
                        let _ = sender.send(Err(error));
                    }
                });
            }
            for (_, receiver) in stretches(last).zip(handovers.iter().cycle()) {
                visit_stretch(receiver, &mut visit)?;
            }
            Ok(())
        });
        self.helpers.set(helpers);
        result?;
        // This notices a write to a run that is being read untouched.
        Ok(self.database.read(|_| Ok(()))?)
    }

    fn hand_over<T, E>(
        &self,
        stretches: impl Iterator<Item = Stretch>,
        read: &impl Fn(&Self, Stretch, Emit<'_, T, E>) -> Result<(), E>,
        sender: &SyncSender<Result<Handover<T>, E>>,
    ) -> Result<(), E> {
        for stretch in stretches {
            let mut items = Vec::new();
            let mut bytes_held = 0;
            read(self, stretch, &mut |item, bytes| {
                items.push(item);
                bytes_held += bytes;
                if bytes_held >= BYTES_A_HANDOVER {
                    bytes_held = 0;
                    let _ = sender.send(Ok(Handover::Part(mem::take(&mut items))));
                }
                Ok(())
            })?;
            if sender.send(Ok(Handover::EndOfStretch(items))).is_err() {
                // The visitor has failed, and reports that itself.
                break;
            }
        }
        Ok(())
    }

    fn with_cache_for<E: From<Error>>(
        &self,
        over: Over,
        sharers: usize,
        work: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        if over != Over::TrialsWithTasks {
            return work();
        }
        let set = |cache: &str| {
            self.database
                .read(|connection| connection.execute_batch(cache))
        };
        set(&format!(
            "PRAGMA cache_size = -{}",
            CACHE_KIB_FOR_TASKS / sharers
        ))?;
        work()?;
        Ok(set(USUAL_CACHE)?)
    }

    fn open_helpers(&self) -> Result<Vec<Self>> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        if cores == 1 || self.last_key(Over::Trials)? <= FEW_TRIALS {
            return Ok(Vec::new());
        }
        (0..cores.min(MOST_HELPERS))
            .map(|_| self.reopen())
            .collect()
    }

    fn hold_still(&self) -> Result<()> {
        self.database.read(|connection| {
            connection.execute_batch("BEGIN")?;
            // A transaction takes its view of the file at its first read.
            connection.one("SELECT id FROM run", [], |_| Ok(()))
        })
    }

    /// It changes whenever another connection has committed.
    fn data_version(&self) -> Result<i64> {
        self.database
            .one("PRAGMA data_version", [], |row| row.get())
    }

    fn last_key(&self, over: Over) -> Result<i64> {
        let sql = match over {
            Over::Trials | Over::TrialsWithTasks => "SELECT max(position) FROM main.trial",
            Over::Calls => "SELECT max(id) FROM main.call",
        };
        let last: Option<i64> = self.database.one(sql, [], |row| row.get())?;
        Ok(last.unwrap_or(0))
    }
}

/// They grow where the keys are absurdly far apart, as in a damaged file.
fn stretches(last: i64) -> impl Iterator<Item = Stretch> {
    const MOST_STRETCHES: i64 = 1 << 20;

    let length = KEYS_A_STRETCH.max(last / MOST_STRETCHES);
    (0..last)
        .step_by(length as usize)
        .map(move |after| Stretch {
            after,
            last: after.saturating_add(length),
        })
}

fn visit_stretch<T, E>(
    handovers: &Receiver<Result<Handover<T>, E>>,
    visit: &mut impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    // It ends early only if the helper has panicked, which its scope passes on.
    for handover in handovers {
        match handover? {
            Handover::Part(items) => items.into_iter().try_for_each(&mut *visit)?,
            Handover::EndOfStretch(items) => return items.into_iter().try_for_each(visit),
        }
    }
    Ok(())
}
