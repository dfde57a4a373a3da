//! Graded scores.
