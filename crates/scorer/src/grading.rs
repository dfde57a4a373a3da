//! A trial's partial credit while it is gathered, and the grades that it comes to.

use std::collections::BTreeMap;

use repeval_core::{
    Cause, FieldTally, Finding, Grades, OwnScores, ScoreNameError, ValueGrades, Vote, as_score,
    check_score_name,
};
use serde_json::Value;

use crate::Judgement;
use crate::labels::Marked;

/// Each is a column of a report, and a command could make up new ones without end.
const MAX_OWN_SCORES: usize = 100;

#[derive(Default)]
pub(crate) struct Grading {
    /// `None` if the task has no label.
    pub(crate) marked: Option<Marked>,
    pub(crate) vote: Option<Vote>,
    pub(crate) scores: OwnScores,
    /// Those that an imported trial came with. They hold whatever we make of its reply.
    pub(crate) recorded_scores: BTreeMap<String, f64>,
    pub(crate) calls_are_the_answer: bool,
}

/// The verdicts that grades depend on, as they were before any judge or reviewer was heard.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(crate) is_valid: bool,
    /// The credit of a label that has no values.
    pub(crate) is_right: bool,
}

#[derive(Debug, thiserror::Error)]
enum GivenScoreError {
    #[error("`scores` must be an object of names and numbers")]
    NoObject,
    #[error(transparent)]
    Name(#[from] ScoreNameError),
    #[error("the score `{0}` must be a finite number, true or false")]
    NoNumber(String),
    #[error("the verifier already has a score named `{0}`; rename one")]
    Twice(String),
    #[error("a trial may have {MAX_OWN_SCORES} scores")]
    TooMany,
}

impl Grading {
    pub(crate) fn finish(mut self, standing: Standing) -> (FieldTally, Grades) {
        if !standing.is_valid {
            self.void();
        }
        for (name, number) in self.recorded_scores {
            self.scores.entry(name).or_insert(Some(number));
        }
        let mut grades = Grades {
            scores: self.scores,
            vote: self.vote,
            ..Grades::default()
        };
        let Some(marked) = self.marked else {
            return (FieldTally::new(), grades);
        };
        let total = marked.total;
        let field_accuracy = match total.labelled() {
            0 => f64::from(standing.is_valid && standing.is_right),
            labelled => f64::from(total.matched()) / f64::from(labelled),
        };
        grades.values = Some(ValueGrades {
            field_accuracy,
            right: total.right,
            wanted: total.wanted(),
            given: total.given,
        });
        grades.fields = marked.fields;
        grades.classes = marked.classes;
        (marked.tally, grades)
    }

    /// What fails structure reaches no product, so it earns nothing.
    fn void(&mut self) {
        if let Some(marked) = &mut self.marked {
            marked.void();
        }
        if let Some(vote) = &mut self.vote {
            *vote = Vote::default();
        }
        for score in self.scores.values_mut() {
            *score = None;
        }
    }

    fn add_given(&mut self, name: &str, value: &Value) -> Result<(), GivenScoreError> {
        check_score_name(name)?;
        if self.scores.contains_key(name) {
            return Err(GivenScoreError::Twice(name.to_owned()));
        }
        if self.scores.len() >= MAX_OWN_SCORES {
            return Err(GivenScoreError::TooMany);
        }
        let number = as_score(value);
        self.scores.insert(name.to_owned(), number);
        match number {
            Some(_) => Ok(()),
            None => Err(GivenScoreError::NoNumber(name.to_owned())),
        }
    }
}

impl Judgement<'_> {
    /// Takes in what the verifier's `command` gave as its `scores`.
    pub fn hear_scores(&mut self, command: &str, scores: &Value) {
        let Some(scores) = scores.as_object() else {
            return self.could_not_score(command, &GivenScoreError::NoObject.to_string());
        };
        for (name, value) in scores {
            if let Err(error) = self.grading.add_given(name, value) {
                self.could_not_score(command, &error.to_string());
            }
        }
    }

    /// A score is no part of `success`, so this fails nothing. The run passes no gate, though.
    pub(crate) fn could_not_score(&mut self, name: &str, error: &str) {
        if self.breaks_schema {
            return;
        }
        self.findings.push(Finding {
            tolerated: true,
            ..Finding::new(Cause::VerifierError, "", error).of_rule(name)
        });
    }
}
