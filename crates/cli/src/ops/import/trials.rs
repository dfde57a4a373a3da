//! Makes the run's tasks and trials of the gathered records, judges them, and counts what they lack.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use repeval_core::identity::imported_trial_id;
use repeval_core::{
    AnswerKind, Cases, Ending, Experiment, Fact, Family, Import, Imported, Labels, Message,
    MissingTasks, PlannedTrial, Prompt, Reply, Role, Setup, Task, Transcript, Untidiness, Verdict,
};
use repeval_runner::Verifying;
use repeval_scorer::{Case, Contract};
use repeval_storage::{FrozenTask, ImportFeed, ImportedTrial};
use repeval_suite::{Coverage, RecordedSchemas, fit_labels};

use super::ImportError;
use super::findings::Findings;
use super::gather::{Gathered, Gatherer, Member};
use super::intake::{Intake, Seen};
use super::reading::{Implied, Reading, add_functions, place_answer};
use super::reply::{Outcome, RecordedReply};
use super::spool::Spool;
use crate::Error;

pub(super) struct Importer<'a> {
    outline: &'a Experiment,
    verifying: &'a Verifying,
    /// For the tasks that have no schema of their own.
    contract: Option<Arc<Contract>>,
    implied: Implied,
    spool: Spool,
    findings: Findings,
    seen: Seen,
    schemas: RecordedSchemas,
    /// Those that have a task.
    families: IndexMap<String, Family>,
    tasks: usize,
    /// For each cell, the tasks that it lacks.
    missing: Vec<Cases>,
    /// By a number of repeats, the tasks that some cell has so often.
    repeats: BTreeMap<u32, Cases>,
}

/// A task whose trials are being added.
struct Current<'a> {
    index: usize,
    task: &'a Task,
    /// For each condition.
    prompts: &'a [Prompt],
}

impl<'a> Importer<'a> {
    pub(super) fn new(
        outline: &'a Experiment,
        intake: Intake,
        contract: Option<Arc<Contract>>,
        verifying: &'a Verifying,
    ) -> Result<Self, Error> {
        Ok(Self {
            outline,
            verifying,
            contract,
            implied: Implied::new(intake.seen.are_most_replies_json())?,
            spool: intake.spool,
            findings: intake.findings,
            seen: intake.seen,
            schemas: RecordedSchemas::default(),
            families: IndexMap::new(),
            tasks: 0,
            missing: vec![Cases::default(); outline.cells.len()],
            repeats: BTreeMap::new(),
        })
    }

    /// `coverage` is shown each task.
    pub(super) fn add_all(
        &mut self,
        feed: &mut ImportFeed<'_>,
        mut coverage: Option<&mut Coverage<'_>>,
    ) -> Result<(), Error> {
        let mut tasks = 0;
        for entries in self.spool.take_groups().iter() {
            let mut gatherer = Gatherer {
                spool: &mut self.spool,
                findings: &mut self.findings,
                schemas: &mut self.schemas,
                has_tasks_file: self.seen.import.tasks_file.is_some(),
            };
            for gathered in gatherer.gather(entries)? {
                self.add_task(gathered, feed, coverage.as_deref_mut())?;
                tasks += 1;
            }
        }
        Ok(self.findings.check_some_task_was_met(tasks)?)
    }

    pub(super) fn tasks_in_cells(&self) -> u64 {
        self.repeats.values().map(|cases| cases.count).sum()
    }

    /// The whole experiment, and what is to be said of its records.
    pub(super) fn finish(mut self) -> Result<(Experiment, Import), ImportError> {
        let Some((repeats, _)) = self.repeats.pop_last() else {
            return Err(self.findings.nothing_left());
        };
        let mut import = self.seen.import;
        import.untidy = self.findings.untidy;
        for fewer in self.repeats.into_values() {
            let uneven = import.untidy.entry(Untidiness::UnevenRepeats);
            uneven.or_default().absorb(fewer);
        }
        for (cell, tasks) in self.missing.into_iter().enumerate() {
            if tasks.count > 0 {
                import.missing.push(MissingTasks {
                    model: self.outline.model_of(cell).name.clone(),
                    condition: self.outline.condition_of(cell).name.clone(),
                    tasks,
                });
            }
        }
        let experiment = Experiment {
            repeats,
            families: self.families.into_values().collect(),
            ..self.outline.clone()
        };
        Ok((experiment, import))
    }

    fn add_task(
        &mut self,
        gathered: Gathered,
        feed: &mut ImportFeed<'_>,
        coverage: Option<&mut Coverage<'_>>,
    ) -> Result<(), Error> {
        let (task, readings, members) = self.settle(gathered)?;
        let family = self.families.entry(task.family.clone());
        let family = family.or_insert_with_key(|name| Family {
            name: name.clone(),
            sheet: self.seen.sheet.clone(),
            ..Family::default()
        });

        // Under each condition, the first record's prompt is the task's.
        let mut prompts = vec![None; self.outline.conditions.len()];
        for (member, reading) in members.iter().zip(&readings) {
            let condition = self.outline.cells[member.cell].condition;
            prompts[condition].get_or_insert_with(|| prompt_of(&member.messages, reading));
            let name = &self.outline.conditions[condition].name;
            if reading.answer == AnswerKind::Text && !family.text_answers.contains_key(name) {
                family.text_answers.insert(name.clone(), String::new());
            }
        }
        let or_unknown = |prompt: Option<_>| prompt.unwrap_or_else(|| prompt_of(&[], &readings[0]));
        let prompts: Vec<Prompt> = prompts.into_iter().map(or_unknown).collect();

        if let Some(coverage) = coverage {
            coverage.add(family, &task, readings[0].contract.schema());
        }
        feed.add_task(FrozenTask {
            index: self.tasks,
            layers: self.verifying.scorer().layers(family, &task),
            task: task.clone(),
            prompts: prompts.clone(),
        })?;

        let current = Current {
            index: self.tasks,
            task: &task,
            prompts: &prompts,
        };
        let mut repeats = vec![0; self.outline.cells.len()];
        for (member, reading) in members.iter().zip(&readings) {
            repeats[member.cell] += 1;
            feed.add_trial(self.trial(&current, member, reading, repeats[member.cell])?)?;
        }
        self.count_repeats(&task, &repeats);
        self.tasks += 1;
        Ok(())
    }

    /// The task with its labels fitted, and its members with how each is read.
    fn settle(
        &mut self,
        gathered: Gathered,
    ) -> Result<(Task, Vec<Reading>, Vec<Member>), ImportError> {
        let Gathered { parts, members, .. } = gathered;
        let last_message = members.iter().find_map(|member| member.messages.last());
        let last_text = || last_message.map(|message| message.joined_text().into());
        let mut task = Task {
            family: gathered.family,
            id: gathered.id,
            group: parts.group,
            tags: parts.tags,
            input: parts.input.or_else(last_text).unwrap_or_default(),
            labels: Labels {
                expect: parts.expect,
                decision: parts.decision,
                ..Labels::default()
            },
            ..Task::default()
        };

        if let Some(wanted) = parts.expect_calls {
            for member in &members {
                if let Outcome::Reply(mut reply) = self.spool.reply(member.entry)?.outcome {
                    place_answer(&mut reply, AnswerKind::Calls);
                    add_functions(&mut task.extras.functions, &wanted, &reply.tool_calls);
                }
            }
            add_functions(&mut task.extras.functions, &wanted, &[]);
            task.labels.expect = Some(wanted);
            self.fit(&mut task, &[]);
            let readings = vec![self.implied.calls.clone(); members.len()];
            return Ok((task, readings, members));
        }

        let usual = gathered.contract.or_else(|| self.contract.clone());
        let contract_of = |member: &Member| member.contract.clone().or_else(|| usual.clone());
        let mut contracts: Vec<Arc<Contract>> = Vec::new();
        for contract in members.iter().filter_map(contract_of) {
            let hash = &contract.schema().hash;
            if contracts.iter().all(|known| known.schema().hash != *hash) {
                contracts.push(contract);
            }
        }
        if contracts.len() > 1 {
            self.findings
                .note(Untidiness::SchemasDiffer, || task.id.clone());
        }
        self.fit(&mut task, &contracts);

        let implied = self.implied.by_label(task.labels.expect.as_ref());
        let reading_of = |member| match contract_of(member) {
            Some(contract) => Reading::by_schema(&contract),
            None => implied.clone(),
        };
        let readings = members.iter().map(reading_of).collect();
        Ok((task, readings, members))
    }

    fn fit(&mut self, task: &mut Task, contracts: &[Arc<Contract>]) {
        let contracts: Vec<&Contract> = contracts.iter().map(Arc::as_ref).collect();
        let verifier = self.verifying.scorer().verifier();
        for (kind, detail) in fit_labels(task, &contracts, verifier) {
            self.findings
                .note(kind, || format!("{}: {detail}", task.id));
        }
    }

    fn trial(
        &mut self,
        current: &Current<'_>,
        member: &Member,
        reading: &Reading,
        repeat: u32,
    ) -> Result<ImportedTrial, ImportError> {
        let task = current.task;
        let file = member.origin.file.unwrap_or_default();
        let recorded = self.spool.reply(member.entry)?;
        let verdict = self.verdict(&recorded, file, task);
        self.count_facts(&recorded, member);

        let (answer, ending) = match recorded.outcome {
            Outcome::Reply(mut reply) => {
                place_answer(&mut reply, reading.answer);
                let has_label = task.labels != Labels::default();
                let is_checked =
                    verdict != Verdict::NotApplicable || reading.has_schema || has_label;
                self.seen.import.unchecked += u64::from(!is_checked);
                (reading.answer, Ending::Reply(reply))
            }
            Outcome::Error(cause, message) => (reading.answer, Ending::Error { cause, message }),
            Outcome::Unrecorded => (AnswerKind::Absent, Ending::Reply(Reply::default().into())),
        };
        let imported = Imported {
            file,
            number: member.origin.number,
            answer,
            has_schema: reading.has_schema,
            verdict,
            scores: recorded.scores,
        };
        let has_answer = answer != AnswerKind::Absent && matches!(ending, Ending::Reply(_));
        let transcript = Transcript::of_import(ending, imported.clone());

        let file_hash = &self.seen.import.files[file].sha256;
        let id = imported_trial_id(file_hash, self.outline, member.cell, task, repeat);
        let case = Case {
            family: &self.families[&task.family],
            task,
            contract: &reading.contract,
            form: imported.form(),
        };
        let prompt = prompt_of(&member.messages, reading);
        let usual_prompt = &current.prompts[self.outline.cells[member.cell].condition];
        Ok(ImportedTrial {
            score: self.verifying.score(&id, case, &transcript),
            planned: PlannedTrial {
                id,
                cell: member.cell,
                task: current.index,
                repeat,
            },
            imported,
            own_prompt: (!is_same_prompt(&prompt, usual_prompt)).then_some(prompt),
            answer_hash: has_answer.then(|| transcript.answer_hash()),
            ending: transcript.ending,
            response: recorded.response,
            input_tokens: recorded.input_tokens,
            output_tokens: recorded.output_tokens,
            cost: recorded.cost,
            latency_ms: recorded.latency_ms,
        })
    }

    /// Among records with verdicts, one that has none must not pass for want of a check.
    fn verdict(&self, recorded: &RecordedReply, file: usize, task: &Task) -> Verdict {
        let should_have_one = self.seen.files_with_verdicts.contains(&file);
        // A log's scorer may have read the label in any way, so our comparison is no stand-in.
        let is_of_log = self.seen.import.files[file].harness.is_some();
        let can_stand_in = !is_of_log && task.labels != Labels::default();
        match (&recorded.outcome, recorded.success) {
            (Outcome::Error(..), _) if should_have_one => Verdict::Unscored,
            (_, Some(true)) => Verdict::Pass,
            (_, Some(false)) => Verdict::Fail,
            (Outcome::Unrecorded, None) => Verdict::Unscored,
            (_, None) if should_have_one && !can_stand_in => Verdict::Unscored,
            (_, None) => Verdict::NotApplicable,
        }
    }

    fn count_facts(&mut self, recorded: &RecordedReply, member: &Member) {
        let (lacks_output, lacks_reason) = match &recorded.outcome {
            Outcome::Reply(reply) => (false, reply.raw_stop.is_none()),
            Outcome::Error(..) => (false, false),
            Outcome::Unrecorded => (true, true),
        };
        let lacks = [
            (Fact::Output, lacks_output),
            (Fact::Prompt, member.messages.is_empty()),
            (Fact::FinishReason, lacks_reason),
            (Fact::InputTokens, recorded.input_tokens.is_none()),
            (Fact::OutputTokens, recorded.output_tokens.is_none()),
            (Fact::Cost, recorded.cost.is_none()),
            (Fact::Latency, recorded.latency_ms.is_none()),
        ];
        let import = &mut self.seen.import;
        for (fact, _) in lacks.into_iter().filter(|(_, is_lacking)| *is_lacking) {
            *import.lacks.entry(fact).or_default() += 1;
        }
    }

    /// `repeats` has the task's number of trials in each cell.
    fn count_repeats(&mut self, task: &Task, repeats: &[u32]) {
        let name = || match self.outline.families.len() {
            1 => task.id.clone(),
            _ => format!("{}/{}", task.family, task.id),
        };
        for (cell, &count) in repeats.iter().enumerate() {
            if count == 0 {
                self.missing[cell].add(name);
                continue;
            }
            let cases = self.repeats.entry(count).or_default();
            cases.add(|| format!("{} has {count} in {}", name(), self.outline.cell_name(cell)));
        }
    }
}

/// Where the messages are not known, the prompt is empty.
fn prompt_of(messages: &[Message], reading: &Reading) -> Prompt {
    let (text, preamble) = match messages.split_last() {
        Some((last, earlier)) if last.role == Role::User => (last.joined_text(), earlier),
        _ => (String::new(), messages),
    };
    Prompt {
        setup: Arc::new(Setup {
            preamble: preamble.to_vec(),
            schema: reading.contract.schema().clone(),
            tools: Vec::new(),
        }),
        message: Message::text(Role::User, text),
    }
}

fn is_same_prompt(a: &Prompt, b: &Prompt) -> bool {
    a.setup.schema.hash == b.setup.schema.hash && a.messages().eq(b.messages())
}
