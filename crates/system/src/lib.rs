//! All that differs between operating systems. `unix` and `other` have the same items, and `unix`
//! says what each is for.
//!
//! Internal to the `repeval` binary: this API may change in any release.

#[cfg(not(unix))]
mod other;
#[cfg(unix)]
mod unix;

#[cfg(not(unix))]
pub use other::*;
#[cfg(unix)]
pub use unix::*;
