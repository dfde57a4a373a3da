//! One record of a task file → a task, and its prompt under each condition.
//!
//! `scan` does this for every task, to check the suite. A task is then dropped, and made again
//! when it is needed, since a large suite's tasks would not fit in memory.

mod checks;
mod extras;
mod fixtures;
mod input;
pub(crate) mod labels;
mod prompts;
pub(crate) mod scan;
mod service_calls;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use repeval_core::{Condition, Extras, Labels, Prompt, Schema, Split, Task, Word};
use serde_json::Value;

use crate::files::Files;
use crate::manifest::conditions::answers_by_calls;
use crate::manifest::families::FamilySource;
use crate::manifest::text_answers;
use crate::problems::{Log, Place};
use crate::records::{Keys, Record, scalar_text};
use crate::schemas;

pub(crate) const KEYS: Keys = Keys::Only(&[
    "schema",
    "messages",
    "attachments",
    "expect_calls",
    "id",
    "input",
    "expect",
    "decision",
    "group",
    "tags",
    "split",
    "documents",
    "tools",
    "note",
    "draft",
]);

pub(crate) struct LoadedTask {
    pub(crate) task: Task,
    place: Place,
    /// In place of the family's. It has not been compiled.
    own_schema: Option<Arc<Schema>>,
    /// One for each condition; `None` after a mistake.
    pub(crate) prompts: Option<Vec<Prompt>>,
}

/// Makes the tasks of one family.
pub(crate) struct TaskLoader<'a> {
    pub(crate) source: &'a FamilySource,
    pub(crate) conditions: &'a [Condition],
    pub(crate) files: &'a Files,
    pub(crate) log: &'a Log,
}

/// What a task is answered with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Output,
    ToolCalls,
}

impl TaskLoader<'_> {
    /// `index` counts within the family's file.
    pub(crate) fn load(&self, index: usize) -> Option<LoadedTask> {
        let records = self.source.tasks.as_ref()?;
        let mut record = records.get(index, "a task", KEYS, self.log)?;
        if records.is_table() && !record.has("input") {
            record.error("the table has no column of input; add one, such as `text`");
            return None;
        }
        let id = record.require("id").name("id");
        let input = input::read(&mut record, self.files);
        let tags = self.read_tags(&mut record);
        let answer = self.answer();
        let offer = tools::read(&mut record, &self.source.tools, answer)?;
        let own_schema = match record.take("schema") {
            Some(schema) => Some(self.read_schema(schema, &record)?),
            // The tools' parameters are the contract, so the task's own accepts anything.
            None if answer == Answer::ToolCalls => Some(Arc::new(Schema::new(true.into()))),
            None => None,
        };

        // The id and the input come last, so that a task without them has its other keys checked.
        let mut task = Task {
            family: self.source.name().to_owned(),
            group: record.name("group"),
            split: read_split(&mut record).unwrap_or_default(),
            tags,
            documents: record.object("documents"),
            tools_withheld: offer.is_withheld,
            extras: Extras {
                history: extras::read_history(&mut record),
                attachments: extras::read_attachments(&mut record, self.files),
                functions: offer.functions,
            },
            labels: labels::read(&mut record, &Labels::default()),
            id: id?,
            input: input?,
        };
        let prompts = self.prompts(&task, own_schema.as_ref(), &record);
        if let Some(prompts) = &prompts {
            self.fit_labels(&mut task.labels, prompts, &record);
        }
        Some(LoadedTask {
            task,
            place: record.place,
            own_schema,
            prompts,
        })
    }

    fn answer(&self) -> Answer {
        if self.conditions.iter().any(answers_by_calls) {
            Answer::ToolCalls
        } else {
            Answer::Output
        }
    }

    /// The family's, and over them the task's own.
    fn read_tags(&self, record: &mut Record<'_>) -> BTreeMap<String, String> {
        let mut tags = self.source.tags.clone();
        for (name, value) in record.object("tags") {
            let Some(text) = scalar_text(&value) else {
                record.error(format!("the tag `{name}` must be text or a number"));
                continue;
            };
            tags.insert(name, text);
        }
        tags
    }

    /// `given` is a schema's file, or the schema itself.
    fn read_schema(&self, given: Value, record: &Record<'_>) -> Option<Arc<Schema>> {
        let schema = match given {
            Value::String(name) => schemas::parse(&record.place, &name, self.files, self.log)?,
            inline => schemas::inline(&inline, &record.place, self.files, self.log)?,
        };
        Some(Arc::new(Schema::new(schema)))
    }

    /// One for each condition. All are tried, so that the mistakes of each are logged.
    fn prompts(
        &self,
        task: &Task,
        own_schema: Option<&Arc<Schema>>,
        record: &Record<'_>,
    ) -> Option<Vec<Prompt>> {
        let mut prompts = Vec::with_capacity(self.conditions.len());
        for (form, condition) in self.source.forms.iter().zip(self.conditions) {
            let Some(form) = form else { continue };
            let family_schema = form.contract.as_ref().map(|contract| contract.schema());
            let Some(schema) = own_schema.or(family_schema) else {
                let message = format!(
                    "`schema` is missing from the family `{}`; give it there, in [defaults] or on \
                     each task",
                    task.family
                );
                self.log.error(&self.source.place, message);
                continue;
            };
            if let (Some(own), Some(at)) = (own_schema, &form.text_at)
                && record.check(text_answers::check_fit(own, at)).is_none()
            {
                continue;
            }
            match prompts::render(form, task, condition, schema, &self.source.tools) {
                Ok(prompt) => prompts.push(prompt),
                Err(error) => record.error(error),
            }
        }
        let is_complete = prompts.len() == self.conditions.len();
        is_complete.then_some(prompts)
    }

    /// Reads the labels in the light of the schemas that judge them.
    fn fit_labels(&self, labels: &mut Labels, prompts: &[Prompt], record: &Record<'_>) {
        if let Err(error) = labels::respell_for(labels, prompts) {
            record.error(error);
        }
        if self.source.family.skip_unknown_labels
            && let Err(error) = labels::drop_if_unknown(labels, prompts, self.conditions)
        {
            record.error(error);
        }
    }
}

fn read_split(record: &mut Record<'_>) -> Option<Split> {
    let name = record.name("split")?;
    record.check(Split::parse_or_hint(&name))
}
