//! Many small replies through the scorer's one entry.

mod decisions;
mod extraction;
mod grounding;
mod labels;
mod properties;
mod rules;
mod structure;
mod support;
