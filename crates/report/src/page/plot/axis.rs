//! An axis of a plot: which values it spans, and where its ticks stand.

/// About so many steps lie between the first tick and the last.
const STEPS: f64 = 4.0;
/// Values that differ by more than this factor get a logarithmic axis.
const WIDE_SPREAD: f64 = 30.0;
/// More decimals than a price has, and fewer than a float's rounding shows in.
const DECIMALS: usize = 9;

pub(crate) struct Axis {
    pub(super) title: String,
    /// Each value, with its label.
    pub(super) ticks: Vec<(f64, String)>,
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    /// From 0 to 1, and shown as a percentage.
    Fraction,
    Dollars,
    Plain,
}

impl Axis {
    /// Just wide enough for `values`, between round numbers.
    pub(crate) fn around(title: impl Into<String>, values: &[f64], unit: Unit) -> Self {
        let (mut least, mut most) = extremes(values);
        if least == most {
            least = least.min(0.0);
            most = most.max(0.0).max(least + 1.0);
        }
        let step = round_step((most - least) / STEPS);
        let first = (least / step).floor();
        let last = (most / step).ceil().max(first + 1.0);
        let steps = (last - first) as usize;
        let ticks = (0..=steps).map(|index| (first + index as f64) * step);
        Self {
            title: title.into(),
            ticks: ticks.map(|tick| (tick, unit.write(tick))).collect(),
            low: first * step,
            high: last * step,
            is_logarithmic: false,
        }
    }

    /// For costs and times: from zero, or by powers of ten where they differ greatly.
    pub(crate) fn of_amounts(title: &str, values: &[f64], unit: Unit) -> Self {
        let (least, most) = extremes(values);
        if least <= 0.0 || most / least < WIDE_SPREAD {
            return Self::around(title, &[0.0, most], unit);
        }
        let first = least.log10().floor() as i32;
        let last = most.log10().ceil() as i32;
        let ticks = (first..=last).map(|power| 10_f64.powi(power));
        Self {
            title: format!("{title} (logarithmic)"),
            ticks: ticks.map(|tick| (tick, unit.write(tick))).collect(),
            low: f64::from(first),
            high: f64::from(last),
            is_logarithmic: true,
        }
    }

    /// For `count` things in a row, whose values are their indexes.
    pub(crate) fn of_sequence(title: &str, count: usize, ticks: Vec<(f64, String)>) -> Self {
        Self {
            title: title.to_owned(),
            ticks,
            low: -0.5,
            high: count as f64 - 0.5,
            is_logarithmic: false,
        }
    }

    /// From 0 at its start to 1 at its end.
    pub(crate) fn position(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic {
            value.log10()
        } else {
            value
        };
        (value - self.low) / (self.high - self.low)
    }
}

impl Unit {
    fn write(self, value: f64) -> String {
        match self {
            Self::Fraction => format!("{}%", shortest(value * 100.0)),
            Self::Dollars => format!("${}", shortest(value)),
            Self::Plain => shortest(value),
        }
    }
}

/// Both are 0 without values.
fn extremes(values: &[f64]) -> (f64, f64) {
    let least = values.iter().copied().reduce(f64::min);
    let most = values.iter().copied().reduce(f64::max);
    (least.unwrap_or(0.0), most.unwrap_or(0.0))
}

/// The least of 1, 2, 2.5 or 5 times a power of ten that is no less than `rough`.
fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    let mut steps = [1.0, 2.0, 2.5, 5.0].into_iter().map(|times| times * power);
    steps.find(|step| *step >= rough).unwrap_or(10.0 * power)
}

fn shortest(value: f64) -> String {
    // Adding zero turns -0 into 0.
    let fixed = format!("{:.DECIMALS$}", value + 0.0);
    fixed.trim_end_matches('0').trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        let labels: Vec<_> = axis.ticks.iter().map(|(_, label)| label.as_str()).collect();
        labels.join(" ")
    }

    #[test]
    fn ticks_are_round_and_span_the_values() {
        let around = |values: &[f64], unit| labels(&Axis::around("", values, unit));
        assert_eq!(
            around(&[0.62, 0.97], Unit::Fraction),
            "60% 70% 80% 90% 100%"
        );
        assert_eq!(around(&[1.0, 1.0], Unit::Fraction), "0% 25% 50% 75% 100%");
        assert_eq!(around(&[-3.0, 4.0], Unit::Plain), "-4 -2 0 2 4");
        assert_eq!(around(&[], Unit::Plain), "0 0.25 0.5 0.75 1");

        let amounts = |values: &[f64]| labels(&Axis::of_amounts("", values, Unit::Dollars));
        assert_eq!(amounts(&[0.2, 0.3]), "$0 $0.1 $0.2 $0.3");
        assert_eq!(amounts(&[0.02, 7.0]), "$0.01 $0.1 $1 $10");
    }

    #[test]
    fn every_value_has_a_place_on_its_axis() {
        let cases: [&[f64]; 5] = [&[0.0], &[-2.0], &[1e-9, 1e9], &[5.0, 5.0], &[0.0, 1e-7]];
        for values in cases {
            let around = Axis::around("", values, Unit::Plain);
            let mut axes = vec![around];
            if values[0] >= 0.0 {
                axes.push(Axis::of_amounts("", values, Unit::Plain));
            }
            for (axis, value) in axes
                .iter()
                .flat_map(|axis| values.iter().map(move |v| (axis, v)))
            {
                let position = axis.position(*value);
                assert!((-1e-9..=1.0 + 1e-9).contains(&position), "{values:?}");
            }
        }
    }
}
