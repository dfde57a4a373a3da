//! A measure of one scoring: what each trial adds to it, and its interval.

use std::collections::HashSet;
use std::sync::Arc;

use repeval_core::text::choose_from;
use repeval_core::{Experiment, Grades, Verdict, Word};
use repeval_storage::{Outcome, OwnScore, RunFile, Scoring};

use super::{Amount, Graded, Measure, Scale, Tallied};
use crate::Error;
use crate::statistics::{Counted, Estimate};

#[derive(Clone)]
pub(crate) struct Meter {
    pub(crate) measure: Measure,
    pub(crate) scale: Scale,
    experiment: Arc<Experiment>,
    has_grades: bool,
    /// The tasks that an own score does not apply to.
    exempt_tasks: HashSet<usize>,
    /// An own score came with imported records. Where it is absent, it is unknown and not zero.
    is_recorded: bool,
}

impl Meter {
    /// It is an error if the scoring cannot have the measure.
    pub(crate) fn new(measure: &Measure, run: &RunFile, scoring: &Scoring) -> Result<Self, Error> {
        match measure {
            Measure::Own(name) => Self::of_own_score(&find_own(name, run, scoring)?, run, scoring),
            Measure::Graded(_) if !scoring.has_grades() => Err(Error::NoGrades {
                run: run.name(),
                measure: measure.clone(),
            }),
            _ => Ok(Self::of_fraction(measure.clone(), run, scoring)),
        }
    }

    /// One for each graded metric and own score. There is none for a scoring without grades.
    pub(crate) fn all_graded(run: &RunFile, scoring: &Scoring) -> Result<Vec<Self>, Error> {
        if !scoring.has_grades() {
            return Ok(Vec::new());
        }
        let mut meters = Vec::new();
        for graded in Graded::all() {
            if graded != Graded::Majority || scoring.verifier.vote.is_some() {
                meters.push(Self::of_fraction(Measure::Graded(graded), run, scoring));
            }
        }
        for own in run.own_scores(scoring.id)? {
            meters.push(Self::of_own_score(&own, run, scoring)?);
        }
        Ok(meters)
    }

    fn of_fraction(measure: Measure, run: &RunFile, scoring: &Scoring) -> Self {
        Self {
            measure,
            scale: Scale::FRACTION,
            experiment: Arc::clone(&run.experiment),
            has_grades: scoring.has_grades(),
            exempt_tasks: HashSet::new(),
            is_recorded: false,
        }
    }

    fn of_own_score(own: &OwnScore, run: &RunFile, scoring: &Scoring) -> Result<Self, Error> {
        let mut meter = Self::of_fraction(Measure::Own(own.name.clone()), run, scoring);
        meter.scale = Scale::FRACTION.including(Scale {
            least: own.least.unwrap_or(0.0),
            greatest: own.greatest.unwrap_or(0.0),
        });
        let import = run.experiment.import.as_ref();
        meter.is_recorded = import.is_some_and(|import| import.gives(&own.name, &scoring.verifier));
        if own.families.len() < run.experiment.families.len() {
            run.each_task_facets(scoring.id, |task| {
                if !own.families.contains(&task.family) {
                    meter.exempt_tasks.insert(task.index);
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(meter)
    }

    /// Adds a finished trial to the tally of its task and cell.
    pub(crate) fn add(&self, outcome: &Outcome, tallied: &mut Tallied) {
        let unseen = self.unseen_values(outcome);
        if unseen > 0 {
            tallied.add_unseen(unseen);
        }
        let Some(amount) = self.amount(outcome) else {
            return;
        };
        if outcome.is_unanswered() {
            tallied.add_error(amount);
        } else {
            tallied.add_reply(amount);
        }
        if self.measure == Measure::Graded(Graded::Majority)
            && let Some(vote) = outcome.grades.vote
        {
            tallied.add_vote(vote);
        }
    }

    /// Of one finished trial, taken alone. `None` where the measure does not apply to it.
    pub(crate) fn amount(&self, outcome: &Outcome) -> Option<Amount> {
        match &self.measure {
            Measure::Rate(metric) => match metric.verdict(outcome, &self.experiment) {
                Verdict::NotApplicable => None,
                verdict => Some(Amount::of_one(verdict == Verdict::Pass)),
            },
            Measure::Graded(graded) => graded_amount(*graded, &outcome.grades),
            Measure::Own(_) if self.exempt_tasks.contains(&outcome.task) => None,
            Measure::Own(name) => {
                let score = outcome.grades.scores.get(name).copied().flatten();
                if self.is_recorded {
                    return score.map(|score| Amount::new(score, 1));
                }
                Some(Amount::new(score.unwrap_or(0.0), 1))
            }
            Measure::Field(pointer) => {
                let count = outcome.fields.get(pointer)?;
                Some(Amount::new(count.right, count.judged))
            }
        }
    }

    /// From each task's amount. `None` where there is nothing to count.
    pub(crate) fn estimate(&self, tasks: &[Counted]) -> Option<Estimate> {
        self.measure.estimate(tasks, self.scale)
    }

    /// Precision and an imported score leave out a trial without a reply, and a field one without
    /// JSON.
    fn unseen_values(&self, outcome: &Outcome) -> u32 {
        match &self.measure {
            Measure::Graded(Graded::Precision) if outcome.is_unanswered() => {
                outcome.grades.values.map_or(0, |values| values.wanted)
            }
            Measure::Own(_) if self.is_recorded && outcome.is_unanswered() => {
                let applies = !self.exempt_tasks.contains(&outcome.task);
                u32::from(applies && self.amount(outcome).is_none())
            }
            Measure::Field(pointer) if outcome.verdicts.semantics == Verdict::Unscored => {
                self.unseen_values_of_field(pointer, outcome)
            }
            _ => 0,
        }
    }

    fn unseen_values_of_field(&self, pointer: &str, outcome: &Outcome) -> u32 {
        if outcome.fields.contains_key(pointer) {
            return 0;
        }
        if !self.has_grades {
            return 1;
        }
        let mut fields = outcome.grades.fields.each(&outcome.fields);
        let found = fields.find(|(field, _)| *field == pointer);
        found.map_or(0, |(_, counts)| counts.labelled())
    }
}

pub(crate) fn graded_amount(graded: Graded, grades: &Grades) -> Option<Amount> {
    let values = grades.values;
    match graded {
        Graded::FieldAccuracy => values.map(|values| Amount::new(values.field_accuracy, 1)),
        Graded::Precision => values.map(|values| Amount::new(values.right, values.given)),
        Graded::Recall => values.map(|values| Amount::new(values.right, values.wanted)),
        Graded::F1 => values.map(|values| Amount::of_f1(values.right, values.wanted, values.given)),
        Graded::Majority => grades.vote.map(|vote| Amount::of_one(vote.is_right)),
    }
}

fn find_own(name: &str, run: &RunFile, scoring: &Scoring) -> Result<OwnScore, Error> {
    let own_scores = run.own_scores(scoring.id)?;
    if let Some(own) = own_scores.iter().find(|own| own.name == name) {
        return Ok(own.clone());
    }
    let mut known: Vec<&str> = Measure::built_in_names().collect();
    known.extend(own_scores.iter().map(|own| own.name.as_str()));
    Err(Error::UnknownMeasure {
        name: name.to_owned(),
        hint: choose_from(name, known),
    })
}
