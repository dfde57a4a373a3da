//! Gets one reply from one model: waits its turn, records the call, sends it, and tries again if
//! that may help.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use repeval_core::{Model, Purpose, Reply, Usd};
use repeval_provider::{Backoff, Fault, FaultKind, Request, Target};
use repeval_storage::{CallStart, StoredReply, Subject};
use tokio::sync::SemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::budget::{Overcharge, Reservation};
use super::shared::Calls;
use super::throttle::{Company, Pass, Throttle};
use crate::event::{Notice, Stopped};

const LIKELY_BYTES_A_TOKEN: u64 = 4;
const LIKELY_TOKENS_OF_A_FILE: u64 = 2000;

pub(crate) struct Caller {
    pub(crate) calls: Arc<Calls>,
    /// The model's place among the launch's.
    pub(crate) index: usize,
    /// With the price and the limits of this launch.
    pub(crate) model: Model,
    pub(crate) target: Box<dyn Target>,
    /// Ends this model's calls. The run's stop ends it too.
    stop: CancellationToken,
    throttle: Throttle,
    overcharge: Overcharge,
    /// A budget rests on the costs that this application reports, and it has yet to report one.
    owes_a_cost: AtomicBool,
    /// The number of the latest call that the provider answered.
    last_answered: AtomicU64,
    answers: AtomicU64,
}

/// A call that is ready to be made.
#[derive(Clone)]
pub(crate) struct PreparedCall {
    pub(crate) start: CallStart,
    /// For the rate limit, until the reply says.
    likely_tokens: u64,
    is_streamed: bool,
    company: Company,
}

/// Why a request got no reply.
pub(crate) enum Halt {
    /// The run or the model has stopped, and the trial stays pending.
    Stopped,
    /// This request will never be answered.
    Failed(Fault),
    Exhausted(Exhaustion),
    /// The call is to go in a batch.
    Deferred(Box<PreparedCall>),
}

/// Every try met a transient fault.
pub(crate) struct Exhaustion {
    /// That of the last try.
    pub(crate) fault: Fault,
    first_failure: FirstFailure,
}

#[derive(Clone, Copy)]
struct FirstFailure {
    /// The number of the call that the failures began with.
    call: u64,
    /// How many calls had been answered when it failed.
    answers_before: u64,
}

/// One try.
struct Attempt {
    /// Among this model's calls, in the order that they started.
    number: u64,
    outcome: Result<StoredReply, Fault>,
}

/// All that a call must hold while it is in flight.
struct Turn<'a> {
    pass: Pass<'a>,
    slot: SemaphorePermit<'a>,
    reservation: Reservation<'a>,
}

impl PreparedCall {
    /// What the budget holds for it.
    pub(crate) fn allowance(&self) -> Usd {
        self.start.allowance.unwrap_or_default()
    }
}

impl Caller {
    pub(super) fn new(
        calls: Arc<Calls>,
        index: usize,
        model: Model,
        target: Box<dyn Target>,
    ) -> Self {
        let throttle = Throttle::new(&model);
        let may_cost_more = model.dialect().is_gateway || model.provider.is_application();
        if calls.limits.budget_usd.is_some() && may_cost_more {
            // What these spend may be far above the worst case at the model's `price`.
            throttle.send_first_call_alone();
        }
        Self {
            stop: calls.stop.child_token(),
            throttle,
            overcharge: Overcharge::default(),
            owes_a_cost: AtomicBool::new(false),
            last_answered: AtomicU64::new(0),
            answers: AtomicU64::new(0),
            calls,
            index,
            model,
            target,
        }
    }

    /// For an application without a price, under a budget.
    pub(super) fn go_by_reported_costs(&mut self, dearest_so_far: Option<Usd>) {
        self.overcharge = Overcharge::starting_at(dearest_so_far);
        self.owes_a_cost = dearest_so_far.is_none_or(|cost| cost == Usd::ZERO).into();
    }

    /// Whether the provider has shown itself to be up since the request began to fail. Neither sign
    /// is enough alone: older calls still end as an outage begins, and newer ones may have ended
    /// before it.
    pub(crate) fn has_outlived(&self, exhaustion: &Exhaustion) -> bool {
        let first_failure = exhaustion.first_failure;
        let answered_a_newer_call = self.last_answered.load(Ordering::Relaxed) > first_failure.call;
        answered_a_newer_call && self.answers() > first_failure.answers_before
    }

    /// How many calls the provider has answered.
    pub(crate) fn answers(&self) -> u64 {
        self.answers.load(Ordering::Relaxed)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Ends early if the model stops.
    pub(crate) async fn pause(&self, duration: Duration) {
        self.stop
            .run_until_cancelled(tokio::time::sleep(duration))
            .await;
    }

    /// Every call to the model would meet `fault`.
    pub(crate) fn stop_as_refused(&self, fault: Fault) {
        let model = self.index;
        self.stop_model(Stopped::Refused { model, fault });
    }

    pub(crate) fn stop_as_down(&self, fault: Fault) {
        let model = self.index;
        self.stop_model(Stopped::Outage { model, fault });
    }

    pub(crate) fn stop_as_cut_off(&self, replies: usize) {
        let model = self.index;
        self.stop_model(Stopped::CutOff { model, replies });
    }

    fn stop_model(&self, reason: Stopped) {
        let is_first = self.calls.stops.record(&self.stop, reason.clone());
        if is_first {
            self.calls.notify(Notice::Stopped(reason));
        }
    }

    /// The first attempt at the first turn, until the caller says otherwise.
    pub(crate) fn prepare(
        &self,
        request: &Request<'_>,
        subject: Subject,
        purpose: Purpose,
    ) -> PreparedCall {
        let body = self.target.encode(request);
        let cap = u64::from(request.sampling.max_output_tokens);
        // Counting the input takes time, which a model without a price is spared.
        let allowance = if self.model.has_price() {
            self.model.worst_case(request.most_input_tokens(&body), cap)
        } else {
            None
        };
        let text_tokens = body.len() as u64 / LIKELY_BYTES_A_TOKEN;
        let file_tokens = request.files().count() as u64 * LIKELY_TOKENS_OF_A_FILE;
        PreparedCall {
            start: CallStart {
                subject,
                purpose,
                turn: 1,
                attempt: 1,
                request: body.into(),
                allowance,
            },
            likely_tokens: text_tokens + file_tokens + cap,
            is_streamed: request.sampling.stream,
            company: Company::Any,
        }
    }

    pub(crate) async fn ask(
        &self,
        mut call: PreparedCall,
        retries: u32,
    ) -> Result<StoredReply, Halt> {
        let mut backoff = Backoff::new(retries, self.calls.patience());
        let mut first_failure = None;
        let mut answers_seen = self.answers();
        loop {
            let attempt = self
                .attempt(call.clone(), &backoff)
                .await
                .ok_or(Halt::Stopped)?;
            let fault = match attempt.outcome {
                Ok(answered) => return Ok(answered),
                Err(fault) => fault,
            };
            if fault.kind.stops_the_model() {
                return Err(Halt::Stopped);
            }
            if !fault.kind.is_transient() {
                return Err(Halt::Failed(fault));
            }
            if self.answers() > answers_seen {
                answers_seen = self.answers();
                backoff.forgive_rate_limits();
            }
            let first_failure = *first_failure.get_or_insert(FirstFailure {
                call: attempt.number,
                answers_before: self.answers(),
            });
            let Some(wait) = backoff.next(&fault) else {
                // A rate limit that outlasts the retries is no request's own, so it makes no error.
                if fault.kind == FaultKind::RateLimited && retries > 0 {
                    self.stop_as_down(fault);
                    return Err(Halt::Stopped);
                }
                return Err(Halt::Exhausted(Exhaustion {
                    fault,
                    first_failure,
                }));
            };
            if self.may_have_queued(&fault) {
                call.company = Company::Alone;
            }
            self.pause(wait).await;
            call.start.attempt += 1;
        }
    }

    /// A server of the user's own takes calls that it has no room for, and lets them wait unseen.
    fn may_have_queued(&self, fault: &Fault) -> bool {
        fault.kind == FaultKind::Timeout && self.model.dialect().is_self_hosted
    }

    /// One call, on record before it is sent. The call that takes its slot is on record only after
    /// its outcome is. `None` if the model has stopped.
    async fn attempt(&self, mut call: PreparedCall, backoff: &Backoff) -> Option<Attempt> {
        let calls = &*self.calls;
        let Turn {
            pass,
            slot: _slot,
            reservation,
        } = self.wait_for_turn(&call).await?;
        if self.model.states_its_own_cost() && calls.limits.budget_usd.is_some() {
            call.start.allowance = Some(reservation.amount());
        }
        let allowance = call.start.allowance;
        let body = calls.with_files(&call.start.request)?;
        let id = calls.or_halt(calls.writer.start_call(call.start).await)?;

        let exchange = if call.is_streamed {
            self.target.stream(body, calls.timeout()).await
        } else {
            self.target.send(body, calls.timeout()).await
        };
        let cost = exchange.cost(&self.model);
        if let (Some(cost), Some(allowance)) = (cost, allowance) {
            self.overcharge.note(cost, allowance);
        }
        reservation.settle(cost);
        let outcome = exchange.reply.clone();
        if outcome.is_ok() {
            self.require_a_first_cost(cost);
        }
        self.learn_from(&outcome, &pass, backoff);

        calls
            .writer
            .end_call_in_turn(id, exchange.into_result(cost));
        calls.announce_call(cost, allowance);
        Some(Attempt {
            number: pass.number,
            outcome: outcome.map(|reply| StoredReply { call: id, reply }),
        })
    }

    /// Without any, a budget would never be reached.
    fn require_a_first_cost(&self, cost: Option<Usd>) {
        if self.owes_a_cost.swap(false, Ordering::Relaxed) && cost.is_none() {
            let message = "its answer has no cost_usd, so the budget cannot be kept";
            self.stop_as_refused(Fault::new(FaultKind::CostNotReported, message));
        }
    }

    /// `None` if the model stops meanwhile, or the budget is spent.
    async fn wait_for_turn(&self, call: &PreparedCall) -> Option<Turn<'_>> {
        let waiting = async {
            let pass = self.throttle.admit(call.likely_tokens, call.company).await;
            let slot = self.calls.shares.take_slot().await.ok()?;
            let amount = self.overcharge.raise(call.allowance());
            match self.calls.budget.reserve(amount).await {
                Ok(reservation) => {
                    // A rate limit may have come while it waited for those.
                    self.throttle.wait_out_pause().await;
                    Some(Turn {
                        pass,
                        slot,
                        reservation,
                    })
                }
                Err(spent) => {
                    if !self.is_stopped() {
                        self.calls.halt(spent);
                    }
                    None
                }
            }
        };
        let turn = self.stop.run_until_cancelled(waiting).await?;
        if self.is_stopped() {
            return None;
        }
        turn
    }

    /// What one call's outcome means for the model's other calls.
    fn learn_from(&self, outcome: &Result<Reply, Fault>, pass: &Pass<'_>, backoff: &Backoff) {
        match outcome {
            Ok(reply) => {
                let tokens = reply
                    .usage
                    .map(|usage| usage.input_tokens + usage.output_tokens);
                pass.replied(tokens);
            }
            Err(fault) if fault.kind.stops_the_model() => self.stop_as_refused(fault.clone()),
            Err(fault) if fault.kind == FaultKind::RateLimited => {
                let is_first = pass.rate_limited(backoff.shortest_wait(fault));
                if is_first {
                    let model = self.model.name.clone();
                    self.calls.notify(Notice::RateLimited { model });
                }
            }
            Err(fault) if self.may_have_queued(fault) => {
                let is_first = pass.timed_out();
                if is_first {
                    let model = self.model.name.clone();
                    self.calls.notify(Notice::Queued { model });
                }
            }
            Err(_) => {}
        }
        let may_be_down = outcome
            .as_ref()
            .is_err_and(|fault| fault.kind.is_transient());
        if !may_be_down {
            self.answers.fetch_add(1, Ordering::Relaxed);
            self.last_answered.fetch_max(pass.number, Ordering::Relaxed);
        }
    }
}
