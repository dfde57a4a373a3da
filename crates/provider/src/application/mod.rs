//! What passes between repeval and the user's own application: `answer` reads what any of them
//! returns, and `service` calls one over HTTP. Programs are started by the runner.

mod answer;
mod service;

pub use self::answer::{AnswerLine, read_returned};
pub use self::service::{FillIn, ServiceTarget};
