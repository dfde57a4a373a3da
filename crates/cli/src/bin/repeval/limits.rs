//! Checks a launch's limits against its models and this machine.

use repeval_core::{Experiment, Limits, Provider, Word};

use crate::console;
use crate::exit::Failure;

/// Refuses limits that could not be kept, and lowers a concurrency that this machine cannot serve.
pub(crate) fn check_limits(
    experiment: &Experiment,
    models: &[usize],
    mut limits: Limits,
) -> Result<Limits, Failure> {
    let unpriced = models
        .iter()
        .map(|index| &experiment.models[*index])
        .filter(|model| model.price.is_none());
    let unpriced: Vec<_> = unpriced.map(|model| format!("`{}`", model.name)).collect();
    if limits.budget_usd.is_some() && !unpriced.is_empty() {
        return Err(format!(
            "a budget cannot be kept without a price for {}; in the suite's [models], \
             give it `price = {{ input = …, output = … }}` in dollars per million tokens",
            unpriced.join(" and ")
        )
        .into());
    }

    if let Some(most) = raise_open_file_limit().filter(|most| *most < u64::from(limits.concurrency))
    {
        console::warn(format!(
            "the limit on open files allows a concurrency of {most}, not {}; raise it with `ulimit -n`",
            limits.concurrency
        ));
        limits.concurrency = most as u32;
    }
    Ok(limits)
}

pub(crate) fn check_batch_apis(experiment: &Experiment, models: &[usize]) -> Result<(), Failure> {
    let has_api = |provider: &Provider| provider.dialect().batch_limits.is_some();
    let Some(model) = models
        .iter()
        .map(|index| &experiment.models[*index])
        .find(|model| !has_api(&model.provider))
    else {
        return Ok(());
    };
    let providers: Vec<_> = Provider::all().filter(has_api).map(Word::as_str).collect();
    Err(format!(
        "--batch is for {}, and `{}` is of {}; choose models with --model",
        providers.join(", "),
        model.name,
        model.provider
    )
    .into())
}

/// Raises the limit on open files as far as it goes, and says how many connections fit under it.
pub(crate) fn raise_open_file_limit() -> Option<u64> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit
            .maximum
            .unwrap_or(u64::MAX)
            .min(4 * u64::from(Limits::MAX_CONCURRENCY));
        if limit.current? < wanted {
            let _ = setrlimit(
                Resource::Nofile,
                Rlimit {
                    current: Some(wanted),
                    ..limit
                },
            );
        }
        // Half is left for the run file, tools and idle connections.
        Some((getrlimit(Resource::Nofile).current?.saturating_sub(32) / 2).max(1))
    }
    #[cfg(not(unix))]
    None
}
