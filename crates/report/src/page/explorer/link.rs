//! Addresses within the page that filter its trials. `address.js` reads them.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Metric;

#[derive(Clone, Copy)]
pub(crate) enum Filter<'a> {
    /// An index of the report's rows.
    Row(usize),
    NotPassed(Metric),
    Error,
    /// A [`FindingKind::name`](crate::figures::FindingKind::name).
    Cause(&'a str),
    WrongField(&'a str),
}

pub(crate) fn to_trials(filters: &[Filter<'_>]) -> String {
    let pairs: Vec<String> = filters.iter().map(|filter| filter.as_pair()).collect();
    format!("#{}", pairs.join("&"))
}

impl Filter<'_> {
    fn as_pair(self) -> String {
        let escaped = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        match self {
            Self::Row(row) => format!("row={row}"),
            Self::NotPassed(metric) => format!("result=not-{metric}"),
            Self::Error => "result=error".to_owned(),
            Self::Cause(cause) => format!("cause={}", escaped(cause)),
            Self::WrongField(field) => format!("field={}", escaped(field)),
        }
    }
}
