//! lm-evaluation-harness's filters, votes and choices.

use serde_json::{Value, json};

use super::{import, logs, refused, trials, with_logs};
use crate::support::*;

fn log_of(project: &Project, task: &str) -> String {
    let start = format!("/samples_{task}_2");
    logs(project)
        .into_iter()
        .find(|log| log.contains(&start))
        .unwrap()
}

/// Returns the name of the log.
fn edit_sums(project: &Project, edit: impl Fn(&mut Value)) -> String {
    let log = log_of(project, "sums");
    let mut lines = json_lines(&project.read(&log));
    lines.iter_mut().for_each(edit);
    project.write_lines(&log, lines);
    log
}

#[test]
fn filters_and_votes_are_no_repeats_and_likelihoods_no_reply() {
    let project = with_logs();
    let all = ["sums", "sum_votes", "sum_choices"].map(|task| log_of(&project, task));
    import(&project, &all.join(" ")).prints("Several replies stand behind one verdict");
    let found = trials(&project, "model family task repeat success text");
    assert_eq!(found.len(), 12);
    assert_eq!(
        found[..3],
        [
            "simulated/strong sums 0 1 false It is 5, or 0 more.",
            r#"simulated/strong sum_votes 0 1 true ["6","5","5"]"#,
            "simulated/strong sum_choices 0 1 true null",
        ]
    );
}

#[test]
fn a_scorer_is_named_by_its_filter_or_its_metric() {
    let project = with_logs();
    let sums = log_of(&project, "sums");
    import(&project, &format!("{sums} --scorer first-number")).prints("(exact_match,first-number)");
    assert_eq!(
        trials(&project, "success"),
        ["true", "false", "true", "false"]
    );
    import(&project, &format!("{sums} --scorer exact_match")).prints("(exact_match,whole)");
    refused(&project, &format!("{sums} --scorer acc")).says("it has `exact_match,whole`");
}

#[test]
fn an_older_log_without_names_of_filters_has_the_same_trials() {
    let project = with_logs();
    let log = edit_sums(&project, |line| {
        line.as_object_mut()
            .unwrap()
            .retain(|key, _| key != "filter" && key != "metrics");
        line["bleu"] = json!(["a reference", "a reply"]);
    });
    import(&project, &format!("{log} --scorer filter-2")).prints("no single number for it: `bleu`");
    assert_eq!(
        trials(&project, "success"),
        ["true", "false", "true", "false"]
    );
}

#[test]
fn the_model_is_that_of_the_results_beside_the_log() {
    let project = with_logs();
    let log = log_of(&project, "sums");
    let results = log
        .replace("samples_sums", "results")
        .replace("jsonl", "json");
    project.write_json(&results, &json!({ "model_name": "org/stated" }));
    import(&project, &log);
    assert_eq!(trials(&project, "model")[0], "org/stated");

    project.write("renamed.jsonl", project.read(&log));
    import(&project, "renamed.jsonl");
    assert_eq!(trials(&project, "model family"), ["renamed imported"; 4]);
}

#[test]
fn two_runs_in_one_file_are_refused() {
    let project = with_logs();
    let log = log_of(&project, "sums");
    project.write(&log, project.read(&log).repeat(2));
    refused(&project, &log).says(".jsonl:9: an earlier line has the same filter");
}
