//! The quantiles behind a two-sided 95% interval.

use std::cell::RefCell;
use std::collections::HashMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

const PROBABILITY: f64 = 0.975;

/// The normal distribution's 97.5% quantile.
pub(super) const Z: f64 = 1.959_963_984_540_054;

/// Above this, the first terms of the quantile's expansion are exact to 1e-9, while the general
/// method slows down.
const MANY_DEGREES: f64 = 2000.0;

thread_local! {
    /// By degrees of freedom. A report asks for the same few many times.
    static KNOWN: RefCell<HashMap<u64, f64>> = RefCell::default();
}

/// How many times a variance must grow, to allow for being estimated from so few clusters.
pub(super) fn widening(clusters: usize) -> f64 {
    (quantile(clusters as f64 - 1.0) / Z).powi(2)
}

/// Student's 97.5% quantile, for a whole number of degrees of freedom.
fn quantile(freedom: f64) -> f64 {
    if freedom > MANY_DEGREES {
        return by_expansion(freedom);
    }
    KNOWN.with_borrow_mut(|known| {
        *known
            .entry(freedom as u64)
            .or_insert_with(|| by_inversion(freedom))
    })
}

fn by_expansion(freedom: f64) -> f64 {
    let first = (Z.powi(3) + Z) / (4.0 * freedom);
    let second = (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / (96.0 * freedom * freedom);
    Z + first + second
}

fn by_inversion(freedom: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(distribution) => distribution.inverse_cdf(PROBABILITY),
        Err(_) => Z,
    }
}
