//! What a provider can do wrong, and what becomes of the trial and the run.

mod fairness;
mod outages;
mod pacing;
mod rate_limits;
mod refusals;
mod rejections;
mod retries;
mod timeouts;
