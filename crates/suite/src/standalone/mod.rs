//! Files of records that are named on the command line, and belong to no suite.

pub(crate) mod bfcl;
pub(crate) mod harnesses;
pub(crate) mod imports;
pub(crate) mod labels;
pub(crate) mod outputs;
pub(crate) mod survey;
pub(crate) mod verdicts;

use std::path::Path;

use crate::files::{Files, Reach, paths};
use crate::problems::Log;
use crate::records::{Layout, Records};

fn read_records(path: &Path, layout: &Layout<'_>, log: &Log) -> Option<Records> {
    let files = Files::beside(path, Reach::Anywhere);
    let name = paths::file_name(path);
    Records::read(&files.place(&name), &name, &files, layout, log)
}
