//! `review draft`: writes a sheet whose labels are a model's outputs, for a person to correct.

use std::path::PathBuf;

use repeval_core::Experiment;
use repeval_core::text::choose_from;
use repeval_report::DraftSheet;

use super::export::check_path;
use crate::event::Warning;
use crate::output::{self, Writer};
use crate::{Error, Events, runs};

pub struct DraftOptions {
    pub run: String,
    /// The scoring whose labels are kept: the frozen one, unless another is named.
    pub scoring: Option<String>,
    /// A run of one family needs none named.
    pub family: Option<String>,
    /// Whose outputs are taken. Among the cells that these two leave, the one with the most valid
    /// outputs is chosen.
    pub model: Option<String>,
    pub condition: Option<String>,
    pub output: Option<PathBuf>,
}

pub struct DraftSummary {
    pub run: PathBuf,
    /// Set where the run has several.
    pub family: Option<String>,
    pub sheet: DraftSheet,
}

#[derive(Debug, thiserror::Error)]
pub enum DraftError {
    #[error("a sheet has the tasks of one family; for --family, {hint}")]
    FamilyNeeded { hint: String },
    #[error("the run has no {thing} `{name}`: {hint}")]
    Unknown {
        thing: &'static str,
        name: String,
        hint: String,
    },
    #[error("the run left out that model under that condition; choose another")]
    NoCell,
}

pub fn draft_labels(
    options: DraftOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<DraftSummary, Error> {
    if let Some(path) = &options.output {
        check_path(path)?;
    }
    let path = runs::locate(&options.run, events)?;
    let run = runs::snapshot(&path, events)?;
    let scoring = runs::choose_scoring(&run, options.scoring.as_deref(), events)?;
    let pending = run.counts()?.pending;
    if pending > 0 {
        events.warn(Warning::UnfinishedRun { pending });
    }
    let experiment = &run.experiment;
    let family = choose_family(experiment, options.family.as_deref())?;
    let cells = choose_cells(experiment, &options)?;
    let sheet = DraftSheet::new(&run, &scoring, family, &cells)?;
    output::write_with(options.output.as_deref(), writer, |output| {
        Ok(sheet.write(output)?)
    })?;
    Ok(DraftSummary {
        run: path,
        family: (experiment.families.len() > 1).then(|| family.to_owned()),
        sheet,
    })
}

fn choose_family<'a>(
    experiment: &'a Experiment,
    name: Option<&'a str>,
) -> Result<&'a str, DraftError> {
    let names = experiment.families.iter().map(|family| &family.name);
    check_known("family", name, names.clone())?;
    match (name, experiment.families.as_slice()) {
        (Some(name), _) => Ok(name),
        (None, [only]) => Ok(&only.name),
        (None, _) => Err(DraftError::FamilyNeeded {
            hint: choose_from("", names.map(String::as_str)),
        }),
    }
}

fn choose_cells(experiment: &Experiment, options: &DraftOptions) -> Result<Vec<usize>, DraftError> {
    let model = options.model.as_deref();
    let condition = options.condition.as_deref();
    let models = experiment.models.iter().map(|each| &each.name);
    let conditions = experiment.conditions.iter().map(|each| &each.name);
    check_known("model", model, models)?;
    check_known("condition", condition, conditions)?;

    let is_wanted = |&cell: &usize| {
        model.is_none_or(|name| name == experiment.model_of(cell).name)
            && condition.is_none_or(|name| name == experiment.condition_of(cell).name)
    };
    let cells: Vec<_> = (0..experiment.cells.len()).filter(is_wanted).collect();
    if cells.is_empty() {
        return Err(DraftError::NoCell);
    }
    Ok(cells)
}

fn check_known<'a>(
    thing: &'static str,
    name: Option<&str>,
    known: impl Iterator<Item = &'a String>,
) -> Result<(), DraftError> {
    let known: Vec<_> = known.map(String::as_str).collect();
    match name {
        Some(name) if !known.contains(&name) => Err(DraftError::Unknown {
            thing,
            name: name.to_owned(),
            hint: choose_from(name, known),
        }),
        _ => Ok(()),
    }
}
