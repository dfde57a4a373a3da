//! Cohen's kappa against vectors computed with scikit-learn's `cohen_kappa_score`.

use repeval_report::{Rated, agreement};
use serde_json::Value;

#[test]
fn kappa_matches_scikit_learn() {
    let vectors: Vec<Value> = include_str!("kappa.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(vectors.len(), 20);
    for vector in vectors {
        let confusion: [[u64; 3]; 2] = serde_json::from_value(vector["confusion"].clone()).unwrap();
        let mut outputs = Vec::new();
        for (row, first) in confusion.iter().zip([true, false]) {
            for (count, second) in row.iter().zip([Some(true), Some(false), None]) {
                (0..*count).for_each(|_| {
                    outputs.push(Rated {
                        task: outputs.len(),
                        first,
                        second,
                    })
                });
            }
        }
        let found = agreement(&outputs).unwrap();
        assert_eq!(found.confusion, confusion);
        match (found.kappa, vector["kappa"].as_f64()) {
            (Some(ours), Some(theirs)) => {
                assert!((ours - theirs).abs() < 1e-12, "{ours} for {vector}")
            }
            (ours, theirs) => assert_eq!(ours, theirs, "{vector}"),
        }
    }
}
