//! Offline tools that read a JSON Schema.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod fit;
mod kinds;
mod matrix;
mod measure;
mod overlap;
mod rules;
mod sample;
mod tighten;
mod walk;

pub use fit::{Item, adapt, fit};
pub use matrix::{Row, matrix};
pub use rules::{Support, rules_date};
pub use tighten::{Gap, GapKind, gaps};
pub use walk::subschemas;
