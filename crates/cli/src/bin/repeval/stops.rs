//! Words why a run paused or stopped, each time with the remedy.

use std::collections::HashMap;

use repeval_core::Experiment;
use repeval_provider::FaultKind;
use repeval_runner::{Notice, Stopped};

pub(crate) struct Wording {
    pub(crate) experiment: std::sync::Arc<Experiment>,
    /// The variable that each model's key came from.
    pub(crate) key_variables: HashMap<usize, String>,
    pub(crate) is_batched: bool,
    pub(crate) shard: Option<repeval_core::Shard>,
}

impl Wording {
    pub(crate) fn notice(&self, notice: &Notice) -> String {
        match notice {
            Notice::RateLimited { model } => format!("`{model}` is rate limited; slowing down"),
            Notice::Outage {
                model,
                message,
                patience,
            } => {
                format!(
                    "`{model}` is not answering ({message}); pausing it for up to {} s",
                    patience.as_secs_f64()
                )
            }
            Notice::Recovered { model } => format!("`{model}` is answering again"),
            Notice::ModelStopped(
                Stopped::Refused { model, fault } | Stopped::Outage { model, fault },
            ) => {
                format!(
                    "`{}` has stopped ({})",
                    self.experiment.models[*model].name, fault.kind
                )
            }
            Notice::ModelStopped(other) => self.stop(other),
            Notice::LeftOut { cell, evidence } => {
                format!(
                    "{} is left out, since its preflight brought no usable reply: {evidence}",
                    self.experiment.cell_name(*cell)
                )
            }
            Notice::Waiting {
                model,
                batch,
                calls,
            } => {
                format!(
                    "Waiting for the batch {batch} of `{model}`, with {}. You may stop now; `resume` collects it.",
                    repeval_core::text::count(*calls, "call")
                )
            }
            Notice::Unconfirmed { model } => format!(
                "A batch of `{model}` may or may not have arrived; looking for it before anything is sent again"
            ),
            Notice::FileLocked => {
                "another program has locked the run file; replies are held until it lets go"
                    .to_owned()
            }
        }
    }

    pub(crate) fn stop(&self, stopped: &Stopped) -> String {
        let (index, fault) = match stopped {
            Stopped::Interrupted => return "Interrupted.".to_owned(),
            Stopped::Storage(message) => {
                return format!(
                    "Stopped: {message}. Free some disk space, or move the run file with its -wal file."
                );
            }
            Stopped::Budget {
                budget,
                committed,
                next_call,
            } => {
                return format!(
                    "Stopped at the budget of {}{}: {} is spent or held, and the next call could cost {}. Raise it with --budget.",
                    budget.rounded(),
                    self.shard.map_or(String::new(), |shard| format!(
                        ", this shard's 1/{} of the whole",
                        shard.count
                    )),
                    committed.rounded(),
                    next_call.rounded()
                );
            }
            Stopped::Refused { model, fault } | Stopped::Outage { model, fault } => (*model, fault),
        };
        let model = &self.experiment.models[index];
        let remedy = match (fault.kind, self.key_variables.get(&index)) {
            (FaultKind::BadKey, Some(variable)) => {
                format!("Check the key in {variable}, and its rights to this model.")
            }
            (FaultKind::BadKey, None) => {
                format!(
                    "No key was sent: set {}.",
                    model.provider.dialect().key_envs.first().unwrap_or(&"the model's `api_key_env`")
                )
            }
            (FaultKind::UnknownModel | FaultKind::Rejected, _) if self.is_batched => {
    "Check that the key is of the same account and may use batches; or resume with a lower --batch-size, or --no-batch.".to_owned()
}
(FaultKind::UnknownModel, _) => {
                format!("Check the model id `{}` and the base URL; another id needs a new run.", model.model)
            }
            (FaultKind::QuotaSpent, _) => {
                "Its quota or credit is spent: add to it, or wait for it to renew.".to_owned()
            }
            (FaultKind::TemperatureRefused, _) => {
                "The temperature is never dropped silently: give this model temperature = \"omit\", in a new run."
                    .to_owned()
            }
            (FaultKind::SettingRefused, _) => "Mend the model's `params` or its provider, in a new run.".to_owned(),
            (FaultKind::Redirected, _) => {
                "Redirects are not followed, since they would carry the key: use the final base URL.".to_owned()
            }
            (FaultKind::ProxyRefused, _) => "The proxy wants credentials: put them in HTTPS_PROXY.".to_owned(),
            (FaultKind::Unreachable, _) => {
                "Check the network and the address, and that the server is running.".to_owned()
            }
            _ => "Resume when the provider is back, or with --outage 0 to count these trials as errors.".to_owned(),
        };
        format!("Stopped `{}`: {}\n  {remedy}", model.name, fault.message)
    }
}
