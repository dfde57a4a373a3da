//! Plots of points with their intervals, laid out for `plot.html`.

mod axis;

use serde::Serialize;

pub(crate) use self::axis::{Axis, Unit};
use crate::Measure;

// The area within the axes. `plot.html` has the same numbers.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 396.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = 200.0;
/// The room that a point's label takes, and so how far one moves aside for another.
const LABEL_WIDTH: f64 = 18.0;
const LABEL_HEIGHT: f64 = 12.0;

pub(crate) struct Plot {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) points: Vec<Point>,
    /// Whether a line leads from each point to the next.
    pub(crate) is_joined: bool,
}

#[derive(Default)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) interval: Option<[f64; 2]>,
    /// Stands beside it. It has room for two characters.
    pub(crate) label: String,
    /// Shown on hovering.
    pub(crate) description: String,
    pub(crate) is_flagged: bool,
}

/// A plot in the coordinates of its picture.
#[derive(Serialize)]
pub(crate) struct Drawing {
    title: String,
    x_title: String,
    y_title: String,
    x_ticks: Vec<(f64, String)>,
    y_ticks: Vec<(f64, String)>,
    marks: Vec<Mark>,
    is_joined: bool,
}

#[derive(Serialize)]
struct Mark {
    x: f64,
    y: f64,
    interval: Option<[f64; 2]>,
    label: String,
    label_x: f64,
    description: String,
    is_flagged: bool,
}

impl Plot {
    pub(crate) fn draw(self) -> Drawing {
        let across = |value| between(LEFT, RIGHT, self.x.position(value));
        let up = |value| between(BOTTOM, TOP, self.y.position(value));
        let mut marks: Vec<Mark> = Vec::new();
        for point in self.points {
            let x = across(point.x);
            let y = up(point.y);
            marks.push(Mark {
                x,
                y,
                interval: point.interval.map(|ends| ends.map(up)),
                label: point.label,
                label_x: free_place_for_label(x, y, &marks),
                description: point.description,
                is_flagged: point.is_flagged,
            });
        }
        let x_ticks = self.x.ticks.iter();
        let y_ticks = self.y.ticks.iter();
        Drawing {
            title: self.title,
            x_title: self.x.title.clone(),
            y_title: self.y.title.clone(),
            x_ticks: x_ticks
                .map(|(at, text)| (across(*at), text.clone()))
                .collect(),
            y_ticks: y_ticks.map(|(at, text)| (up(*at), text.clone())).collect(),
            marks,
            is_joined: self.is_joined,
        }
    }
}

impl Axis {
    /// Wide enough for the points and their intervals.
    pub(crate) fn of_metric(metric: &Measure, points: &[Point]) -> Self {
        let ends = points.iter().flat_map(|point| point.interval).flatten();
        let values: Vec<f64> = points.iter().map(|point| point.y).chain(ends).collect();
        let unit = match metric {
            Measure::Own(_) => Unit::Plain,
            _ => Unit::Fraction,
        };
        Self::around(metric.to_string(), &values, unit)
    }
}

/// In whole units, which keeps the page the same on every machine.
fn between(start: f64, end: f64, position: f64) -> f64 {
    (start + (end - start) * position).round()
}

/// Right of its point, and of any earlier label that is in the way.
fn free_place_for_label(x: f64, y: f64, earlier: &[Mark]) -> f64 {
    let is_taken = |place: f64| {
        let mut on_that_line = earlier
            .iter()
            .filter(|mark| (mark.y - y).abs() < LABEL_HEIGHT);
        on_that_line.any(|mark| (mark.label_x - place).abs() < LABEL_WIDTH)
    };
    let mut place = x;
    while is_taken(place) && place < RIGHT {
        place += LABEL_WIDTH;
    }
    place
}
