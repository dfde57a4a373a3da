//! Settles a launch's limits, and checks them against its models and this machine.

use repeval_core::{Experiment, Limits, Model, Provider, Usd, Word};

use crate::Events;
use crate::event::Warning;

/// What is set here takes the place of the suite's limits, or of the last launch's.
#[derive(Default)]
pub struct LimitOverrides {
    pub concurrency: Option<u32>,
    pub budget_usd: Option<Usd>,
    pub timeout_s: Option<f64>,
    pub retries: Option<u32>,
    pub outage_s: Option<f64>,
    pub count_rejections: bool,
    pub batch: Option<bool>,
    pub batch_size: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
pub enum LimitsError {
    #[error(
        "a budget cannot be kept without a price for `{}`, and none is built in; in the suite's \
         [models], give it `price = {{ input = …, output = … }}` in dollars per million tokens",
        models.join("` and `")
    )]
    Unpriced { models: Vec<String> },
    #[error(
        "a budget cannot be kept, since `{0}` has no way to report a cost; give it \
         `reply = {{ output = …, cost_usd = … }}`, or `price = {{ input = 0, output = 0 }}` if it \
         is free"
    )]
    NoReportedCost(String),
    #[error(
        "--batch works only with {}, but `{model}` uses {provider}; leave out --batch, or choose \
         other models with --model",
        providers_with_batch_api()
    )]
    NoBatchApi { model: String, provider: Provider },
    #[error(
        "a batch cannot be streamed, and `{0}` has `stream = true`; leave out --batch, or take \
         that setting out"
    )]
    StreamedBatch(String),
}

impl LimitOverrides {
    pub(crate) fn over(&self, earlier: Limits) -> Limits {
        let concurrency = self.concurrency.unwrap_or(earlier.concurrency);
        let timeout_s = self.timeout_s.unwrap_or(earlier.timeout_s);
        let retries = self.retries.unwrap_or(earlier.retries);
        let outage_s = self.outage_s.unwrap_or(earlier.outage_s);
        // Stored limits are clamped too: a run file may have been edited.
        Limits {
            concurrency: concurrency.clamp(1, Limits::MAX_CONCURRENCY),
            budget_usd: self.budget_usd.or(earlier.budget_usd),
            timeout_s: timeout_s.clamp(0.0, Limits::MAX_SECONDS),
            retries: retries.min(Limits::MAX_RETRIES),
            outage_s: outage_s.clamp(0.0, Limits::MAX_SECONDS),
            count_rejections: self.count_rejections || earlier.count_rejections,
            batch: self.batch.unwrap_or(earlier.batch),
            batch_size: self.batch_size.or(earlier.batch_size),
        }
    }
}

/// Refuses a budget that could not be kept, and lowers a concurrency that cannot be served.
pub(crate) fn check_limits(
    mut limits: Limits,
    models: &[&Model],
    events: &Events,
) -> Result<Limits, LimitsError> {
    let unpriced: Vec<_> = models
        .iter()
        .filter(|model| !model.has_price() && !model.states_its_own_cost())
        .map(|model| model.name.clone())
        .collect();
    let is_silent =
        |model: &&&Model| model.provider.is_application() && unpriced.contains(&model.name);
    if limits.budget_usd.is_some()
        && let Some(target) = models.iter().find(is_silent)
    {
        return Err(LimitsError::NoReportedCost(target.name.clone()));
    }
    if limits.budget_usd.is_some() && !unpriced.is_empty() {
        return Err(LimitsError::Unpriced { models: unpriced });
    }

    raise_open_file_limit();
    if let Some(allowed) = most_connections()
        && allowed < limits.concurrency
    {
        let wanted = limits.concurrency;
        events.warn(Warning::ConcurrencyLowered { wanted, allowed });
        limits.concurrency = allowed;
    }
    Ok(limits)
}

pub(crate) fn check_batch_apis(models: &[&Model]) -> Result<(), LimitsError> {
    match models.iter().find(|model| !model.provider.has_batch_api()) {
        Some(model) => Err(LimitsError::NoBatchApi {
            model: model.name.clone(),
            provider: model.provider,
        }),
        None => Ok(()),
    }
}

/// `models` are those that the launch calls.
pub(crate) fn check_none_streams(
    experiment: &Experiment,
    models: &[usize],
) -> Result<(), LimitsError> {
    let mut cells = models.iter().flat_map(|model| experiment.cells_of(*model));
    match cells.find(|cell| experiment.sampling_of(*cell).stream) {
        Some(cell) => Err(LimitsError::StreamedBatch(experiment.cell_name(cell))),
        None => Ok(()),
    }
}

fn providers_with_batch_api() -> String {
    let providers: Vec<_> = Provider::all()
        .filter(|provider| provider.has_batch_api())
        .map(Word::as_str)
        .collect();
    providers.join(", ")
}

/// Raises the limit on open files as far as it goes, or as any run can need.
pub(crate) fn raise_open_file_limit() {
    const ALWAYS_ENOUGH: u64 = 4 * Limits::MAX_CONCURRENCY as u64;

    repeval_system::raise_open_file_limit(ALWAYS_ENOUGH);
}

/// How many connections fit under the limit on open files, if there is one.
fn most_connections() -> Option<u32> {
    const RESERVED_FILES: u64 = 32;

    let open_files = repeval_system::open_file_limit()?;
    // Half is left for the run file, tools and idle connections.
    let connections = open_files.saturating_sub(RESERVED_FILES) / 2;
    u32::try_from(connections.max(1)).ok()
}
