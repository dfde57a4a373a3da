//! A suite's runs over time.
