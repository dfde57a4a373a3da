//! Signs, in a file's first line, that the file is being read in the wrong way.

use repeval_provider::recognize;
use repeval_scorer::Contract;
use serde_json::Value;

pub enum Doubt {
    /// It looks like one of our own exports, whose replies are under another field.
    OwnExport,
    /// It looks like a record, and is judged whole.
    RecordJudgedWhole,
    /// Carriage returns alone stand between its records.
    BareCarriageReturn,
    /// It opens a code fence, so one reply probably spans several lines.
    SeveralLines,
}

impl Doubt {
    pub(super) fn about(text: &str, field: Option<&str>, contract: &Contract) -> Option<Self> {
        let value: Value = serde_json::from_str(text).unwrap_or_default();
        let own_keys = contract.shape().property_names();
        let has_foreign_key = |key: &str| value.get(key).is_some() && !own_keys.contains(&key);

        let is_export =
            has_foreign_key("schema_hash") || value["input"].get("schema_hash").is_some();
        if is_export && matches!(field, None | Some("output")) {
            return Some(Self::OwnExport);
        }
        if field.is_none() && has_foreign_key("output") && recognize(&value).is_none() {
            return Some(Self::RecordJudgedWhole);
        }
        if text.contains("}\r{") {
            return Some(Self::BareCarriageReturn);
        }
        let opens_fence = text.trim().trim_end_matches(char::is_alphabetic) == "```";
        if field.is_none() && opens_fence {
            return Some(Self::SeveralLines);
        }
        None
    }
}
