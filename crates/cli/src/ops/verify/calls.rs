//! Decodes each raw response again, and prices it.

use std::collections::HashMap;

use repeval_core::{Model, Reply, Usd};
use repeval_provider::{Exchange, WITHHELD_EVENTS, recognize_text};
use repeval_scorer::JudgePrompt;
use repeval_storage::{RawCall, RunFile, Scoring};
use serde_json::{Value, json};

use super::ledger::{Flaw, Gap, Ledger, Part};
use crate::Error;

pub(super) fn check(run: &RunFile, scorings: &[Scoring], ledger: &mut Ledger) -> Result<(), Error> {
    let judges: HashMap<String, &Model> = scorings
        .iter()
        .filter_map(|scoring| scoring.verifier.judge.as_ref())
        .map(|judge| (JudgePrompt::new(judge).hash, &judge.model))
        .collect();
    let experiment = &run.experiment;
    run.each_raw_call(|call| {
        let cell = call.cell.filter(|cell| *cell < experiment.cells.len());
        let judge = call.judge.as_ref().map(|hash| judges.get(hash));
        let flaws = match (cell, judge) {
            (Some(_), _) if experiment.import.is_some() => match &call.response {
                Some(response) => Vec::from_iter(imported_flaw(&call, response)),
                None => return Ok(()),
            },
            (Some(cell), _) => flaws(&call, experiment.model_of(cell), ledger),
            (None, Some(Some(judge))) => flaws(&call, judge, ledger),
            (None, Some(None)) => {
                ledger.pass_over(Gap::UnknownJudge);
                return Ok(());
            }
            (None, None) => vec![Flaw::Missing("its trial")],
        };
        let name = match &call.trial {
            Some(trial) => format!("call {} of trial {trial}", call.id),
            None => format!("call {}", call.id),
        };
        ledger.enter(Part::Calls, name, flaws);
        Ok(())
    })
}

fn flaws(call: &RawCall, model: &Model, ledger: &mut Ledger) -> Vec<Flaw> {
    let has_reply = call.reply.is_some();
    if call.is_marked_replied && !has_reply {
        return vec![Flaw::Missing("its reply")];
    }
    if call.response.as_deref() == Some(WITHHELD_EVENTS.as_bytes()) {
        ledger.pass_over(Gap::EventsWithheld);
        return Vec::new();
    }
    let Some(exchange) = read_again(call, model) else {
        if has_reply {
            return vec![Flaw::Missing("its response")];
        }
        return Vec::from_iter(cost_flaw(call, None));
    };

    let mut flaws = match (&call.reply, &exchange.reply) {
        (Some(stored), Ok(fresh)) => Flaw::among(columns(stored), columns(fresh)),
        (Some(_), Err(fault)) => return vec![Flaw::Unreadable(fault.message.clone())],
        (None, Ok(_)) => {
            // The connection may have broken after the last byte.
            ledger.pass_over(Gap::WholeButFailed);
            return Vec::new();
        }
        (None, Err(_)) => Vec::new(),
    };
    let cost = if call.was_batched {
        let mut batched = model.clone();
        batched.charge_as_in_batch();
        exchange.cost(&batched)
    } else {
        exchange.cost(model)
    };
    if let Some(flaw) = cost_flaw(call, cost) {
        // A price is no part of an id, so another run or an earlier verifier may have had another.
        let may_be_priced_elsewhere = call.is_reused || call.judge.is_some();
        if may_be_priced_elsewhere && exchange.reported_cost().is_none() {
            ledger.pass_over(Gap::OtherPrice);
        } else {
            flaws.push(flaw);
        }
    }
    flaws
}

/// All else that an imported call has may come from its record, which wins over the response. So
/// may its text, if the response has its answer in a call.
fn imported_flaw(call: &RawCall, response: &[u8]) -> Option<Flaw> {
    let stored = call.reply.as_ref()?;
    let recorded = recognize_text(&String::from_utf8_lossy(response));
    match recorded.map(|recorded| recorded.reply) {
        Some(Ok(fresh)) if fresh.text.trim().is_empty() => None,
        Some(Ok(fresh)) => Flaw::between("text", &stored.text, fresh.text),
        Some(Err(fault)) => Some(Flaw::Unreadable(fault.message)),
        None => Some(Flaw::Missing("a provider's response")),
    }
}

/// `None` if nothing came back.
fn read_again(call: &RawCall, model: &Model) -> Option<Exchange> {
    let response = call.response.clone()?;
    if call.was_batched {
        return Exchange::of_batch_result(response);
    }
    let trial = call.trial.as_deref().unwrap_or_default();
    Some(Exchange::of_response(
        model,
        trial,
        call.http_status,
        response,
    ))
}

fn cost_flaw(call: &RawCall, fresh: Option<Usd>) -> Option<Flaw> {
    // Whether a failure was free or of unknown cost rests on more than its body.
    let is_nothing = |cost: Option<Usd>| cost.unwrap_or_default() == Usd::ZERO;
    let is_unpaid_failure = call.reply.is_none() && is_nothing(call.cost) && is_nothing(fresh);
    if call.cost == fresh || is_unpaid_failure {
        return None;
    }
    let text = |cost: Option<Usd>| cost.map_or("unknown".to_owned(), |cost| cost.to_string());
    Flaw::between("cost_usd", text(call.cost), text(fresh))
}

fn columns(reply: &Reply) -> [(&'static str, Value); 9] {
    [
        ("text", json!(reply.text)),
        ("tool_calls", json!(reply.tool_calls)),
        ("stop", json!(reply.stop)),
        ("raw_stop", json!(reply.raw_stop)),
        ("malformed", json!(reply.malformed)),
        ("usage", json!(reply.usage)),
        ("returned_model", json!(reply.returned_model)),
        ("upstream", json!(reply.upstream)),
        ("fingerprint", json!(reply.fingerprint)),
    ]
}
