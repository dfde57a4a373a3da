//! Words each cause for a reader who does not know it: what it means, and what to try.

mod fixes;
mod meanings;

pub(crate) use self::fixes::fix;
pub(crate) use self::meanings::meaning;
