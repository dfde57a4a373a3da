//! Cohen's kappa against vectors computed with scikit-learn's `cohen_kappa_score`.

use repeval_report::{Rated, agreement};
use serde::Deserialize;

/// A line of `kappa.jsonl`.
#[derive(Debug, Deserialize)]
struct Vector {
    /// Rows are the first rater's pass and fail. Columns are the second's pass, fail and unusable.
    confusion: [[u64; 3]; 2],
    kappa: Option<f64>,
}

/// Outputs that have the vector's confusion, each for a task of its own.
fn outputs(vector: &Vector) -> Vec<Rated> {
    let mut outputs = Vec::new();
    for (row, first) in vector.confusion.into_iter().zip([true, false]) {
        for (count, second) in row.into_iter().zip([Some(true), Some(false), None]) {
            for _ in 0..count {
                outputs.push(Rated {
                    task: outputs.len(),
                    first,
                    second,
                });
            }
        }
    }
    outputs
}

#[test]
fn kappa_matches_scikit_learn() {
    let vectors: Vec<Vector> = include_str!("kappa.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(vectors.len(), 20);
    for vector in vectors {
        let found = agreement(&outputs(&vector)).unwrap();
        assert_eq!(found.confusion, vector.confusion);
        match (found.kappa, vector.kappa) {
            (Some(ours), Some(theirs)) => {
                assert!((ours - theirs).abs() < 1e-12, "{ours} for {vector:?}");
            }
            (ours, theirs) => assert_eq!(ours, theirs, "{vector:?}"),
        }
    }
}
