//! Many small replies through the scorer's one entry.

mod calls;
mod decisions;
mod defaults;
mod extraction;
mod grade_properties;
mod grades;
mod grounding;
mod labels;
mod long_lists;
mod meanings;
mod properties;
mod rules;
mod structure;
mod support;
mod text_answers;
