//! Gets one reply from one model: waits its turn, records the call, sends it, and tries again if that may help.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rand::RngExt;
use repeval_core::{Model, Purpose, Reply};
use repeval_provider::{Fault, FaultKind, Request, Target};
use repeval_storage::{CallId, CallStart, Subject};
use tokio_util::sync::CancellationToken;

use crate::shared::Shared;
use crate::throttle::Throttle;
use crate::{Event, Notice, Stopped};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A provider that asks for more is out of quota, and waiting for it is the user's choice.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

const LIKELY_TOKENS_OF_A_FILE: u64 = 2000;

pub(crate) struct Caller {
    pub(crate) shared: Arc<Shared>,
    pub(crate) index: usize,
    pub(crate) client: Box<dyn Target>,
    /// Ends this model's calls. The run's stop ends it too.
    pub(crate) stop: CancellationToken,
    throttle: Throttle,
    /// The number of the latest call that the provider answered.
    last_answered: AtomicU64,
}

/// A call that is ready to be made.
#[derive(Clone)]
pub(crate) struct PreparedCall {
    pub(crate) start: CallStart,
    /// For the rate limit, until the reply says.
    likely_tokens: u64,
}

impl PreparedCall {
    /// `attempt` is that of the first try.
    pub(crate) fn new(
        request: &Request<'_>,
        subject: Subject,
        purpose: Purpose,
        turn: u32,
        attempt: u32,
    ) -> Self {
        let (body, cap) = (request.encode(), u64::from(request.max_output_tokens));
        let allowance = request
            .model
            .price
            .map(|price| price.worst_case(request.most_input_tokens(&body), cap));
        let likely_tokens =
            body.len() as u64 / 4 + request.files().count() as u64 * LIKELY_TOKENS_OF_A_FILE + cap;
        Self {
            start: CallStart {
                subject,
                purpose,
                turn,
                attempt,
                request: body.into(),
                allowance,
            },
            likely_tokens,
        }
    }
}

/// Why a trial got no reply.
pub(crate) enum Halt {
    /// The run or the model has stopped, and the trial stays pending.
    Stopped,
    /// This request will never be answered.
    Failed(Fault),
    /// Every try met a transient fault, from the call numbered `first_failure` on.
    Exhausted { fault: Fault, first_failure: u64 },
    /// The call is to go in a batch.
    Deferred(Box<PreparedCall>),
}

impl Caller {
    pub(crate) fn new(shared: Arc<Shared>, index: usize, client: Box<dyn Target>) -> Self {
        let throttle = Throttle::new(&shared.experiment.models[index]);
        Self {
            stop: shared.stop.child_token(),
            shared,
            index,
            client,
            throttle,
            last_answered: AtomicU64::new(0),
        }
    }

    pub(crate) fn model(&self) -> &Model {
        &self.shared.experiment.models[self.index]
    }

    pub(crate) fn last_answered(&self) -> u64 {
        self.last_answered.load(Ordering::Relaxed)
    }

    pub(crate) async fn ask(
        &self,
        mut call: PreparedCall,
        retries: u32,
    ) -> Result<(CallId, Reply), Halt> {
        let (mut tried, mut first_failure) = (0, None);
        loop {
            let backoff = FIRST_BACKOFF
                .saturating_mul(1 << tried.min(16))
                .min(LONGEST_BACKOFF);

            let (number, fault) = match self.call(call.clone(), backoff).await? {
                (_, id, Ok(reply)) => return Ok((id, reply)),
                (number, _, Err(fault)) => (number, fault),
            };
            if !fault.kind.is_transient() {
                return Err(if fault.kind.stops_the_model() {
                    Halt::Stopped
                } else {
                    Halt::Failed(fault)
                });
            }
            let first_failure = *first_failure.get_or_insert(number);
            if tried == retries || fault.is_final {
                return Err(Halt::Exhausted {
                    fault,
                    first_failure,
                });
            }
            let jitter: f64 = rand::rng().random();
            let delay = fault
                .retry_after
                .map_or(backoff.mul_f64(0.5 + jitter / 2.0), |asked| {
                    asked.mul_f64(1.0 + jitter / 10.0)
                });
            self.stop
                .run_until_cancelled(tokio::time::sleep(delay))
                .await
                .ok_or(Halt::Stopped)?;
            tried += 1;
            call.start.attempt += 1;
        }
    }

    /// One call, on record before it is sent. The call that takes its slot is on record only after its outcome is.
    async fn call(
        &self,
        call: PreparedCall,
        backoff: Duration,
    ) -> Result<(u64, CallId, Result<Reply, Fault>), Halt> {
        let (shared, price) = (&*self.shared, self.model().price.as_ref());
        let (
            allowance,
            PreparedCall {
                start,
                likely_tokens,
            },
        ) = (call.start.allowance, call);
        let turn = async {
            let pass = self.throttle.admit(likely_tokens).await;
            (
                pass,
                shared.slots.acquire().await,
                shared.budget.reserve(allowance.unwrap_or_default()).await,
            )
        };
        let turn = self
            .stop
            .run_until_cancelled(turn)
            .await
            .filter(|_| !self.stop.is_cancelled());
        let (pass, _slot, reservation) = turn.ok_or(Halt::Stopped)?;
        let reservation = reservation.map_err(|stopped| shared.halt(stopped))?;

        let request = shared.with_files(start.request.to_string())?;
        let id = shared
            .writer
            .start_call(start)
            .await
            .map_err(|error| shared.halt_on(error))?;
        // Boxed, so that the trial's future stays small: it is moved several times on its way to the runtime.
        let mut exchange = Box::pin(
            self.client
                .send(request, Duration::from_secs_f64(shared.limits.timeout_s)),
        )
        .await;
        let cost = exchange.cost(price);
        reservation.settle(cost);
        if let Err(fault) = &mut exchange.reply {
            self.heed(fault);
        }
        match &exchange.reply {
            Ok(reply) => pass.replied(
                reply
                    .usage
                    .map(|usage| usage.input_tokens + usage.output_tokens),
            ),
            Err(fault)
                if fault.kind == FaultKind::RateLimited
                    && pass.rate_limited(fault.retry_after.unwrap_or(backoff / 2)) =>
            {
                shared.emit(Event::Notice(Notice::RateLimited {
                    model: self.model().name.clone(),
                }));
            }
            Err(_) => {}
        }
        if !exchange
            .reply
            .as_ref()
            .is_err_and(|fault| fault.kind.is_transient())
        {
            self.last_answered.fetch_max(pass.number, Ordering::Relaxed);
        }

        let reply = exchange.reply.clone();
        let result = exchange.into_result(cost);
        shared.writer.end_call_in_turn(id, result);
        shared.emit(Event::CallEnded {
            cost,
            allowance: allowance.filter(|_| cost.is_none()),
        });
        Ok((pass.number, id, reply))
    }

    /// Stops the model at once if no other call to it could do better.
    fn heed(&self, fault: &mut Fault) {
        if let Some(wait) = fault
            .retry_after
            .filter(|wait| fault.kind.is_transient() && *wait > LONGEST_RETRY_AFTER)
        {
            fault.kind = FaultKind::QuotaSpent;
            fault.message += &format!(
                " (the provider asks to wait {} minutes)",
                wait.as_secs().div_ceil(60)
            );
        }
        if fault.kind.stops_the_model() {
            self.stop_model(Stopped::Refused {
                model: self.index,
                fault: fault.clone(),
            });
        }
    }

    pub(crate) fn stop_model(&self, reason: Stopped) {
        if self.shared.record_stop(&self.stop, reason.clone()) {
            self.shared
                .emit(Event::Notice(Notice::ModelStopped(reason)));
        }
    }
}
