//! Words why calls paused or stopped, each time with the remedy.

use repeval::calls::Workload;
use repeval_core::text::count;
use repeval_provider::FaultKind;
use repeval_runner::{Notice, Stopped};

use super::new_run::higher_cap;

pub(crate) fn notice(notice: &Notice, workload: &Workload) -> String {
    match notice {
        Notice::RateLimited { model } => format!("`{model}` is rate limited; slowing down"),
        Notice::Outage {
            model,
            message,
            patience,
        } => format!(
            "`{model}` is not answering ({message}); pausing it for up to {} s",
            patience.as_secs_f64()
        ),
        Notice::Recovered { model } => format!("`{model}` is answering again"),
        Notice::Stopped(Stopped::Refused { model, fault } | Stopped::Outage { model, fault }) => {
            let name = &workload.models[*model].name;
            format!("`{name}` has stopped ({})", fault.kind)
        }
        Notice::Stopped(Stopped::Rejected { cell, .. }) => {
            format!("{} has stopped (rejected)", workload.cell_names[*cell])
        }
        Notice::Stopped(Stopped::CutOff { model, .. }) => {
            format!("`{}` has stopped (cut off)", workload.models[*model].name)
        }
        Notice::Queued { model } => format!(
            "Calls to `{model}` have timed out, perhaps in its queue; sending fewer at once. \
             A lower --concurrency avoids this."
        ),
        Notice::QueueFull { model, batch_size } => format!(
            "The queue of batches for `{model}` is full; sending {} at a time",
            count(*batch_size, "call")
        ),
        Notice::Stopped(other) => stop(other, workload),
        Notice::LeftOut { cell, evidence } => format!(
            "{} is left out, since its preflight brought no usable reply: {evidence}",
            workload.cell_names[*cell]
        ),
        Notice::Waiting {
            model,
            batch,
            calls,
        } => format!(
            "Waiting for the batch {batch} of `{model}`, with {}. You may stop now; `resume` \
             collects it.",
            count(*calls, "call")
        ),
        Notice::Unconfirmed { model } => format!(
            "A batch of `{model}` may or may not have arrived; looking for it before anything is \
             sent again"
        ),
        Notice::FileLocked => String::from(
            "another program has locked the run file; replies are held until it lets go",
        ),
    }
}

pub(crate) fn stop(stopped: &Stopped, workload: &Workload) -> String {
    match stopped {
        Stopped::Interrupted => String::from("Interrupted."),
        Stopped::Storage(message) => format!("Stopped: {message}."),
        Stopped::Budget {
            budget,
            committed,
            next_call,
        } => {
            let share = match workload.shard {
                Some(shard) => format!(", this shard's 1/{} of the whole", shard.count),
                None => String::new(),
            };
            format!(
                "Stopped at the budget of {}{share}: {} is spent or set aside for calls of \
                 unknown cost, and the next call could \
                 cost {}. Raise it with --budget.",
                budget.rounded(),
                committed.rounded(),
                next_call.rounded()
            )
        }
        Stopped::Rejected { cell, fault } => format!(
            "Stopped {}, since every call so far got the same rejection: {}\n  \
             Mend the suite and start a new run, or resume with --count-rejections to count these \
             trials as errors.",
            workload.cell_names[*cell], fault.message
        ),
        Stopped::CutOff { model, replies } => {
            let model = &workload.models[*model];
            format!(
                "Stopped `{}`, since every reply so far ({replies}) was cut off with no text, at \
                 the cap of {} output tokens.\n  \
                 Reasoning counts against the cap: start a new run with --max-output-tokens {}.",
                model.name,
                model.max_output_tokens,
                higher_cap(model)
            )
        }
        Stopped::Refused { model, fault } | Stopped::Outage { model, fault } => {
            let name = &workload.models[*model].name;
            let remedy = remedy(fault.kind, *model, workload);
            format!("Stopped `{name}`: {}\n  {remedy}", fault.message)
        }
    }
}

fn remedy(fault: FaultKind, model: usize, workload: &Workload) -> String {
    match fault {
        FaultKind::BadKey => remedy_for_key(model, workload),
        FaultKind::UnknownModel | FaultKind::Rejected if workload.is_batched => String::from(
            "Check that the key is of the same account and may use batches; or resume with a \
             lower --batch-size, or --no-batch.",
        ),
        FaultKind::UnknownModel => format!(
            "Check the model id `{}` and the base URL; another id needs a new run.",
            workload.models[model].model
        ),
        FaultKind::QuotaSpent => {
            String::from("Its quota or credit is spent: add to it, or wait for it to renew.")
        }
        FaultKind::TemperatureRefused => String::from(
            "That takes a new run. To keep it in the suite, give this model temperature \
             = \"omit\", and set no temperature on its conditions.",
        ),
        FaultKind::SettingRefused => {
            String::from("Mend the model's `params` or its provider, in a new run.")
        }
        FaultKind::Redirected => String::from(
            "Redirects are not followed, since they would carry the key: use the final base URL.",
        ),
        FaultKind::CannotStart => String::from(
            "Mend what it needs, and resume; a change to the suite or to its `version` needs a new \
             run.",
        ),
        FaultKind::CostNotReported => String::from(
            "Have it report `cost_usd`; or, in a new run, give it a `price`, which may be 0.",
        ),
        FaultKind::ProxyRefused => {
            String::from("The proxy wants credentials: put them in HTTPS_PROXY.")
        }
        FaultKind::RateLimited => String::from(
            "Resume when its limit allows; a higher --outage waits longer, and the model's \
             `requests_per_minute` avoids the limit.",
        ),
        FaultKind::Timeout => String::from(
            "Resume with a higher --timeout, or with --outage 0 to count these trials as errors.",
        ),
        FaultKind::Unreachable => {
            String::from("Check the network and the address, and that the server is running.")
        }
        _ => String::from(
            "Resume when the provider is back, or with --outage 0 to count these trials as errors.",
        ),
    }
}

fn remedy_for_key(model: usize, workload: &Workload) -> String {
    let dialect = workload.models[model].dialect();
    let Some(variable) = workload.key_variables.get(&model) else {
        let ready_token = dialect.tokens.map(|tokens| tokens.ready_env);
        return match dialect.key_envs.first().copied().or(ready_token) {
            Some(variable) => format!("No key was sent: set {variable}."),
            None => String::from("No key was sent: set the model's `api_key_env`."),
        };
    };
    match dialect.tokens {
        Some(tokens) if tokens.command_env == variable => {
            format!("Check that the command in {variable} is signed in, with rights to this model.")
        }
        Some(tokens) if tokens.ready_env == variable => format!(
            "Check the token in {variable}, and its rights to this model. One that expires is \
             renewed if you name a command in {}.",
            tokens.command_env
        ),
        _ => format!("Check the key in {variable}, and its rights to this model."),
    }
}
