//! A real model inside the binary: SmolLM2 on candle, greedy, with llguidance holding it to a schema.
//!
//! It takes and returns Chat Completions bodies, so a run records it like any other provider.
//! Internal to the `repeval` binary: this API may change in any release.

mod config;
mod engine;
mod hub;
mod llama;
mod prefix_cache;
mod target;
mod vocabulary;
mod weights;

pub use hub::Progress;
pub use target::EmbeddedModel;
pub use weights::{LoadError, Weights};
