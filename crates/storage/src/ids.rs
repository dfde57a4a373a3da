//! The keys of a run's rows. Only this crate makes them, so each names a row that it has seen.

use std::fmt;

use rusqlite::ToSql;
use rusqlite::types::{FromSql, FromSqlResult, ToSqlOutput, ValueRef};

/// A trial's place in the order of running, from 1. The default is the place before the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub(crate) i64);

/// A call's place in the order of sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallId(pub(crate) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScoringId(i64);

impl Position {
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl ScoringId {
    /// The scoring that was frozen with the run. All others are post hoc.
    pub const FROZEN: Self = Self(1);
}

impl fmt::Display for CallId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

macro_rules! stored_as_integer {
    ($key:ident) => {
        impl ToSql for $key {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.0.to_sql()
            }
        }

        impl FromSql for $key {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    };
}

stored_as_integer!(Position);
stored_as_integer!(CallId);
stored_as_integer!(ScoringId);
