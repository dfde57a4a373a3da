//! The sentence that a comparison opens with: what it shows, and what limits that.

use repeval_core::text::count;

use crate::compare::pair::{Conclusion, Contrast, relabelling};
use crate::compare::row::{Kind, Row};
use crate::compare::{Matching, Pair, paired};

/// Of the comparisons that show a change, the first few are named.
const NAMED_CONTRASTS: usize = 3;

/// One part of one pair.
#[derive(Clone, Copy)]
struct Finding<'a> {
    pair: &'a Pair,
    contrast: Contrast<'a>,
}

/// What several pairs come to, beside their rates.
struct Circumstances<'a> {
    replies: u64,
    identical: u64,
    reused: u64,
    /// What changed, where another back end seems to have answered.
    back_end: Option<&'a [String]>,
}

pub(in crate::compare) fn answer(pairs: &[Pair], matching: &Matching<'_>) -> String {
    let mut clauses = clauses(pairs);
    let missing = matching.missing_cells().len();
    if missing > 0 {
        clauses.push(format!(
            "the new side lacks {} of the base",
            count(missing, "cell")
        ));
    }
    clauses.extend(relabelling(pairs, matching));
    clauses.extend(matching.warnings().into_iter().take(1));
    sentence(&clauses)
}

pub(super) fn of_pair(pair: &Pair) -> String {
    sentence(&clauses(std::slice::from_ref(pair)))
}

fn sentence(clauses: &[String]) -> String {
    let text = clauses.join("; ");
    let mut characters = text.chars();
    let capital = characters.next().map(|first| first.to_ascii_uppercase());
    capital.into_iter().chain(characters).chain(['.']).collect()
}

/// What matters most comes first.
fn clauses(pairs: &[Pair]) -> Vec<String> {
    let mut findings = Vec::new();
    for pair in pairs {
        let contrasts = pair.contrasts().into_iter();
        findings.extend(contrasts.map(|contrast| Finding { pair, contrast }));
    }
    if pairs.iter().any(|pair| pair.is_second_try) {
        return [second_try(&findings)]
            .into_iter()
            .chain(errors(&findings))
            .collect();
    }
    let mut clauses = vec![match findings[..] {
        [] => "no task is judged on both sides".to_owned(),
        [only] => only.result(),
        _ => summary(&findings, pairs.len() > 1),
    }];

    let shows_nothing = |found: &Finding<'_>| found.contrast.conclusion() == Conclusion::NotShown;
    let is_level = findings.iter().all(shows_nothing);
    clauses.extend(surest_change(pairs, is_level));
    clauses.extend(errors(&findings));

    let circumstances = Circumstances::of(pairs);
    let is_whole_and_alike = |pair: &Pair| pair.flipped.is_empty() && pair.only_in_base == 0;
    let is_untouched = clauses.len() == 1 && pairs.iter().all(is_whole_and_alike);
    match circumstances.clause(is_level && is_untouched) {
        Some(clause) if is_level => clauses.insert(0, clause),
        other => clauses.extend(other),
    }
    clauses.extend(missing_tasks(pairs));
    clauses
}

impl Finding<'_> {
    fn result(self) -> String {
        let row = self.contrast.main_row();
        let among_replies = if self.contrast.has_errors() {
            " among replies"
        } else {
            ""
        };
        let figures = row.in_words();
        let alike = format!(
            "the data cannot tell the two apart on {}{among_replies}: {figures}",
            row.metric
        );
        match self.contrast.conclusion() {
            Conclusion::NotShown => alike,
            Conclusion::OnlyErrors if self.contrast.among_replies.is_none() => {
                format!("{}, so no replies can be compared", no_reply(&[self]))
            }
            Conclusion::OnlyErrors => format!("{}, and {alike}", no_reply(&[self])),
            Conclusion::Worse => {
                format!(
                    "the new side is worse: it {}{among_replies}, {figures}",
                    less(row)
                )
            }
            Conclusion::Better => {
                format!(
                    "the new side is better: it {}{among_replies}, {figures}",
                    more(row)
                )
            }
        }
    }

    /// `b × strict, group control`, without the cells where there is only one pair.
    fn title(self, names_cells: bool) -> String {
        let cells = if names_cells { &self.pair.name } else { "" };
        let title = paired::title(cells, &self.contrast.all_trials.by);
        title.trim_start_matches(", ").to_owned()
    }
}

/// Says what happened to the tasks, and draws no conclusion from it.
fn second_try(findings: &[Finding<'_>]) -> String {
    let shared = findings.iter().map(|found| found.pair.shared_tasks);
    let tasks = count(shared.max().unwrap_or(0), "task");
    let [only] = findings else {
        return format!("{tasks} got a second try");
    };
    let row = only.contrast.all_trials;
    format!(
        "on the {tasks} that got a second try, {} went from {} to {}",
        row.metric,
        row.value(&row.base),
        row.value(&row.new)
    )
}

fn less(row: &Row) -> String {
    match row.metric.as_str() {
        "success" => "succeeds less often".to_owned(),
        metric => format!("scores lower on {metric}"),
    }
}

fn more(row: &Row) -> String {
    match row.metric.as_str() {
        "success" => "succeeds more often".to_owned(),
        metric => format!("scores higher on {metric}"),
    }
}

fn summary(findings: &[Finding<'_>], names_cells: bool) -> String {
    let metric = &findings[0].contrast.all_trials.metric;
    let all = count(findings.len(), "comparison");
    let kinds = [
        (Conclusion::Worse, "is worse"),
        (Conclusion::Better, "is better"),
        (
            Conclusion::OnlyErrors,
            "differs only by trials without a reply",
        ),
    ];
    let mut parts = Vec::new();
    for (conclusion, words) in kinds {
        let is_such = |found: &&Finding<'_>| found.contrast.conclusion() == conclusion;
        let such = findings.iter().filter(is_such);
        let titles: Vec<String> = such.map(|found| found.title(names_cells)).collect();
        if !titles.is_empty() {
            parts.push(format!(
                "{words} in {} ({})",
                titles.len(),
                first_few(&titles)
            ));
        }
    }
    if parts.is_empty() {
        return format!("the data cannot tell the two apart on {metric} in any of {all}");
    }
    format!(
        "of {all} of {metric}, the new side {}",
        parts.join(", and ")
    )
}

fn first_few(titles: &[String]) -> String {
    if titles.len() <= NAMED_CONTRASTS {
        return titles.join(" and ");
    }
    format!("such as {}", titles[..NAMED_CONTRASTS].join(" and "))
}

/// A field says best where to look, so it is preferred to a cause that is about as sure.
fn surest_change(pairs: &[Pair], is_level: bool) -> Option<String> {
    let mut changes: Vec<&Row> = pairs.iter().flat_map(Pair::changes).collect();
    if is_level {
        changes.extend(pairs.iter().flat_map(Pair::other_changed_metrics));
    }
    let surest_of = |is_wanted: fn(&Row) -> bool| {
        let wanted = changes.iter().filter(|row| is_wanted(row));
        wanted.min_by(|a, b| a.p.total_cmp(&b.p))
    };
    let row = surest_of(|row| row.kind == Kind::Field).or(surest_of(|_| true))?;
    let opening = if is_level {
        "but"
    } else {
        "among its changes,"
    };
    let moved = if row.diff.rate < 0.0 { "fell" } else { "rose" };
    Some(format!(
        "{opening} {} {moved} from {} to {}",
        row.subject(),
        row.value(&row.base),
        row.value(&row.new)
    ))
}

/// `None` without errors, or where the result has named them.
fn errors(findings: &[Finding<'_>]) -> Option<String> {
    if let [only] = findings
        && only.contrast.conclusion() == Conclusion::OnlyErrors
    {
        return None;
    }
    let has_errors = findings.iter().any(|found| found.contrast.has_errors());
    has_errors.then(|| no_reply(findings))
}

fn no_reply(findings: &[Finding<'_>]) -> String {
    let sum = |figure: fn(&Row) -> f64| -> f64 {
        let rows = findings.iter().map(|found| found.contrast.errors);
        rows.map(figure).sum()
    };
    let base_errors = sum(|row| row.base.passed);
    let new_errors = sum(|row| row.new.passed);
    let of_base = format!("{base_errors} of the base's {}", sum(|row| row.base.n));
    let of_new = format!("{new_errors} of the new side's {}", sum(|row| row.new.n));
    if base_errors == 0.0 {
        format!("{of_new} trials ended in errors and got no reply")
    } else if new_errors == 0.0 {
        format!("{of_base} trials ended in errors and got no reply")
    } else {
        format!("{of_new} trials and {of_base} ended in errors and got no reply")
    }
}

fn missing_tasks(pairs: &[Pair]) -> Option<String> {
    let pair = pairs.iter().max_by_key(|pair| pair.only_in_base)?;
    let missing = pair.only_in_base;
    let all = count(missing + pair.shared_tasks, "task");
    let verb = if missing == 1 { "is" } else { "are" };
    (missing > 0).then(|| format!("{missing} of the base's {all} {verb} missing from the new side"))
}

impl<'a> Circumstances<'a> {
    fn of(pairs: &'a [Pair]) -> Self {
        let all = || pairs.iter().map(|pair| &pair.replies);
        let swapped = all().find(|replies| replies.is_other_back_end);
        Self {
            replies: all().map(|replies| replies.n).sum(),
            identical: all().map(|replies| replies.identical).sum(),
            reused: all().map(|replies| replies.reused).sum(),
            back_end: swapped.map(|replies| replies.back_end.as_slice()),
        }
    }

    /// `is_untouched` says that no verdict and no figure has changed.
    fn clause(&self, is_untouched: bool) -> Option<String> {
        let replies = count(self.replies, "reply");
        if let Some(changes) = self.back_end {
            return Some(format!(
                "another back end seems to have answered ({}), and {} of {replies} are identical",
                changes.join(", "),
                self.identical
            ));
        }
        if self.reused > 0 {
            return Some(format!(
                "{} of the new side's {replies} were reused from an earlier run, and are no new \
                 evidence",
                self.reused
            ));
        }
        let is_all_identical = self.replies > 0 && self.identical == self.replies;
        (is_untouched && is_all_identical).then(|| {
            format!(
                "nothing changed: {0} of {0} replies are identical",
                self.replies
            )
        })
    }
}
