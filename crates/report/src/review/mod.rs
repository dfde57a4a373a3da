//! Second opinions on verdicts: the reviewers' sheet and how it was drawn, what their reviews come
//! to, and whether a judge meets its bar. Also the sheet of labels that are drafted from outputs.

mod bar;
mod calibration;
mod draft;
mod draft_cells;
mod draw;
mod origin;
mod rulings;
mod sheet;
mod strata;
mod summary;

pub(crate) use bar::by_label_of;
pub use bar::meets_bar;
pub use calibration::describe_calibration;
pub use draft::DraftSheet;
pub use draw::{Draw, Drawn};
pub use origin::{DrawMark, Origin, Returned};
pub use rulings::{Reviewed, Reviews};
pub use sheet::{Notes, sheet_id, write_sheet};
pub(crate) use strata::{Strata, Stratum};
