//! A real model inside the binary: SmolLM2 on the CPU, with llguidance holding it to a schema.
//!
//! It takes and returns Chat Completions bodies, so a run records it like any other provider.
//! [`Weights`] finds or downloads the files, and [`EmbeddedModel`] loads them and answers calls.
//! `engine` makes a job of each request, `generation` is one job under way, `decoder` takes the
//! jobs forward together, and `llama` is the arithmetic.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod config;
mod decoder;
mod engine;
mod error;
mod files;
mod generation;
mod hub;
mod llama;
mod prefix_cache;
mod sampler;
mod target;
mod vocabulary;
mod weights;

pub use error::{DownloadError, FileError, LoadError, TensorError, Unsupported};
pub use hub::Progress;
pub use target::EmbeddedModel;
pub use weights::Weights;
