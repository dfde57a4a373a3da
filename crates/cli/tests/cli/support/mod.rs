//! What the tests share: a scratch project, ways to run the binary in it, and scripted providers.

mod files;
mod manifest;
mod output;
mod project;
mod rows;
mod simulators;
mod waiting;

pub(crate) use files::*;
pub(crate) use manifest::*;
pub(crate) use output::*;
pub(crate) use project::*;
pub(crate) use rows::*;
pub(crate) use simulators::*;
pub(crate) use waiting::*;
