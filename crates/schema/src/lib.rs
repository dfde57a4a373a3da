//! Offline tools that read a JSON Schema.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod matrix;
mod sample;
mod walk;

pub use matrix::{Row, matrix};
pub use walk::subschemas;
