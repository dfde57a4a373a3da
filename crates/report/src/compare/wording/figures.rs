//! A row's figures as readers see them.

use crate::Cell;
use crate::compare::row::{Figure, Kind, Notation, Row};
use crate::document::Picture;
use crate::figures::NO_VALUE;
use crate::statistics::Interval;
use crate::wording::numbers::percent;

impl Row {
    /// `45.0%`, or `12.346` on a scale of the user's own.
    pub(super) fn value(&self, figure: &Figure) -> String {
        match self.notation {
            Notation::Count | Notation::Percentage => format!("{}%", percent(figure.interval.rate)),
            Notation::Plain => format!("{:.3}", figure.interval.rate),
        }
    }

    /// Base, new and their difference.
    pub(super) fn cells(&self) -> [Cell; 3] {
        let Interval { rate, low, high } = self.diff;
        let mut difference = Cell::of_pieces(vec![self.points(rate), format!("({})", self.ends())]);
        if self.notation != Notation::Plain {
            difference = difference.with(Picture::difference(low, rate, high));
        }
        [self.cell(&self.base), self.cell(&self.new), difference]
    }

    /// `45.0% against 100%, a difference of -55.0 points (95% interval -77.0 to -33.0)`.
    pub(super) fn in_words(&self) -> String {
        let unit = match self.notation {
            Notation::Count | Notation::Percentage => " points",
            Notation::Plain => "",
        };
        format!(
            "{} against the base's {}, a difference of {}{unit} (95% interval {})",
            self.value(&self.new),
            self.value(&self.base),
            self.points(self.diff.rate),
            self.ends()
        )
    }

    /// `field /total`, `cause not_json`, `tags.lang de` or `recall`.
    pub(super) fn subject(&self) -> String {
        let name = if self.metric.is_empty() {
            "(whole)"
        } else {
            &self.metric
        };
        match self.kind {
            Kind::Cause | Kind::Field => format!("{} {name}", self.kind),
            Kind::Subset => self.by.iter().map(column_and_value).collect(),
            Kind::AmongReplies => format!("{name} among replies"),
            Kind::Errors => "no reply".to_owned(),
            Kind::Metric => name.to_owned(),
        }
    }

    fn cell(&self, figure: &Figure) -> Cell {
        let mut pieces = vec![self.value(figure)];
        if self.notation == Notation::Count {
            pieces.push(format!("{}/{}", figure.passed, figure.n));
        }
        Cell::of_pieces(pieces)
    }

    fn ends(&self) -> String {
        let low = self.points(self.diff.low);
        format!("{low} to {}", self.points(self.diff.high))
    }

    fn points(&self, difference: f64) -> String {
        match self.notation {
            Notation::Count | Notation::Percentage => format!("{:+.1}", difference * 100.0),
            Notation::Plain => format!("{difference:+.3}"),
        }
    }
}

fn column_and_value((column, value): (&String, &Option<String>)) -> String {
    format!("{column} {}", value.as_deref().unwrap_or(NO_VALUE))
}
