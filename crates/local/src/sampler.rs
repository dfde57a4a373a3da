//! Chooses each token of a reply: the likeliest at temperature 0, and otherwise one by chance.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

pub(crate) struct Sampler {
    temperature: f64,
    random: ChaCha8Rng,
}

impl Sampler {
    /// Without a seed, each reply is drawn afresh.
    pub(crate) fn new(temperature: f64, seed: Option<u64>) -> Self {
        Self {
            temperature,
            random: ChaCha8Rng::seed_from_u64(seed.unwrap_or_else(rand::random)),
        }
    }

    /// `None` if no token is allowed.
    pub(crate) fn choose(
        &mut self,
        logits: &[f32],
        is_allowed: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let mut best = None;
        let mut best_score = f64::NEG_INFINITY;
        for (token, logit) in (0_u32..).zip(logits) {
            if !is_allowed(token) {
                continue;
            }
            let score = f64::from(*logit) + self.noise();
            // Of equally likely tokens, the last wins.
            if score >= best_score {
                best = Some(token);
                best_score = score;
            }
        }
        best
    }

    /// With Gumbel noise on each logit, the highest is a draw from their softmax. It is made from
    /// ChaCha's raw output, which is the same in every version of `rand`.
    fn noise(&mut self) -> f64 {
        if self.temperature == 0.0 {
            return 0.0;
        }
        let uniform = (f64::from(self.random.next_u32()) + 0.5) / 2_f64.powi(32);
        -self.temperature * (-uniform.ln()).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::Sampler;

    #[test]
    fn allowed_tokens_are_drawn_by_their_softmax() {
        let logits = [0.0, 3_f32.ln(), 9.0];
        for (temperature, share) in [(0.0, 1.0), (0.5, 0.9), (1.0, 0.75), (2.0, 0.634)] {
            let mut sampler = Sampler::new(temperature, Some(1));
            let mut counts = [0; 3];
            for _ in 0..10_000 {
                counts[sampler.choose(&logits, |token| token < 2).unwrap() as usize] += 1;
            }
            assert_eq!(counts[2], 0);
            let drawn = f64::from(counts[1]) / 10_000.0;
            assert!((drawn - share).abs() < 0.015, "{drawn} at {temperature}");
        }
    }
}
