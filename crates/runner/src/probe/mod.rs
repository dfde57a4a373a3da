//! Measures what a provider really enforces, keeps the findings, and chooses output modes by them.

mod capabilities;
mod challenges;
mod ladder;
mod prober;
mod reading;

pub use capabilities::{Capabilities, Outcome, Probe, Tested, UnreadableProbes};
pub use ladder::{apply_ladder, probes_behind};
pub use prober::{Settings, probe};
