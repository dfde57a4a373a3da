//! Finds where a task does not fit the suite's models and conditions.

use repeval_core::{Cluster, Experiment, OutputMode, Provider, Split};

use crate::families::FamilySource;
use crate::problem::Log;
use crate::tasks::Loaded;

pub(crate) fn check(loaded: &Loaded, family: &FamilySource, experiment: &Experiment, log: &Log) {
    let Loaded {
        task,
        place,
        prompts,
        ..
    } = loaded;
    for model in experiment
        .cells
        .iter()
        .map(|cell| &experiment.models[cell.model])
    {
        if let Some(file) = task.extras.attachments.iter().find(|file| {
            !model
                .provider
                .dialect()
                .media_types
                .contains(&file.media_type)
        }) {
            let message = format!(
                "the API of `{}` ({}) takes no {}; use another model, or another kind of file",
                model.name, model.provider, file.media_type
            );
            log.error(place, message);
        }
    }
    if task
        .input
        .as_object()
        .is_some_and(|input| !input.is_empty() && input.values().all(|value| value == ""))
        && task.extras == Default::default()
    {
        log.warn(
            place,
            "all of this task's input is empty; if the row is a total or a footnote, take it out",
        );
    }
    if let Cluster::Tag(tag) = &experiment.cluster
        && task.split == Split::Test
        && !task.tags.contains_key(tag)
    {
        log.error(
            place,
            format!(
                "the suite clusters by the tag `{tag}`, which this task lacks; add it under `tags`"
            ),
        );
    }
    if !task.documents.is_empty() && !family.serves_documents {
        log.warn(place, "the task has `documents`, but its family has no tool with kind = \"documents\" to serve them");
    }
    let Some(prompts) = prompts else { return };
    let wants_absence = task
        .labels
        .expect
        .as_ref()
        .is_some_and(|expect| expect.to_string().contains("\"$absent\""));
    for cell in (0..experiment.cells.len()).filter(|_| wants_absence) {
        let (schema, platform) = (
            &prompts[experiment.cells[cell].condition].setup.schema.value,
            experiment.adapts_to(cell),
        );
        if platform.is_some_and(|platform| {
            repeval_schema::fit(schema, platform)
                .iter()
                .any(repeval_schema::Item::requires_a_field)
        }) {
            log.warn(
                place,
                "the label wants a field absent, but `adapt_schema` makes every field required; allow null instead",
            );
        }
    }
    for cell in &experiment.cells {
        let condition = &experiment.conditions[cell.condition];
        let demands_word = matches!(
            experiment.models[cell.model].provider,
            Provider::Openai | Provider::OpenaiResponses | Provider::Azure
        );
        let says_json = || {
            prompts[cell.condition]
                .messages()
                .any(|message| message.joined_text().to_lowercase().contains("json"))
        };
        if cell.output == OutputMode::JsonObject && demands_word && !says_json() {
            log.warn(
                &family.place,
                format!(
                    "OpenAI refuses `json_object` unless the prompt has the word JSON, and under `{}` it does not",
                    condition.name
                ),
            );
        }
    }
}
