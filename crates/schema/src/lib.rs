//! Offline tools that read a JSON Schema.
//!
//! - [`fit()`] says what a platform would do with a schema, and [`adapt`] rewrites it to suit.
//! - [`gaps`] says where a schema that is sent is looser than the contract.
//! - [`matrix()`] makes up outputs to start a suite's fixtures from.
//!
//! Internal to the `repeval` binary: this API may change in any release.

mod branches;
mod fit;
mod keywords;
mod matrix;
mod sample;
mod tighten;
mod walk;

pub use fit::{Item, Support, adapt, fit, rules_date};
pub use matrix::{Row, matrix};
pub use tighten::{Gap, GapKind, gaps};
pub use walk::{Subschema, subschemas};
