//! The rotary embedding, by which attention knows where a token stands.

use crate::config::Config;

/// It is worked out once for a position, and serves every block.
pub(super) struct Rotation {
    /// The sine and the cosine for each pair of numbers in a head.
    turns: Vec<(f32, f32)>,
}

impl Rotation {
    pub(super) fn at(position: usize, config: &Config) -> Self {
        let pairs = config.head_size() / 2;
        let turn = |pair: usize| {
            let positions_per_radian = config.rope_theta.powf(pair as f32 / pairs as f32);
            (position as f32 / positions_per_radian).sin_cos()
        };
        Self {
            turns: (0..pairs).map(turn).collect(),
        }
    }

    /// Turns each head of a token's queries or keys. A number is paired with the one that stands
    /// half a head further on.
    pub(super) fn apply(&self, heads: &mut [f32]) {
        let pairs = self.turns.len();
        for head in heads.chunks_exact_mut(2 * pairs) {
            let (first_half, second_half) = head.split_at_mut(pairs);
            for ((x, y), (sine, cosine)) in first_half.iter_mut().zip(second_half).zip(&self.turns)
            {
                (*x, *y) = (*x * cosine - *y * sine, *x * sine + *y * cosine);
            }
        }
    }
}
