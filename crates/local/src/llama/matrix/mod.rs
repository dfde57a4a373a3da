//! A matrix of 8-bit weights, and its products with the states of several tokens.

mod kernel;
mod quantize;

use rayon::prelude::*;

use self::kernel::{BAND, Tile};
use self::quantize::{RUN, Run, quantize};
use super::tensor_file::Tensor;

pub(super) struct Matrix {
    rows: usize,
    tiles_in_band: usize,
    /// One band after another. The last is filled up with rows of zeros.
    tiles: Vec<Tile>,
}

/// A row of numbers for each token, rounded as the weights are.
pub(super) struct Inputs {
    tokens: Vec<Vec<Run>>,
}

impl Inputs {
    /// The rows are worked out side by side.
    pub(super) fn of<T>(
        tokens: impl IntoParallelIterator<Item = T>,
        row_of: impl Fn(T) -> Vec<f32> + Send + Sync,
    ) -> Self {
        let rows = tokens.into_par_iter().map(row_of);
        Self {
            tokens: rows.map(quantize).collect(),
        }
    }
}

impl Matrix {
    pub(super) fn quantize(weights: &Tensor<'_>) -> Self {
        let rows = weights.rows();
        let tiles_in_band = weights.columns.div_ceil(RUN);
        let mut tiles = vec![Tile::default(); rows.div_ceil(BAND) * tiles_in_band];
        let bands = tiles.par_chunks_mut(tiles_in_band);
        bands.enumerate().for_each(|(index, band)| {
            let rows_of_band = (index * BAND..rows).take(BAND);
            for (slot, row) in rows_of_band.enumerate() {
                place_row(band, slot, &quantize(weights.row(row)));
            }
        });
        Self {
            rows,
            tiles_in_band,
            tiles,
        }
    }

    /// For each token, a number for each row of the matrix.
    pub(super) fn times(&self, inputs: &Inputs) -> Vec<Vec<f32>> {
        let tokens = inputs.tokens.len();
        if tokens == 0 {
            return Vec::new();
        }
        let mut by_band = vec![[0.0; BAND]; self.rows.div_ceil(BAND) * tokens];
        let bands = self.tiles.par_chunks(self.tiles_in_band);
        bands
            .zip(by_band.par_chunks_mut(tokens))
            .for_each(|(band, outputs)| kernel::multiply(band, &inputs.tokens, outputs));

        let row_of = |token: usize| {
            let parts: Vec<_> = by_band.chunks(tokens).map(|band| band[token]).collect();
            let mut row = parts.into_flattened();
            row.truncate(self.rows);
            row
        };
        (0..tokens).map(row_of).collect()
    }
}

fn place_row(band: &mut [Tile], slot: usize, runs: &[Run]) {
    for (tile, run) in band.iter_mut().zip(runs) {
        tile.scales[slot] = run.scale;
        let (pairs, _) = run.levels.as_chunks::<2>();
        for (rows, pair) in tile.levels.iter_mut().zip(pairs) {
            rows[slot] = pair.map(|level| level as i8);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn random_rows(random: &mut ChaCha8Rng, rows: usize, columns: usize) -> Vec<Vec<f32>> {
        let mut row = || {
            (0..columns)
                .map(|_| random.random_range(-1.0..1.0))
                .collect()
        };
        (0..rows).map(|_| row()).collect()
    }

    #[test]
    fn a_product_is_near_the_exact_one_and_the_same_in_any_company() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for tokens in 1..12 {
            let rows = random.random_range(1..50);
            let columns = random.random_range(1..100);
            let weights = random_rows(&mut random, rows, columns);
            let states = random_rows(&mut random, tokens, columns);
            let matrix = Matrix::quantize(&Tensor::of_rows(&weights));

            let together = matrix.times(&Inputs::of(&states, Vec::clone));
            for (state, product) in states.iter().zip(&together) {
                let alone = matrix.times(&Inputs::of([state], Vec::clone));
                assert_eq!(&alone[0], product);
                assert_eq!(product.len(), rows);
                for (row, number) in weights.iter().zip(product) {
                    let exact: f32 = row.iter().zip(state).map(|(a, b)| a * b).sum();
                    assert!((number - exact).abs() < 0.08, "{number} for {exact}");
                }
            }
        }
    }

    #[test]
    fn the_portable_kernel_gives_the_same_bits() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut weights = random_rows(&mut random, BAND, 96);
        let mut states = random_rows(&mut random, 7, 96);
        // These make the largest sum that there can be.
        weights[0].fill(-1.0);
        states[0].fill(-1.0);
        let matrix = Matrix::quantize(&Tensor::of_rows(&weights));
        let inputs = Inputs::of(states, |state| state);

        let mut portable = [[0.0; BAND]; 7];
        kernel::multiply_with(
            kernel::Portable,
            &matrix.tiles,
            &inputs.tokens,
            &mut portable,
        );
        assert_eq!(matrix.times(&inputs), portable);
    }
}
