//! Finds where a task does not fit the suite's models and conditions.

use repeval_core::{Cluster, Experiment, Extras, OutputMode, Prompt, Provider, Split, Task};

use super::{LoadedTask, labels};
use crate::manifest::families::FamilySource;
use crate::problems::{Log, Place};

pub(super) fn check(
    loaded: &LoadedTask,
    source: &FamilySource,
    experiment: &Experiment,
    log: &Log,
) {
    let checks = Checks {
        task: &loaded.task,
        place: &loaded.place,
        source,
        experiment,
        log,
    };
    checks.models_take_the_attachments();
    checks.input_is_not_empty();
    checks.has_the_cluster_tag();
    checks.tags_are_not_those_of_cells();
    checks.documents_are_served();
    checks.text_can_meet_the_label(loaded.own_schema.is_some());
    if let Some(prompts) = &loaded.prompts {
        checks.fields_can_be_absent(prompts);
        checks.prompts_say_json(prompts);
    }
}

/// Each method is named for what should hold, and logs where it does not.
struct Checks<'a> {
    task: &'a Task,
    place: &'a Place,
    source: &'a FamilySource,
    experiment: &'a Experiment,
    log: &'a Log,
}

impl Checks<'_> {
    fn models_take_the_attachments(&self) {
        let attachments = &self.task.extras.attachments;
        for cell in &self.experiment.cells {
            let model = &self.experiment.models[cell.model];
            let refused = attachments.iter().find(|file| {
                let accepted = model.dialect().media_types;
                !accepted.contains(&file.media_type)
            });
            if let Some(file) = refused {
                let message = format!(
                    "the API of `{}` ({}) takes no {}; use another model, or another kind of file",
                    model.name, model.provider, file.media_type
                );
                self.log.error(self.place, message);
            }
        }
    }

    fn input_is_not_empty(&self) {
        let Some(fields) = self.task.input.as_object() else {
            return;
        };
        let is_blank = !fields.is_empty() && fields.values().all(|value| value == "");
        if is_blank && self.task.extras == Extras::default() {
            let message = "all of this task's input is empty; if the row is a total or a \
                footnote, take it out";
            self.log.warn(self.place, message);
        }
    }

    fn has_the_cluster_tag(&self) {
        if let Cluster::Tag(tag) = &self.experiment.cluster
            && self.task.split == Split::Test
            && !self.task.tags.contains_key(tag)
            && !self.is_a_cell_tag(tag)
        {
            let message = format!(
                "the suite clusters by the tag `{tag}`, which this task lacks; add it under `tags`"
            );
            self.log.error(self.place, message);
        }
    }

    fn tags_are_not_those_of_cells(&self) {
        for name in self.task.tags.keys() {
            if self.is_a_cell_tag(name) {
                let message = format!(
                    "this task has the tag `{name}`, and so has a model or a condition, so \
                     `tags.{name}` could mean either; rename one"
                );
                self.log.error(self.place, message);
            }
        }
    }

    fn is_a_cell_tag(&self, name: &str) -> bool {
        let mut cells = 0..self.experiment.cells.len();
        cells.any(|cell| self.experiment.cell_tag(cell, name).is_some())
    }

    fn documents_are_served(&self) {
        if !self.task.documents.is_empty() && !self.source.serves_documents {
            let message = "the task has `documents`, but its family has no tool with \
                kind = \"documents\" to serve them";
            self.log.warn(self.place, message);
        }
    }

    fn text_can_meet_the_label(&self, has_own_schema: bool) {
        let Some(expect) = &self.task.labels.expect else {
            return;
        };
        for form in self.source.forms.iter().flatten() {
            let Some(at) = &form.text_at else {
                continue;
            };
            self.log
                .check(self.place, labels::check_reaches(expect, at));
            let label = expect.pointer(at);
            let is_no_text = label.is_some_and(|label| label.is_number() || label.is_boolean());
            if is_no_text && !form.has_schema && !has_own_schema {
                let message = "without a schema an answer stays text, which this label is not; \
                    give the family one, such as schema = { type = \"number\" }, or put the label \
                    in quotes";
                self.log.error(self.place, message);
            }
        }
    }

    fn fields_can_be_absent(&self, prompts: &[Prompt]) {
        let Some(expect) = &self.task.labels.expect else {
            return;
        };
        if !expect.to_string().contains("\"$absent\"") {
            return;
        }
        for (index, cell) in self.experiment.cells.iter().enumerate() {
            let Some(platform) = self.experiment.adapts_to(index) else {
                continue;
            };
            let schema = &prompts[cell.condition].setup.schema.value;
            let changes = repeval_schema::fit(schema, platform);
            if changes.iter().any(|change| change.requires_a_field()) {
                let message = "the label wants a field absent, but `adapt_schema` makes every \
                    field required; allow null instead";
                self.log.warn(self.place, message);
            }
        }
    }

    fn prompts_say_json(&self, prompts: &[Prompt]) {
        for cell in &self.experiment.cells {
            let vendor = match self.experiment.models[cell.model].provider {
                Provider::Openai | Provider::OpenaiResponses | Provider::Azure => "OpenAI",
                Provider::Groq => "Groq",
                _ => continue,
            };
            if cell.output == OutputMode::JsonObject && !says_json(&prompts[cell.condition]) {
                let message = format!(
                    "{vendor} refuses `json_object` unless the prompt has the word JSON, and \
                     under `{}` it does not",
                    self.experiment.conditions[cell.condition].name
                );
                self.log.warn(&self.source.place, message);
            }
        }
    }
}

fn says_json(prompt: &Prompt) -> bool {
    prompt
        .messages()
        .any(|message| message.joined_text().to_lowercase().contains("json"))
}
