//! Fits a verifier to `check`, which has no suite, no documents and no judge.

use repeval_core::Verifier;
use repeval_runner::Verifying;
use repeval_suite::{Contents, VerifierPlaces};

use super::CheckOptions;
use crate::event::Warning;
use crate::suite::files_in;
use crate::{Error, Events};

pub(super) struct Prepared {
    pub(super) verifying: Verifying,
    /// The verifier as its file has it, with the checks that were dropped.
    pub(super) written: Verifier,
    pub(super) places: VerifierPlaces,
}

/// Only records can carry an input, which some checks need.
pub(super) fn prepare(
    options: &CheckOptions,
    lines_are_records: bool,
    events: &Events,
) -> Result<Prepared, Error> {
    let allow_commands = options.allow_commands;
    let Some(path) = &options.verifier else {
        let no_files = Contents::new();
        let verifying = Verifying::new(Verifier::default(), &files_in(&no_files), allow_commands)?;
        return Ok(Prepared {
            verifying,
            written: Verifier::default(),
            places: VerifierPlaces::all_at(&options.schema),
        });
    };
    let family = options.family.as_deref().unwrap_or_default();
    let loaded = repeval_suite::load_verifier(path, None)?;
    let mut verifier = loaded.verifier.clone();
    events.warn_of(&loaded.warnings);
    if verifier.judge.is_some() {
        events.warn(Warning::JudgeNotHeard);
    }
    warn_of_other_families(&verifier, options.family.as_deref(), events);
    drop_checks_of_sources(&mut verifier, family, lines_are_records, events);

    let verifying = Verifying::new(verifier, &files_in(&loaded.files), allow_commands)?;
    Ok(Prepared {
        verifying: verifying.without_tasks(),
        written: loaded.verifier,
        places: loaded.places,
    })
}

/// Warns where the verifier has parts for particular families, and none of them will apply.
fn warn_of_other_families(verifier: &Verifier, chosen: Option<&str>, events: &Events) {
    let mut known: Vec<String> = verifier.families.keys().cloned().collect();
    for rule in &verifier.rules {
        known.extend(rule.families.iter().cloned());
    }
    for score in &verifier.scores {
        known.extend(score.families.iter().cloned());
    }
    for command in &verifier.commands {
        known.extend(command.families.iter().cloned());
    }
    if known.is_empty() && chosen.is_none() {
        return;
    }
    let Some(family) = chosen.map(str::to_owned) else {
        events.warn(Warning::FamilyNotChosen);
        return;
    };
    if !known.contains(&family) {
        events.warn(Warning::NothingForFamily { family, known });
    }
}

/// A field cannot be traced to a source that the lines do not hold.
fn drop_checks_of_sources(
    verifier: &mut Verifier,
    family: &str,
    lines_are_records: bool,
    events: &Events,
) {
    let mut checks = verifier.fields_of(family).to_vec();
    for check in &mut checks {
        let lacks_input = !lines_are_records && !check.grounded.is_empty();
        if lacks_input || check.cites_documents {
            events.warn(Warning::SourceNotChecked(check.pattern.to_string()));
        }
        if lacks_input {
            check.grounded.clear();
        }
        check.cites_documents = false;
    }
    let of_family = verifier.families.entry(family.to_owned()).or_default();
    of_family.fields = Some(checks);
}
