//! The statistics, against vectors computed with SciPy and against simulated studies.

mod coverage;
mod decisions;
mod studies;
mod vectors;
