//! Decides which trial goes when: live, in a lane for each model, or in rounds of batches.

mod batch;
mod cut_offs;
mod lane;
mod outage;
mod rejections;
mod scoring_queue;
mod selection;

pub(crate) use batch::Rounds;
pub(crate) use lane::Lane;
pub(crate) use selection::Wanted;
