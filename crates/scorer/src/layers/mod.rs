//! The steps of [`Scorer::judge`](crate::Scorer::judge). Each adds its findings to a judgement.
//!
//! A whole reply goes through `structure`, `decision`, `content` and `protocol`, in that order.
//! One that did not run to its end goes to `stop` instead, and one whose tool calls are the
//! answer goes to `calls`, and from there to `declining` if it has none. `content` hands
//! its work on to `key_order` and `labelled`.

mod calls;
mod content;
mod decision;
mod declining;
mod key_order;
mod labelled;
mod placeholders;
mod protocol;
mod stop;
mod structure;
