//! `validate`: checks a suite, runs its fixtures, and works out its plan. It uses no network.

mod fit;
mod margins;
mod plan;

use crate::suite::{self, Advice, Fixtures, SuiteOptions};
use crate::{Error, Events};

pub use fit::{SchemaFit, SuiteFit};
pub use plan::{Group, Plan};

pub struct ValidateOptions {
    pub suite: SuiteOptions,
    pub allow_commands: bool,
}

pub struct Validation {
    pub plan: Plan,
    pub fit: SuiteFit,
    pub fixtures: Fixtures,
}

pub async fn validate(options: ValidateOptions, events: &Events) -> Result<Validation, Error> {
    let suite = suite::load(&options.suite, Advice::Wanted, events)?;
    Ok(Validation {
        plan: Plan::of(&suite),
        fit: SuiteFit::of(&suite, events),
        fixtures: suite::run_fixtures(&suite, options.allow_commands).await?,
    })
}
