//! How many tasks and repeats a difference needs.
