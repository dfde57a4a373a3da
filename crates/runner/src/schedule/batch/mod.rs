//! Drives a run through batch APIs, in rounds: each trial's next call goes into a batch, and each
//! result moves it on.
//!
//! A batch and its calls are on record before it is submitted, so a resumed run collects it and
//! never submits it twice.

mod collect;
mod draft;
mod pace;
mod patience;
mod rounds;
mod store;
mod submit;

pub(crate) use rounds::Rounds;
