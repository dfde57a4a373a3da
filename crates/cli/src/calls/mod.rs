//! What the commands that spend money share: keys, targets, limits, and making the calls.

mod access;
mod applications;
mod connect;
mod limits;
mod operation;

pub use access::EnvFileError;
pub use applications::ApplicationError;
pub use connect::ConnectError;
pub use limits::{LimitOverrides, LimitsError};
pub use operation::{CallEvent, EarlyStop, Workload};

pub(crate) use applications::{Reach, connect_run, in_working_directory};
pub(crate) use connect::connect;
pub(crate) use limits::{
    check_batch_apis, check_limits, check_none_streams, raise_open_file_limit,
};
pub(crate) use operation::Operation;

/// What a suite or run file, which may come from a stranger, is allowed to do.
#[derive(Clone, Default)]
pub struct Trust {
    /// Keys may go to these hosts, though only the suite or run file names them.
    pub hosts: Vec<String>,
    /// The commands of tools, verifiers and targets may run.
    pub allow_commands: bool,
}
