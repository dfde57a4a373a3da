//! The statistics, against vectors computed with SciPy and against simulated studies.

mod vectors;
