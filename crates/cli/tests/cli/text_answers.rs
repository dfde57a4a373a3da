//! Answers in text.
