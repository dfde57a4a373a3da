//! The labelled outputs that a judge is calibrated on, each as the question that the judge gets.

use std::collections::HashMap;
use std::path::Path;

use repeval_core::text::{choose_from, count};
use repeval_core::{Reply, Ruling, Task, Transcript};
use repeval_report::{Reviews, sheet_id};
use repeval_runner::{JudgeAnswers, terms};
use repeval_scorer::{Case, Contracts, Question, Scorer};
use repeval_storage::{RunFile, ScoringId, TrialReader};

use crate::console;
use crate::exit::Failure;

pub(crate) struct Labelled {
    /// Where a person can find it.
    pub(crate) name: String,
    /// The same for outputs of one input.
    pub(crate) task: usize,
    pub(crate) question: Question,
    pub(crate) passes: bool,
}

/// With where they come from, in words.
type Found = (Vec<Labelled>, String);

pub(crate) fn from_file(
    run: &RunFile,
    judge_answers: &JudgeAnswers,
    scorer: &Scorer,
    path: &Path,
) -> Result<Found, Failure> {
    let (rows, warnings) = repeval_suite::load_labelled_outputs(path)?;
    warnings.iter().for_each(console::warn);
    let covered = || {
        run.experiment
            .families
            .iter()
            .filter(|family| scorer.verifier().judge_of(&family.name).is_some())
    };
    let (mut tasks, mut examples) = (HashMap::new(), HashMap::new());
    run.each_task(ScoringId::FROZEN, |_, task, schema| {
        examples
            .entry(task.family.clone())
            .or_insert_with(|| schema.clone());
        tasks.insert((task.family.clone(), task.id.clone()), (task, schema));
        Ok::<_, Failure>(())
    })?;
    let (mut outputs, mut inputs, contracts) = (Vec::new(), HashMap::new(), Contracts::default());
    for row in rows {
        let fail = |message: String| Failure::from(format!("{}: {message}", row.place));
        let mut fitting =
            covered().filter(|family| row.family.as_ref().is_none_or(|name| *name == family.name));
        let (Some(family), None) = (fitting.next(), fitting.next()) else {
            let hint = choose_from(
                row.family.as_deref().unwrap_or_default(),
                covered().map(|family| family.name.as_str()),
            );
            return Err(fail(format!(
                "name a `family` that the judge covers: {hint}"
            )));
        };
        let stored = row
            .task
            .clone()
            .and_then(|id| tasks.get(&(family.name.clone(), id)).cloned());
        let own = || {
            Some((
                Task {
                    input: row.input.clone().filter(|_| row.task.is_none())?,
                    ..Task::default()
                },
                examples.get(&family.name)?.clone(),
            ))
        };
        let (task, schema) = stored.or_else(own).ok_or_else(|| {
            fail(format!(
                "the family `{}` has no task `{}`",
                family.name,
                row.task.as_deref().unwrap_or_default()
            ))
        })?;
        let (contract, reply) = (
            contracts.get(&schema)?,
            Reply {
                text: row.output.clone(),
                ..Reply::default()
            },
        );
        let question = judge_answers.question(
            scorer,
            Case {
                family,
                task: &task,
                contract: &contract,
            },
            &Transcript::of(reply),
        );
        let question = question.ok_or_else(|| {
            fail("this `output` holds no JSON, and a judge is only asked about JSON".to_owned())
        })?;
        let next = inputs.len();
        let task = *inputs.entry(task.input.to_string()).or_insert(next);
        outputs.push(Labelled {
            name: row.place,
            task,
            question,
            passes: row.passes,
        });
    }
    Ok((
        outputs,
        format!(
            "the labels in {}",
            path.file_name().unwrap_or_default().display()
        ),
    ))
}

pub(crate) fn from_reviews(
    run: &RunFile,
    judge_answers: &JudgeAnswers,
    scorer: &Scorer,
) -> Result<Found, Failure> {
    let (reviews, contracts) = (Reviews::load(run)?, Contracts::default());
    let (mut outputs, mut by_people, mut reader) =
        (Vec::new(), 0, TrialReader::new(vec![ScoringId::FROZEN]));
    for reviewed in reviews
        .trials()
        .filter(|reviewed| reviewed.ruling != Ruling::Disputed)
    {
        let trial = reader.trial(run, reviewed.position)?;
        let (family, contract) = terms(&run.experiment, &contracts, &trial)?;
        let case = Case {
            family,
            task: &trial.task,
            contract: &contract,
        };
        if let Some(question) = run
            .tries(&trial)
            .and_then(|tries| judge_answers.question(scorer, case, &tries.first))
        {
            let task = run.outcome(ScoringId::FROZEN, trial.position)?.task;
            outputs.push(Labelled {
                name: sheet_id(run, &trial.id),
                task,
                question,
                passes: reviewed.ruling == Ruling::Pass,
            });
            by_people += usize::from(reviewed.by_person);
        }
    }
    if outputs.is_empty() {
        return Err("the run has no settled review of an output that the judge covers; pass --labels FILE, or start with `repeval review export`".into());
    }
    let source = format!(
        "the reviews of {} ({by_people} by people, {} by models only)",
        count(outputs.len(), "trial"),
        outputs.len() - by_people
    );
    Ok((outputs, source))
}
