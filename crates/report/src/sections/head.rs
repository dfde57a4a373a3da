//! Which run this is, and whether it is whole.

use crate::wording::{caveats, overview};
use crate::{Document, Report};

pub(crate) fn write(report: &Report, document: &mut Document) {
    if let Some(unfinished) = caveats::unfinished(report) {
        document.warning(unfinished);
    }
    document.heading(format!("Run {}", report.run));
    document.paragraph(overview::state(report));
    for warning in caveats::warnings(report) {
        document.warning(warning);
    }
    for note in caveats::temperatures(report) {
        document.paragraph(note);
    }
}
