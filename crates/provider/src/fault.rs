//! Why a call brought no reply, sorted by what should be done about it.

use std::time::Duration;

use jiff::Timestamp;
use repeval_core::{Cause, Usage, Usd, word};

/// The second since 1970 before which a number is no moment, but a delay or a count.
const EARLIEST_RESET: i64 = 1_000_000_000;

word! {
    pub enum FaultKind {
        /// A server error, a reset, a body that is blank or cut short.
        Transient,
        Timeout,
        /// A rate limit or a full queue. Nothing was generated, and waiting mends it.
        RateLimited,
        /// No connection could be made, so nothing was sent.
        Unreachable,
        /// The token was refused, and there is a newer one.
        TokenExpired,
        /// This request was refused, as for its schema. Others may pass.
        Rejected,
        /// This request was refused for what only its prompt has, such as its length.
        PromptRejected,
        /// Asking again would bring the same unusable response.
        Unusable,
        BadKey,
        UnknownModel,
        QuotaSpent,
        TemperatureRefused,
        /// A field that every request to this model carries was refused.
        SettingRefused,
        /// The address leads elsewhere, and no redirect is followed.
        Redirected,
        /// A proxy on the way wants credentials of its own.
        ProxyRefused,
        /// The user's own application crashed, or answered with an error. That is a result.
        TargetFailed,
        /// So is its missing the deadline.
        TargetHung,
        /// The user's own program ended, or could not be run, before it took a request.
        CannotStart,
        /// There is a budget, and an application without a price does not say what it spends.
        CostNotReported,
    }
}

impl FaultKind {
    /// Whether the same request may pass when it is sent again.
    pub fn is_transient(self) -> bool {
        matches!(
            self,
            Self::Transient
                | Self::Timeout
                | Self::RateLimited
                | Self::Unreachable
                | Self::TokenExpired
        )
    }

    /// Whether every other call to this model would fail the same way.
    pub fn stops_the_model(self) -> bool {
        let is_of_one_call = matches!(
            self,
            Self::Rejected
                | Self::PromptRejected
                | Self::Unusable
                | Self::TargetFailed
                | Self::TargetHung
        );
        !self.is_transient() && !is_of_one_call
    }

    /// The cause of a trial that ends in this fault.
    pub fn cause(self) -> Cause {
        match self {
            Self::Timeout | Self::TargetHung => Cause::Timeout,
            Self::TargetFailed => Cause::TargetError,
            Self::Rejected | Self::PromptRejected => Cause::RequestRejected,
            _ => Cause::ApiError,
        }
    }
}

/// Why a call brought no reply.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// How long the provider asks us to wait.
    pub retry_after: Option<Duration>,
    /// The provider says that this call is not to be made again, though others may pass.
    pub is_final: bool,
    /// The provider may have generated, and so may charge.
    pub may_be_billed: bool,
    pub usage: Option<Box<Usage>>,
    pub reported_cost: Option<Usd>,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        let may_be_billed = matches!(
            kind,
            FaultKind::Transient
                | FaultKind::Timeout
                | FaultKind::Unusable
                | FaultKind::TargetFailed
                | FaultKind::TargetHung
        );
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            is_final: false,
            may_be_billed,
            usage: None,
            reported_cost: None,
        }
    }

    pub fn timeout(limit: Duration) -> Self {
        let seconds = limit.as_secs_f64();
        let message = format!("no whole response within {seconds} s (`timeout_s`)");
        Self::new(FaultKind::Timeout, message)
    }

    /// An application's timeout.
    pub fn hang(limit: Duration) -> Self {
        Self {
            kind: FaultKind::TargetHung,
            ..Self::timeout(limit)
        }
    }

    /// Takes the wait from `X-RateLimit-Reset`, if the limit that it is about has been reached.
    pub(crate) fn note_reset(&mut self, reset: Option<&str>, remaining: Option<&str>) {
        let is_limited = matches!(self.kind, FaultKind::RateLimited | FaultKind::QuotaSpent);
        let is_reached = remaining.is_none_or(|remaining| remaining == "0");
        if is_limited
            && is_reached
            && self.retry_after.is_none()
            && let Some(reset) = reset.and_then(moment)
            && let Ok(wait) = Duration::try_from(reset.duration_since(Timestamp::now()))
        {
            self.retry_after = Some(wait);
            self.message += &format!(" (the limit resets at {reset:.0})");
        }
    }

    /// The same fault, for a call that is known not to have reached the model.
    pub(crate) fn unbilled(self) -> Self {
        Self {
            may_be_billed: false,
            ..self
        }
    }
}

/// A time since 1970, in seconds or in milliseconds.
fn moment(text: &str) -> Option<Timestamp> {
    let number: i64 = text.parse().ok()?;
    if number >= EARLIEST_RESET * 1000 {
        return Timestamp::from_millisecond(number).ok();
    }
    if number >= EARLIEST_RESET {
        return Timestamp::from_second(number).ok();
    }
    None
}
