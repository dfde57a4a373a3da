//! Adds up the calls of one trial.

use repeval_core::Spending;

use crate::columns::Columns;

/// The columns of `call` that [`CallTotals::add`] reads.
pub(super) const TOTAL_COLUMNS: &str = "
    cost_usd, allowance_usd, latency_ms, input_tokens, output_tokens,
    nullif(started_at, ''), state = 'replied', first_token_ms";

#[derive(Default)]
pub struct CallTotals {
    pub spending: Spending,
    pub latency_ms: Option<u64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// That of the first reply.
    pub first_token_ms: Option<u64>,
    /// When the first call was made, if that is known.
    pub started_at: Option<String>,
    pub(super) has_reply: bool,
}

impl CallTotals {
    /// Takes the calls in the order of sending.
    pub(super) fn add(&mut self, row: &mut Columns<'_>) -> rusqlite::Result<()> {
        let cost = row.money()?;
        let allowance = row.money()?;
        self.spending.add_call(cost, allowance);
        add_if_known(&mut self.latency_ms, row.get()?);
        add_if_known(&mut self.input_tokens, row.get()?);
        add_if_known(&mut self.output_tokens, row.get()?);
        self.started_at = self.started_at.take().or(row.get()?);
        let is_reply: bool = row.get()?;
        let first_token_ms = row.get()?;
        if is_reply && !self.has_reply {
            self.has_reply = true;
            self.first_token_ms = first_token_ms;
        }
        Ok(())
    }
}

fn add_if_known(total: &mut Option<u64>, part: Option<u64>) {
    if let Some(part) = part {
        *total = Some(total.unwrap_or(0).saturating_add(part));
    }
}
