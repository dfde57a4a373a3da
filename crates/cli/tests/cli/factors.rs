//! Tags and settings on models and conditions.
