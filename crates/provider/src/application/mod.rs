//! What passes between repeval and the user's own application: `answer` reads what any of them
//! returns, and `service` calls one over HTTP. Programs are started by the runner.

mod answer;
mod service;
mod stored;

pub use self::answer::{AnswerLine, read_returned};
pub use self::service::{FillIn, ServiceTarget};
pub(crate) use self::stored::read_stored;
