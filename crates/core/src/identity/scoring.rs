//! A scoring's hash, and those of the verifier, the labels and the reviews that it rests on.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::fields::{self, list};
use crate::{
    Agreement, Bar, Basis, ByLabel, Calibration, CallCount, Confirmed, FamilyChecks, FieldCheck,
    Ground, Hasher, Judge, JudgeBasis, LabelUse, Labels, ReviewBasis, ReviewSample, Reviewer,
    Ruling, ScoreRule, Task, Verifier, VerifierCommand,
};

pub fn scoring_hash(
    verifier_hash: &str,
    labels_hash: &str,
    scorer_version: u32,
    basis: &Basis,
) -> String {
    let Basis { judge, review } = basis;
    let basis = json!({
        "judge": judge.as_ref().map(judge_basis),
        "review": review.as_ref().map(review_basis),
    });
    let parts = json!([verifier_hash, labels_hash, scorer_version, basis]);
    Hasher::default().json(&parts).hex()
}

/// Takes a run's tasks one at a time, in their order.
#[derive(Default)]
pub struct LabelsHasher(Hasher);

impl LabelsHasher {
    pub fn add(&mut self, task: &Task) {
        let Labels {
            expect,
            decision,
            draft,
        } = &task.labels;
        let mut expect = expect.clone().unwrap_or_default();
        expect.sort_all_objects();
        let labelled = (&task.family, &task.id, expect, decision);
        self.0 = std::mem::take(&mut self.0).json(&labelled);
        if let Some(draft) = draft {
            self.0 = std::mem::take(&mut self.0).bytes(draft.to_string());
        }
    }

    pub fn hex(&self) -> String {
        self.0.clone().hex()
    }
}

/// Takes the reviewed trials one at a time, in their order.
#[derive(Default)]
pub struct RulingsHasher(Hasher);

impl RulingsHasher {
    pub fn add(&mut self, trial_id: &str, ruling: &Ruling) {
        let ruling = match ruling {
            Ruling::Pass => json!("Pass"),
            Ruling::Fail(notes) => json!({ "Fail": notes }),
            Ruling::Disputed => json!("Disputed"),
        };
        self.0 = std::mem::take(&mut self.0).bytes(trial_id).json(&ruling);
    }

    pub fn hex(self) -> String {
        self.0.hex()
    }
}

/// A verifier's name is no part of it, and its commands carry the hashes of their files.
pub fn verifier_hash(verifier: &Verifier) -> String {
    let Verifier {
        name: _,
        tolerate,
        confidence,
        fields: field_checks,
        decisions,
        calls,
        rules,
        commands,
        families,
        judge: model_judge,
        apply_defaults,
        unlabelled,
        vote,
        key_order,
        scores,
        extract,
        decimal_comma,
    } = verifier;
    let families: Value = families
        .iter()
        .map(|(name, checks)| (name, family_checks(checks)))
        .collect();
    let mut form = json!({
        "name": "",
        "tolerate": tolerate,
        "confidence": confidence,
        "fields": list(field_checks, field_check),
        "decisions": list(decisions, fields::decision),
        "calls": call_counts(calls),
        "rules": list(rules, fields::rule),
        "commands": list(commands, verifier_command),
        "families": families,
        "judge": model_judge.as_ref().map(judge),
    });
    if *apply_defaults {
        form["apply_defaults"] = true.into();
    }
    if !unlabelled.is_ignored() {
        form["unlabelled"] = json!(unlabelled);
    }
    if let Some(vote) = vote {
        form["vote"] = json!(vote);
    }
    if *key_order {
        form["key_order"] = true.into();
    }
    if !scores.is_empty() {
        form["scores"] = json!(list(scores, score_rule));
    }
    if !extract.is_empty() {
        form["extract"] = json!(extract);
    }
    if *decimal_comma {
        form["decimal_comma"] = true.into();
    }
    Hasher::default().json(&form).hex()
}

fn score_rule(rule: &ScoreRule) -> Value {
    let ScoreRule {
        name,
        value,
        families,
    } = rule;
    json!({ "name": name, "value": value, "families": families })
}

fn family_checks(checks: &FamilyChecks) -> Value {
    let FamilyChecks {
        fields: field_checks,
        decisions,
        calls,
        extract,
    } = checks;
    let mut form = json!({
        "fields": field_checks.as_ref().map(|own| list(own, field_check)),
        "decisions": decisions.as_ref().map(|own| list(own, fields::decision)),
        "calls": calls.as_ref().map(call_counts),
    });
    if let Some(extract) = extract {
        form["extract"] = json!(extract);
    }
    form
}

fn field_check(check: &FieldCheck) -> Value {
    let FieldCheck {
        pattern,
        compare,
        tolerance,
        grounded,
        cites_documents,
        key,
        similarity,
        replace,
        strict_integers,
    } = check;
    let mut form = json!({
        "pattern": pattern,
        "compare": compare,
        "tolerance": tolerance,
        "grounded": list(grounded, ground),
        "cites_documents": cites_documents,
    });
    if let Some(key) = key {
        form["key"] = json!(key);
    }
    if let Some(similarity) = similarity {
        form["similarity"] = json!(similarity);
    }
    if let Some(replace) = replace {
        form["replace"] = json!(replace);
    }
    if let Some(strict_integers) = strict_integers {
        form["strict_integers"] = json!(strict_integers);
    }
    form
}

fn ground(ground: &Ground) -> Value {
    match ground {
        Ground::Input(pointer) => json!({ "input": pointer }),
        Ground::Tools => json!("tools"),
    }
}

fn call_counts(calls: &IndexMap<String, CallCount>) -> Value {
    calls
        .iter()
        .map(|(tool, CallCount { min, max })| (tool, json!({ "min": min, "max": max })))
        .collect()
}

fn verifier_command(entry: &VerifierCommand) -> Value {
    let VerifierCommand {
        layer,
        command,
        families,
    } = entry;
    json!({ "layer": layer, "command": fields::command(command), "families": families })
}

fn judge(judge: &Judge) -> Value {
    let Judge {
        model,
        output,
        rubric,
        extracted,
        inferred,
        families,
        bar: least,
    } = judge;
    json!({
        "model": fields::model(model),
        "output": output,
        "rubric": rubric,
        "extracted": extracted,
        "inferred": inferred,
        "families": families,
        "bar": bar(least),
    })
}

fn bar(bar: &Bar) -> Value {
    let Bar {
        agreement,
        kappa,
        wrong_caught,
        right_passed,
    } = bar;
    let mut form = json!({ "agreement": agreement, "kappa": kappa });
    if let Some(least) = wrong_caught {
        form["wrong_caught"] = json!(least);
    }
    if let Some(least) = right_passed {
        form["right_passed"] = json!(least);
    }
    form
}

fn judge_basis(basis: &JudgeBasis) -> Value {
    let JudgeBasis {
        hash,
        replies,
        calibration: latest,
        validated,
    } = basis;
    json!({
        "hash": hash,
        "replies": replies,
        "calibration": latest.as_ref().map(calibration),
        "validated": validated,
    })
}

fn calibration(calibration: &Calibration) -> Value {
    let Calibration {
        labels,
        date,
        agreement,
        by_label,
        label_use,
    } = calibration;
    let Agreement {
        agreed,
        n,
        rate,
        low,
        high,
        kappa,
        confusion,
    } = agreement;
    let mut form = json!({
        "labels": labels,
        "date": date,
        "agreement": {
            "agreed": agreed,
            "n": n,
            "rate": rate,
            "low": low,
            "high": high,
            "kappa": kappa,
            "confusion": confusion,
        },
    });
    if let Some(ByLabel {
        wrong_caught,
        right_passed,
    }) = by_label
    {
        form["wrong_caught"] = json!(wrong_caught.map(confirmed));
        form["right_passed"] = json!(right_passed.map(confirmed));
    }
    if let Some(LabelUse {
        hash,
        calibrations,
        judges,
    }) = label_use
    {
        form["label_use"] = json!([hash, calibrations, judges]);
    }
    form
}

fn confirmed(confirmed: Confirmed) -> Value {
    let Confirmed {
        agreed,
        n,
        rate,
        low,
        high,
    } = confirmed;
    json!([agreed, n, rate, low, high])
}

fn review_basis(basis: &ReviewBasis) -> Value {
    let ReviewBasis {
        hash,
        reviewers,
        by_people,
        by_models_only,
        disputed,
        sample,
    } = basis;
    let mut form = json!({
        "hash": hash,
        "reviewers": list(reviewers, reviewer),
        "by_people": by_people,
        "by_models_only": by_models_only,
        "disputed": disputed,
    });
    if let Some(ReviewSample {
        passes,
        by_models_only,
    }) = sample
    {
        form["sample"] = json!([passes, by_models_only]);
    }
    form
}

fn reviewer(reviewer: &Reviewer) -> Value {
    let Reviewer {
        name,
        kind,
        adjudicates,
    } = reviewer;
    json!({ "name": name, "kind": kind, "adjudicates": adjudicates })
}
