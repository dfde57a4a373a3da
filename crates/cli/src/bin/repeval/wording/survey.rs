//! Words what `init` made of a file of tasks.

use repeval_core::text::{count, excerpt, one_line};
use repeval_suite::{ColumnUse, Survey, Unread};

const MAX_TITLE_CHARS: usize = 50;

pub(super) fn survey(survey: &Survey) -> String {
    let mut lines = Vec::new();
    if let Some(sheet) = &survey.settings.name {
        lines.push(format!("Of the workbook's sheets, `{sheet}` is read."));
    }
    if !survey.columns.is_empty() {
        lines.extend(table(&survey.columns));
        lines.push("To change this, edit `columns` in suite.toml.".to_owned());
    }
    let is_in_doubt = |column: &ColumnUse| column.blanks > 0 && column.may_be_null;
    if survey.columns.iter().any(is_in_doubt) && survey.settings.blank == Default::default() {
        let hint = "A blank label is not judged. If it means null, set blank = \"null\" there.";
        lines.push(hint.to_owned());
    }
    if survey.columns.iter().any(|column| column.key.is_err()) {
        lines.push("A run file keeps a copy of the whole file, unread columns too.".to_owned());
    }
    if survey.has_made_ids {
        lines.push(
            "No column was taken for the ids, so each task's is made from its input. One \
            is taken if it is the first and has no value twice, or with --map \
            id=COLUMN."
                .to_owned(),
        );
    }
    if survey.duplicates > 0 {
        lines.push(format!(
            "Left out {}.",
            count(survey.duplicates, "duplicate")
        ));
    }
    lines.push(match survey.inputs.as_slice() {
        [] => "Each task's input is given whole.".to_owned(),
        inputs => format!("Each task's input is: {}", inputs.join(", ")),
    });
    lines.join("\n")
}

fn table(columns: &[ColumnUse]) -> Vec<String> {
    let mut rows = vec![("column".to_owned(), "is read as".to_owned())];
    for column in columns {
        let title = one_line(&excerpt(&column.title, MAX_TITLE_CHARS));
        rows.push((title, use_of(column)));
    }
    let width = rows.iter().map(|(title, _)| title.chars().count()).max();
    let width = width.unwrap_or(0);
    let line = |(title, used): (String, String)| format!("  {title:width$}  {used}");
    rows.into_iter().map(line).collect()
}

fn use_of(column: &ColumnUse) -> String {
    let reason = match &column.key {
        Ok(key) if column.blanks > 0 => {
            return format!("{key} (blank in {})", count(column.blanks, "row"));
        }
        Ok(key) => return key.clone(),
        Err(Unread::Ignored) => "as you asked",
        Err(Unread::Unmapped) => "since other columns were named",
        Err(Unread::HasParts) => "since its fields are columns",
        Err(Unread::Notes) => "since it looks like notes",
        Err(Unread::Bookkeeping) => "since it looks like bookkeeping",
        Err(Unread::LooksLikeTheAnswer) => "since it seems to give the answer away",
    };
    format!("nothing, {reason}")
}
