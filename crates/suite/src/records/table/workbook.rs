//! An xlsx workbook → a grid, of the sheet that holds the table.

use std::cmp::Reverse;
use std::io::{self, Cursor, Read};

use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use repeval_core::text::choose_from;

use super::grid::{Grid, Origin, Row};
use super::header::{self, Header};
use super::layout::{Layout, Purpose};
use super::worksheet::{self, MAX_BYTES, Room, Workbook, too_large, unreadable};
use crate::problems::LineMistake;

/// One that has a header.
struct Sheet {
    name: String,
    rows: Vec<Row>,
    header: Header,
}

pub(crate) fn read(bytes: &[u8], layout: &Layout<'_>) -> Result<Grid, LineMistake> {
    check_unpacked_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut room = Room::default();
    let mut sheets = Vec::new();
    for name in sheets_to_search(&workbook, layout)? {
        let rows = worksheet::read_rows(&mut workbook, &name, &mut room)?;
        if let Some(header) = header::find(&rows, layout) {
            sheets.push(Sheet { name, rows, header });
        }
    }
    let best = likeliest(&sheets, layout).ok_or_else(|| header::not_found(layout))?;
    let sheet = sheets.remove(best);
    let warning = warn_of_rival(&sheet, &sheets, layout);

    let has_others = workbook.sheets_metadata().len() > 1;
    let origin = Origin::Workbook {
        sheet: has_others.then(|| sheet.name.clone()),
    };
    let mut grid = Grid::of(sheet.rows, sheet.header.index, origin);
    worksheet::mark_formulas(&mut workbook, &sheet.name, &mut grid, &mut room)?;
    Ok(Grid { warning, ..grid })
}

/// Comes before the shared strings are read, which happens all at once. An archive that is damaged
/// is left to the reader.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), LineMistake> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else {
        return Ok(());
    };
    let mut room = MAX_BYTES as u64;
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else {
            continue;
        };
        // The size that a part states is quick to read, but need not be true.
        if part.size() > room {
            return Err(too_large(1));
        }
        let size = io::copy(&mut part.take(room + 1), &mut io::sink()).unwrap_or(0);
        room = room.checked_sub(size).ok_or_else(|| too_large(1))?;
    }
    Ok(())
}

/// The one that is named, or else the visible ones.
fn sheets_to_search(
    workbook: &Workbook<'_>,
    layout: &Layout<'_>,
) -> Result<Vec<String>, LineMistake> {
    let all = workbook.sheets_metadata().iter();
    let sheets = all.filter(|sheet| sheet.typ == SheetType::WorkSheet);
    if let Some(wanted) = &layout.settings.name {
        let names = sheets.clone().map(|sheet| sheet.name.as_str());
        if names.clone().any(|name| name == wanted) {
            return Ok(vec![wanted.clone()]);
        }
        // Corrected labels need not come from the workbook that the tasks came from.
        if layout.purpose != Purpose::Labels {
            let hint = choose_from(wanted, names);
            let message = format!("the workbook has no sheet `{wanted}`: {hint}");
            return Err(LineMistake::at_start(message));
        }
    }
    let visible = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
    Ok(visible.map(|sheet| sheet.name.clone()).collect())
}

/// The index of the sheet with the most known titles. Of several, a longer one is less likely to be
/// a legend or a summary.
fn likeliest(sheets: &[Sheet], layout: &Layout<'_>) -> Option<usize> {
    let first_with_key = sheets.iter().position(|sheet| sheet.header.has_key);
    if layout.goes_by_key() && first_with_key.is_some() {
        return first_with_key;
    }
    (0..sheets.len()).max_by_key(|index| {
        let sheet = &sheets[*index];
        let is_first_of_its_kind = !sheets[..*index].iter().any(|other| other.is_like(sheet));
        let merit = (sheet.header.known, sheet.rows.len());
        (is_first_of_its_kind, merit, Reverse(*index))
    })
}

fn warn_of_rival(chosen: &Sheet, others: &[Sheet], layout: &Layout<'_>) -> Option<String> {
    let is_rival =
        |other: &&Sheet| other.is_like(chosen) || (other.header.has_key && chosen.header.has_key);
    let rival = others.iter().find(is_rival)?;
    let remedy = match layout.purpose {
        Purpose::Tasks | Purpose::Survey => "; a family names its own with sheet = \"NAME\"",
        Purpose::Labels | Purpose::Other => "",
    };
    Some(format!(
        "only the sheet `{}` is read, though `{}` has a table like it{remedy}",
        chosen.name, rival.name
    ))
}

impl Sheet {
    /// Whether the two have the same titles.
    fn is_like(&self, other: &Self) -> bool {
        let titles = self.rows[self.header.index].texts();
        titles.eq(other.rows[other.header.index].texts())
    }
}
