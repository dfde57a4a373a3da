//! Words what a reader must know before trusting a report's figures.

use repeval_core::text::count;

use crate::{Dimension, Metric, Report, standing};

impl Report {
    pub(crate) fn unfinished(&self) -> Option<String> {
        let (pending, total) = (self.counts.pending, count(self.counts.total(), "trial"));
        (pending > 0)
            .then(|| format!("Unfinished: {pending} of {total} pending. The figures cover only the finished ones."))
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let (experiment, mut warnings) = (&self.experiment, Vec::new());
        warnings.extend(self.shard.map(|shard| {
            format!(
                "This is only shard {shard} of the plan; `repeval merge` joins it with the others."
            )
        }));
        if self.verifier_errors() > 0 {
            let checks = count(self.verifier_errors(), "check");
            warnings.push(format!(
                "The verifier failed on {checks} (verifier_error), which is not the model's fault. Mend it and rescore."
            ));
        }
        if self.unanswered_repairs > 0 {
            warnings.push(format!(
                "The repair of {} got no reply, which counts as not repaired; `resume --retry-errors` asks again.",
                count(self.unanswered_repairs, "trial")
            ));
        }
        for (cell, evidence) in &self.left_out {
            let cell = experiment.cell_name(*cell);
            warnings.push(format!(
                "{cell}: compatibility not established, so it has no rates. Its preflight got: {evidence}"
            ));
        }
        for (model, served) in experiment.models.iter().zip(&self.served) {
            for (what, values) in [
                ("returned model id", &served.returned_models),
                ("upstream", &served.upstreams),
            ] {
                if values.len() > 1 {
                    let values: Vec<_> = values.iter().take(8).map(String::as_str).collect();
                    warnings.push(format!(
                        "The {what} of {} changed during the run: {}.",
                        model.name,
                        values.join(", ")
                    ));
                }
            }
            if !model.has_zero_temperature() {
                let setting = model
                    .temperature
                    .as_ref()
                    .map_or("the field was omitted".to_owned(), |value| {
                        format!("it was {value}")
                    });
                warnings.push(format!(
                    "{} ran without temperature zero: {setting}.",
                    model.name
                ));
            }
        }
        let by = &self.breakdown.by;
        if self.breakdown.has_groups
            && !by.contains(&Dimension::Group)
            && !by.contains(&Dimension::Task)
        {
            warnings
                .push("These rows pool the suite's groups, which ask different things; add group to --by.".to_owned());
        }
        warnings
    }

    pub(crate) fn legend(&self) -> String {
        let mut legend = format!(
            "Each rate has passed/n and its 95% interval, clustered by {}. n includes errors.",
            self.experiment.cluster
        );
        if self
            .rows
            .iter()
            .flat_map(|row| row.rates.get(&Metric::Success))
            .any(|rate| rate.share.clusters == 1)
        {
            legend += " A row of one task describes that task alone.";
        }
        if self.metrics().contains(&Metric::SuccessRepaired) {
            legend += " `repaired` is success after repair; every other rate is the first try's.";
        }
        let reviewed = self
            .scoring
            .basis
            .review
            .as_ref()
            .map(|_| standing::of_labels(&self.scoring, self.counts.total()));
        [Some(legend), standing::of_judge(&self.scoring), reviewed]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// What was left out or reused, and the modes that `auto` chose.
    pub(crate) fn cell_notes(&self) -> Vec<String> {
        let experiment = &self.experiment;
        let excluded = experiment.exclusions.iter().map(|out| {
            format!(
                "Left out: {} × {}: {}",
                out.model, out.condition, out.reason
            )
        });
        let chosen = experiment
            .cells
            .iter()
            .enumerate()
            .filter_map(|(index, cell)| {
                Some(format!(
                    "{}: auto chose {}: {}",
                    experiment.cell_name(index),
                    cell.output,
                    cell.chosen_because.as_ref()?
                ))
            });
        let day = |time: &str| time.chars().take(10).collect::<String>();
        let reused = self.reuses.iter().map(|reuse| {
            format!(
                "Reused: {} of the run {}, whose calls were made from {} to {}.",
                count(reuse.trials, "trial"),
                reuse.run,
                day(&reuse.from),
                day(&reuse.to)
            )
        });
        excluded
            .chain(experiment.describe_skipped())
            .chain(chosen)
            .chain(reused)
            .collect()
    }
}
