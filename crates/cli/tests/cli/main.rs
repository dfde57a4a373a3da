//! The real binary, with real SQLite and real HTTP on loopback.

mod batches;
mod budget;
mod check;
mod compare;
mod docs;
mod faults;
mod first_steps;
mod fit;
mod fixtures;
mod formats;
mod judge;
mod kills;
mod loading;
#[cfg(feature = "local")]
mod local;
mod pinned;
mod preflight;
mod probe;
mod providers;
mod repairs;
mod report;
mod rescore;
mod resume;
mod reuse;
mod review;
mod run;
mod secrets;
mod shards;
mod suites;
mod support;
mod tables;
mod task_kinds;
mod tools;
