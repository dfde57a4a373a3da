//! What the whole run cost.

use crate::wording::overview;
use crate::{Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    document.paragraph(overview::total_cost(report));
}
