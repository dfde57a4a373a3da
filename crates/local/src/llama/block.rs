//! One transformer block: attention, then a feed-forward network.

use pulp::Arch;
use rayon::prelude::*;

use super::attention::Seen;
use super::matrix::{Inputs, Matrix};
use super::norm::Norm;
use super::tensor_file::TensorFile;
use super::{Passage, Place};
use crate::TensorError;
use crate::config::Config;

pub(super) struct Block {
    layer: usize,
    attention_norm: Norm,
    query: Matrix,
    key: Matrix,
    value: Matrix,
    output: Matrix,
    mlp_norm: Norm,
    gate: Matrix,
    up: Matrix,
    down: Matrix,
}

impl Block {
    pub(super) fn load(
        file: &TensorFile<'_>,
        config: &Config,
        layer: usize,
    ) -> Result<Self, TensorError> {
        let name = |part: &str| format!("model.layers.{layer}.{part}");
        let matrix = |part: &str, rows: usize, columns: usize| {
            let tensor = file.tensor(&name(part), &[rows, columns])?;
            Ok::<_, TensorError>(Matrix::quantize(&tensor))
        };
        let width = config.hidden_size;
        let inner_width = file.rows_of(&name("mlp.gate_proj"))?;
        Ok(Self {
            layer,
            attention_norm: Norm::load(file, &name("input_layernorm"), config)?,
            query: matrix("self_attn.q_proj", width, width)?,
            key: matrix("self_attn.k_proj", config.key_size(), width)?,
            value: matrix("self_attn.v_proj", config.key_size(), width)?,
            output: matrix("self_attn.o_proj", width, width)?,
            mlp_norm: Norm::load(file, &name("post_attention_layernorm"), config)?,
            gate: matrix("mlp.gate_proj", inner_width, width)?,
            up: matrix("mlp.up_proj", inner_width, width)?,
            down: matrix("mlp.down_proj", width, inner_width)?,
        })
    }

    /// Updates the state of the token at each place, and remembers its key and value.
    pub(super) fn forward(
        &self,
        config: &Config,
        states: &mut [Vec<f32>],
        places: &[Place],
        passages: &mut [Passage<'_>],
    ) {
        let normed = Inputs::of(&*states, |state| self.attention_norm.apply(state));
        self.remember(&normed, places, passages);
        add_to(states, &self.attend(config, &normed, places, passages));

        let normed = Inputs::of(&*states, |state| self.mlp_norm.apply(state));
        add_to(states, &self.feed_forward(&normed));
    }

    fn remember(&self, normed: &Inputs, places: &[Place], passages: &mut [Passage<'_>]) {
        let (keys, values) = rayon::join(|| self.key.times(normed), || self.value.times(normed));
        for ((place, mut key), value) in places.iter().zip(keys).zip(values) {
            place.rotation.apply(&mut key);
            let memory = &mut passages[place.passage].memory;
            memory.write(self.layer, place.position, &key, &value);
        }
    }

    fn attend(
        &self,
        config: &Config,
        normed: &Inputs,
        places: &[Place],
        passages: &[Passage<'_>],
    ) -> Vec<Vec<f32>> {
        let tokens = self.query.times(normed).into_par_iter().zip(places);
        let mixed = Inputs::of(tokens, |(mut queries, place)| {
            place.rotation.apply(&mut queries);
            let seen = Seen::at(place.position, self.layer, passages[place.passage].memory);
            Arch::new().dispatch(
                #[inline(always)]
                || seen.attend(&queries, config),
            )
        });
        self.output.times(&mixed)
    }

    fn feed_forward(&self, normed: &Inputs) -> Vec<Vec<f32>> {
        let (gates, ups) = rayon::join(|| self.gate.times(normed), || self.up.times(normed));
        let gated = Inputs::of((gates, ups), |(gates, ups)| {
            let pairs = gates.into_iter().zip(ups);
            pairs.map(|(gate, up)| silu(gate) * up).collect()
        });
        self.down.times(&gated)
    }
}

fn silu(number: f32) -> f32 {
    number / (1.0 + (-number).exp())
}

fn add_to(states: &mut [Vec<f32>], changes: &[Vec<f32>]) {
    for (state, change) in states.iter_mut().zip(changes) {
        for (number, added) in state.iter_mut().zip(change) {
            *number += added;
        }
    }
}
