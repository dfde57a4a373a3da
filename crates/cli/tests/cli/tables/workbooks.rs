//! Workbooks with several sheets, merged cells and formulas.

use serde_json::json;

use super::tasks_in;
use super::team::Team;

/// Its sheets are a legend, this year's tickets and last year's. The tickets stand below a heading
/// and a header of two rows, in two sections. One label is merged over two rows, a column of notes
/// has a failed formula, and the total has no stored result.
const UNTIDY: &[u8] = include_bytes!("../../files/untidy.xlsx");

#[test]
fn a_working_workbook_gives_just_its_tasks() {
    let team = Team::with("t.xlsx", UNTIDY);
    team.init("").says("`Tickets` is read");
    let expected = json!([
        [{ "message": "Charged twice" }, { "team": "billing", "amount": 40.1 }],
        [{ "message": "Locked out" }, { "team": "account_access" }],
        [{ "message": "Refund is late" }, { "team": "billing", "amount": 12 }],
    ]);
    assert_eq!(team.tasks(), expected);
    assert_eq!(team.stored("task"), json!(["T-1", "T-3", "T-2"]));
    team.project
        .ok("rescore run.db --labels t.xlsx")
        .prints("Nothing changed");
}

#[test]
fn another_sheet_may_be_named() {
    let team = Team::with("t.xlsx", UNTIDY);
    team.init_exits(2, "--sheet Archiv")
        .says("did you mean `Archive`?");
    team.init_exits(2, "--sheet Archive --map expect.order=Old")
        .says("t.xlsx:3: column `Old`: this cell is merged with its neighbour");
    team.init("--sheet Archive --map ignore=Old --map ignore=Older");
    assert_eq!(team.tasks()[0][0], json!({ "message": "Fax is down" }));
}

#[test]
fn a_cell_that_is_merged_down_a_column_is_each_row_s() {
    let tasks = tasks_in("t.xlsx", include_bytes!("../../files/merged.xlsx"));
    assert_eq!(tasks[1]["expect"], json!({ "total": 2, "code": "x" }));
}
