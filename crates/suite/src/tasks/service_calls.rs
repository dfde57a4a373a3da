//! Finds the tasks from which no call to the user's service can be made, before any is.

use repeval_core::{Briefing, Entry, Experiment, Occasion};
use serde_json::json;

use super::LoadedTask;
use crate::problems::Log;
use crate::templates::ServiceTemplates;

/// Any would do, since no trial's id is a mistake.
const SOME_TRIAL: &str = "0000000000000000";

pub(super) struct ServiceCalls<'a> {
    experiment: &'a Experiment,
    /// By the index of each model that is a service.
    templates: Vec<(usize, ServiceTemplates)>,
}

impl<'a> ServiceCalls<'a> {
    /// A template that does not compile has been logged with the manifest.
    pub(super) fn of(experiment: &'a Experiment) -> Self {
        let mut templates = Vec::new();
        for (index, model) in experiment.models.iter().enumerate() {
            if let Some(application) = &model.application
                && let Entry::Http(service) = &application.entry
                && let Ok(compiled) = ServiceTemplates::compile(service, &model.headers)
            {
                templates.push((index, compiled));
            }
        }
        Self {
            experiment,
            templates,
        }
    }

    pub(super) fn check(&self, loaded: &LoadedTask, log: &Log) {
        let experiment = self.experiment;
        let Some(prompts) = &loaded.prompts else {
            return;
        };
        for (model, templates) in &self.templates {
            for cell in experiment.cells_of(*model) {
                let prompt = &prompts[experiment.cells[cell].condition];
                let messages = prompt.messages().filter(|message| !message.is_empty()).map(
                    |message| json!({ "role": message.role, "content": message.joined_text() }),
                );
                let briefing = Briefing {
                    occasion: Occasion {
                        trial: SOME_TRIAL,
                        task: &loaded.task,
                        repeat: 1,
                        condition: experiment.condition_of(cell),
                    },
                    messages: messages.collect(),
                    schema: &prompt.setup.schema.value,
                    mode: experiment.cells[cell].output,
                    sampling: &experiment.sampling_of(cell),
                    tools: &prompt.setup.tools,
                };
                if let Err(error) = templates.fill_in(&briefing.into_json()) {
                    let name = &experiment.models[*model].name;
                    log.error(&loaded.place, format!("the call to `{name}`: {error}"));
                }
            }
        }
    }
}
