//! A trial's id: a hash of what is sent, with the family, the task's id and the repeat.

use serde_json::{Value, json};

use super::fields::{self, list};
use crate::{
    Condition, Experiment, Family, Hasher, Layer, Model, Platform, Prompt, Sampling, Setup, Task,
    Verifier, hex,
};

pub(super) const ID_BYTES: usize = 8;

/// What one cell sends, whatever the task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CellHash([u8; 32]);

/// What one task sends under one condition, with its family and id. It is short, since a plan
/// holds one for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 16]);

/// What shapes a family's conversations after the first reply: the tools' workings and the limit
/// on turns. It is empty for a family without tools.
pub struct Tooling(Vec<u8>);

/// `repeat` counts from 1.
pub fn trial_id(cell: CellHash, fingerprint: Fingerprint, repeat: u32) -> String {
    let hash = Hasher::default()
        .bytes(cell.0)
        .bytes(fingerprint.0)
        .bytes(u64::from(repeat).to_le_bytes())
        .finish();
    hex(&hash[..ID_BYTES])
}

impl Tooling {
    pub fn of(experiment: &Experiment, family: &Family) -> Self {
        let tools: Vec<_> = experiment.tools_of(family).map(fields::tool).collect();
        if tools.is_empty() {
            return Self(Vec::new());
        }
        let workings = json!([tools, family.deliver, experiment.max_turns]);
        Self(Hasher::default().json(&workings).finish().into())
    }
}

impl Fingerprint {
    pub fn of(tooling: &Tooling, task: &Task, prompt: &Prompt) -> Self {
        let Setup {
            preamble,
            schema,
            tools,
        } = &*prompt.setup;
        let mut documents: Vec<_> = task.documents.iter().collect();
        documents.sort_by_key(|(id, _)| *id);
        let mut hasher = Hasher::default()
            .bytes(&task.family)
            .bytes(&task.id)
            .json(&list(preamble, fields::message))
            .bytes(prompt.message.joined_text())
            .json(&list(&task.extras.attachments, fields::attachment))
            .bytes(&schema.hash)
            .json(&list(tools, fields::tool_spec))
            .json(&documents)
            .bytes(&tooling.0);
        if !tooling.0.is_empty() {
            // A tool's authorization may read what the prompt does not show.
            hasher = hasher.json(&task.input);
        }
        Self::from_hasher(hasher)
    }

    /// For an application, which is sent the input itself.
    pub fn with_input(self, task: &Task) -> Self {
        Self::from_hasher(Hasher::default().bytes(self.0).json(&task.input))
    }

    fn from_hasher(hasher: Hasher) -> Self {
        let hash = hasher.finish();
        Self(std::array::from_fn(|index| hash[index]))
    }
}

/// One for each of the experiment's cells.
pub fn cell_hashes(experiment: &Experiment, verifier: &Verifier) -> Vec<CellHash> {
    hash_cells(experiment, Some(verifier))
}

/// As in the earliest runs of format 1, where the checks that a repair quotes did not count yet.
pub fn earliest_cell_hashes(experiment: &Experiment) -> Vec<CellHash> {
    hash_cells(experiment, None)
}

fn hash_cells(experiment: &Experiment, verifier: Option<&Verifier>) -> Vec<CellHash> {
    let known_twins = experiment.subset.as_ref().map(|subset| &subset.twins);
    let mut hashes = Vec::new();
    for cell in 0..experiment.cells.len() {
        let hasher = hash_cell(experiment, cell, verifier);
        let mut hash = CellHash(hasher.clone().finish());
        if hashes.contains(&hash) || known_twins.is_some_and(|twins| twins.contains(&cell)) {
            // Two cells that send the same, as in a test of noise, differ only by their names.
            let named = hasher
                .bytes(&experiment.model_of(cell).name)
                .bytes(&experiment.condition_of(cell).name);
            hash = CellHash(named.finish());
        }
        hashes.push(hash);
    }
    hashes
}

/// For each cell, whether it sends the same as an earlier one.
pub fn twin_cells(experiment: &Experiment, verifier: &Verifier) -> Vec<bool> {
    let hashes = cell_hashes(experiment, verifier).into_iter().enumerate();
    hashes
        .map(|(cell, hash)| hash.0 != hash_cell(experiment, cell, Some(verifier)).finish())
        .collect()
}

fn hash_cell(experiment: &Experiment, cell: usize, verifier: Option<&Verifier>) -> Hasher {
    let condition = experiment.condition_of(cell);
    let Condition {
        name,
        // The cell has the mode that `auto` came to.
        output: _,
        // It counts only where `adapts_to` says that it has an effect.
        adapt_schema: _,
        repairs,
        repair_prompt,
        variant,
        vars,
        // It counts as it would on the model, so moving a setting between the two keeps the id.
        sampling: _,
        tags: _,
        tool_calling,
    } = condition;
    let repairing = match (repairs, verifier) {
        (0, _) => Value::Null,
        (_, None) => json!([repairs, repair_prompt]),
        (_, Some(verifier)) => json!([
            repairs,
            repair_prompt,
            structure_checks(experiment, condition, verifier)
        ]),
    };
    let adaptation = experiment
        .adapts_to(cell)
        .map(|platform| json!([platform, adaptation_revision(platform)]));
    let model = experiment.model_of(cell);
    let mut hasher = hash_settings(model, experiment.sampling_of(cell))
        .json(&json!([experiment.cells[cell].output, variant, vars]))
        .json(&repairing)
        .json(&adaptation);
    if model.provider.is_application() {
        // Unlike a model, it is told the condition's name.
        hasher = hasher.bytes(name);
    }
    if tool_calling.is_native() {
        return hasher;
    }
    hasher.json(&json!({ "tool_calling": tool_calling }))
}

/// A repair quotes the faults of structure, so what decides those is part of what is sent.
fn structure_checks(experiment: &Experiment, condition: &Condition, verifier: &Verifier) -> Value {
    let rules = verifier
        .rules
        .iter()
        .filter(|rule| rule.layer == Layer::Structure);
    let branches: Vec<_> = experiment
        .families
        .iter()
        .map(|family| verifier.decisions_of(&family.name))
        .filter(|decisions| !decisions.is_empty())
        .map(|decisions| list(decisions, fields::decision))
        .collect();
    let mut checks = vec![
        json!(verifier.tolerate),
        list(rules, fields::rule),
        branches.into(),
    ];
    if verifier.key_order {
        checks.push(json!({ "key_order": true }));
    }
    for family in &experiment.families {
        if let Some(place) = family.form_under(condition).text_at {
            let patterns = verifier.extract_of(&family.name);
            checks.push(json!([
                family.name,
                place,
                patterns,
                verifier.decimal_comma
            ]));
        }
    }
    checks.into()
}

/// Stands for how schemas are adapted to a platform. Change it when, and only when, some schema
/// would be sent differently. Checking the platform's rules again on a later date is no reason.
fn adaptation_revision(platform: Platform) -> &'static str {
    match platform {
        Platform::Openai
        | Platform::Azure
        | Platform::Anthropic
        | Platform::Gemini
        | Platform::Groq => "2026-12-25",
    }
}

/// Equal for two cells that call the same model with the same settings.
pub fn settings_hash(experiment: &Experiment, cell: usize) -> String {
    hash_settings(experiment.model_of(cell), experiment.sampling_of(cell)).hex()
}

/// The settings that bear on a reply. Names, prices and rate limits do not.
pub(super) fn hash_settings(model: &Model, sampling: Sampling) -> Hasher {
    let Model {
        provider,
        model: id,
        base_url,
        api_version,
        upstream,
        revision,
        headers: _,
        force_tool,
        application,
        region,

        // These are in `sampling`.
        params: _,
        temperature: _,
        max_output_tokens: _,
        sample_seed: _,
        stream: _,

        tags: _,
        name: _,
        api_key_env: _,
        platform: _,
        price: _,
        list_price: _,
        concurrency: _,
        requests_per_minute: _,
        tokens_per_minute: _,
    } = model;
    let Sampling {
        temperature,
        max_output_tokens,
        params,
        seed,
        stream,
    } = sampling;
    let mut params = Value::Object(params);
    params.sort_all_objects();
    let headers = fields::headers(model);
    let route = json!([provider, id, base_url, api_version, upstream, revision]);
    let request = json!([params, headers, temperature, max_output_tokens, force_tool]);
    let mut hasher = Hasher::default().json(&route).json(&request);
    if let Some(application) = application {
        hasher = hasher.json(&fields::application(application));
    }
    if let Some(region) = region {
        hasher = hasher.json(&json!({ "region": region }));
    }
    if stream {
        hasher = hasher.json(&json!({ "stream": true }));
    }
    match seed {
        Some(seed) => hasher.json(&json!({ "sample_seed": seed })),
        None => hasher,
    }
}
