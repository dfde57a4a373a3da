//! The thread that takes all calls in flight forward together, one pass of the model at a time.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use rayon::prelude::*;
use tokio::sync::oneshot;

use crate::error::CallError;
use crate::generation::{Completion, Generation, Headway, Job};
use crate::llama::Llama;
use crate::prefix_cache::PrefixCache;

type Answer = oneshot::Sender<Result<Completion, CallError>>;

/// Its thread ends when it is dropped.
pub(crate) struct Decoder {
    new_calls: Sender<Call>,
}

struct Call {
    generation: Generation,
    headway: Headway,
    answer: Answer,
}

impl Decoder {
    pub(crate) fn start(llama: Llama) -> Self {
        let (new_calls, arrivals) = mpsc::channel();
        std::thread::spawn(move || serve(&llama, &arrivals));
        Self { new_calls }
    }

    pub(crate) async fn generate(&self, job: Job) -> Result<Completion, CallError> {
        let (answer, answered) = oneshot::channel();
        let mut generation = Generation::new(job);
        let call = Call {
            headway: generation.write_forced_tokens(),
            generation,
            answer,
        };
        self.new_calls.send(call).map_err(|_| CallError::Crashed)?;
        answered.await.map_err(|_| CallError::Crashed)?
    }
}

impl Call {
    fn goes_on(&self) -> bool {
        matches!(self.headway, Ok(None)) && !self.answer.is_closed()
    }

    fn end(self) {
        if let Some(ending) = self.headway.transpose() {
            let completion = ending.map(|ending| self.generation.completion(ending));
            // The caller may have left since.
            let _ = self.answer.send(completion);
        }
    }
}

fn serve(llama: &Llama, arrivals: &Receiver<Call>) {
    let mut cache = PrefixCache::default();
    while let Ok(first) = arrivals.recv() {
        let mut calls = vec![first];
        while !calls.is_empty() {
            calls.extend(arrivals.try_iter());
            calls
                .extract_if(.., |call| !call.goes_on())
                .for_each(Call::end);
            // From a thread of the pool, work is shared out without waiting for one to wake.
            rayon::scope(|_| advance(llama, &mut cache, &mut calls));
        }
    }
}

/// Makes one pass of the model.
fn advance(llama: &Llama, cache: &mut PrefixCache, calls: &mut [Call]) {
    let started = Instant::now();
    let mut readers = next_readers(calls, cache);
    let mut passages: Vec<_> = readers
        .iter_mut()
        .map(|call| call.generation.passage())
        .collect();
    let lengths: Vec<usize> = passages
        .iter()
        .map(|passage| passage.tokens.len())
        .collect();
    let states = llama.read(&mut passages);
    for call in &mut readers {
        call.generation.offer_page(cache);
    }
    write_next_tokens(llama, &mut readers, states);

    // Each call is charged for its own tokens, so that others cannot make it time out.
    let time = started.elapsed();
    let total: usize = lengths.iter().sum();
    for (call, length) in readers.into_iter().zip(lengths) {
        let share = time.mul_f64(length as f64 / total as f64);
        if call.goes_on() {
            call.headway = call.generation.spend(share).map(|()| None);
        }
    }
}

/// Every call that is writing its reply, and the first that is still reading its prompt. The others
/// wait, since the pages that they share with that one will then be in the cache.
fn next_readers<'a>(calls: &'a mut [Call], cache: &mut PrefixCache) -> Vec<&'a mut Call> {
    let (in_prompt, mut readers): (Vec<_>, Vec<_>) = calls
        .iter_mut()
        .partition(|call| call.generation.is_in_prompt());
    if let Some(first) = in_prompt.into_iter().next() {
        first.generation.take_cached_pages(cache);
        readers.push(first);
    }
    readers
}

/// `states` has the state after each reader's passage.
fn write_next_tokens(llama: &Llama, readers: &mut [&mut Call], states: Vec<Vec<f32>>) {
    let (writers, states): (Vec<_>, Vec<_>) = readers
        .iter_mut()
        .zip(states)
        .filter(|(call, _)| call.generation.has_read_all())
        .unzip();
    let logits = llama.logits(&states);
    writers
        .into_par_iter()
        .zip(logits)
        .for_each(|(call, logits)| {
            call.headway = call.generation.write_next(&logits);
        });
}
