//! What a provider can do wrong, and what becomes of the trial and the run.

mod outages;
mod pacing;
mod refusals;
mod retries;
