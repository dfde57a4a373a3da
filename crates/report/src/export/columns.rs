//! The columns of each exported table. Programs rely on them, so a new one goes at the end.

use super::ExportTable;

pub(super) type Column<'a> = (&'a str, Kind);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Money too, so that it stays exact.
    Text,
    Integer,
    Fraction,
    Boolean,
    /// Any JSON, so a string keeps its quotes.
    Json,
}

impl ExportTable {
    /// After the `--by` columns, for the tables that have them.
    #[rustfmt::skip]
    pub(super) fn columns(self) -> &'static [Column<'static>] {
        use Kind::*;
        match self {
            Self::Rates => &[
                ("metric", Text), ("passed", Integer), ("n", Integer), ("rate", Fraction), ("low", Fraction),
                ("high", Fraction), ("clusters", Integer), ("errors", Integer), ("unscored", Integer),
                ("pending", Integer), ("scoring", Text), ("post_hoc", Boolean), ("judge_validated", Boolean),
                ("judge_agreement", Fraction), ("judge_kappa", Fraction),
            ],
            Self::Causes => &[
                ("layer", Text), ("cause", Text), ("path", Text), ("trials", Integer), ("rule", Text),
                ("tolerated", Boolean), ("scoring", Text), ("post_hoc", Boolean),
            ],
            Self::Fields => &[
                ("field", Text), ("passed", Integer), ("n", Integer), ("rate", Fraction), ("low", Fraction),
                ("high", Fraction), ("clusters", Integer), ("scoring", Text), ("post_hoc", Boolean),
            ],
            Self::Cost => &[
                ("calls", Integer), ("known_usd", Text), ("unknown_calls", Integer), ("allowance_usd", Text),
                ("input_tokens", Integer), ("output_tokens", Integer), ("repair_calls", Integer), ("repair_usd", Text),
                ("purpose", Text), ("reused_calls", Integer), ("reused_usd", Text),
            ],
            Self::Trials => &[
                ("id", Text), ("model", Text), ("condition", Text), ("family", Text), ("task", Text), ("group", Text),
                ("repeat", Integer), ("status", Text), ("stop", Text), ("requested_model", Text),
                ("returned_model", Text), ("upstream", Text), ("text", Text), ("input_tokens", Integer),
                ("output_tokens", Integer), ("cost_usd", Text), ("latency_ms", Integer), ("calls", Integer),
                ("output", Json), ("schema_hash", Text), ("stated_decision", Text), ("tool_calls", Json),
                ("executions", Integer), ("structure", Text), ("semantics", Text), ("decision", Text),
                ("protocol", Text), ("success", Boolean), ("findings", Json), ("known_usd", Text), ("expect", Json),
                ("expected_decision", Text), ("tags", Json), ("error", Text), ("success_repaired", Boolean),
                ("output_mode", Text), ("adapted_schema_hash", Text), ("scoring", Text), ("post_hoc", Boolean),
                ("judge", Text), ("started_at", Text), ("reused_from", Text), ("renamed_tools", Json),
            ],
            Self::Calls => &[
                ("trial", Text), ("purpose", Text), ("turn", Integer), ("attempt", Integer), ("http_status", Integer),
                ("requested_model", Text), ("returned_model", Text), ("request", Text), ("response", Text),
                ("error", Text), ("cost_usd", Text), ("allowance_usd", Text), ("started_at", Text),
                ("latency_ms", Integer), ("model", Text), ("condition", Text), ("state", Text), ("stop", Text),
                ("input_tokens", Integer), ("output_tokens", Integer), ("upstream", Text), ("fingerprint", Text),
                ("request_id", Text), ("reused_from", Text),
            ],
        }
    }
}
