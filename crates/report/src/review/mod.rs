//! Second opinions on verdicts: the reviewers' sheet, what their reviews come to, and how far a
//! judge agrees with its labels.

mod calibration;
mod draw;
mod rulings;
mod sheet;
mod summary;

pub use calibration::describe_calibration;
pub use draw::Draw;
pub use rulings::{Reviewed, Reviews};
pub use sheet::{Notes, sheet_id, write_sheet};
