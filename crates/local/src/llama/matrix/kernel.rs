//! The innermost loop, where nearly all of the model's time goes.

use super::quantize::{RUN, Run};

/// How many rows of a matrix are multiplied side by side.
pub(super) const BAND: usize = 16;

/// One run of each row in a band, laid out in the order in which it is multiplied.
#[derive(Clone, Default)]
#[repr(align(64))]
pub(super) struct Tile {
    /// For each two columns, the two levels of each row.
    pub(super) levels: [[[i8; 2]; BAND]; RUN / 2],
    pub(super) scales: [f32; BAND],
}

/// A way to multiply levels. They are whole numbers, so every way gives the same sums.
pub(super) trait Kernel: Copy {
    /// For each input, its dot product with each row of the tile.
    fn sums<const N: usize>(self, tile: &Tile, inputs: [&Run; N]) -> [[i32; BAND]; N];
}

/// Sets each output to the product of the band with that input.
pub(super) fn multiply(band: &[Tile], inputs: &[Vec<Run>], outputs: &mut [[f32; BAND]]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = pulp::x86::V3::try_new() {
        return avx2.vectorize(
            #[inline(always)]
            || multiply_with(avx2, band, inputs, outputs),
        );
    }
    multiply_with(Portable, band, inputs, outputs);
}

#[inline(always)]
pub(super) fn multiply_with(
    kernel: impl Kernel,
    band: &[Tile],
    inputs: &[Vec<Run>],
    outputs: &mut [[f32; BAND]],
) {
    // The sums of four inputs fit in the processor's registers.
    for (inputs, outputs) in inputs.chunks(4).zip(outputs.chunks_mut(4)) {
        match inputs.len() {
            1 => outputs.copy_from_slice(&products::<1>(kernel, band, inputs)),
            2 => outputs.copy_from_slice(&products::<2>(kernel, band, inputs)),
            3 => outputs.copy_from_slice(&products::<3>(kernel, band, inputs)),
            _ => outputs.copy_from_slice(&products::<4>(kernel, band, inputs)),
        }
    }
}

#[inline(always)]
fn products<const N: usize>(
    kernel: impl Kernel,
    band: &[Tile],
    inputs: &[Vec<Run>],
) -> [[f32; BAND]; N] {
    let mut products = [[0.0; BAND]; N];
    for (index, tile) in band.iter().enumerate() {
        let runs: [&Run; N] = std::array::from_fn(|input| &inputs[input][index]);
        let sums = kernel.sums(tile, runs);
        for input in 0..N {
            for row in 0..BAND {
                let scale = tile.scales[row] * runs[input].scale;
                products[input][row] += sums[input][row] as f32 * scale;
            }
        }
    }
    products
}

/// For any processor.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Kernel for Portable {
    #[inline(always)]
    fn sums<const N: usize>(self, tile: &Tile, inputs: [&Run; N]) -> [[i32; BAND]; N] {
        let mut sums = [[0; BAND]; N];
        for (sums, input) in sums.iter_mut().zip(inputs) {
            let (input_pairs, _) = input.levels.as_chunks::<2>();
            for (rows, &[x, y]) in tile.levels.iter().zip(input_pairs) {
                for (sum, &[a, b]) in sums.iter_mut().zip(rows) {
                    // Two products of levels fit in 16 bits.
                    *sum += i32::from(i16::from(a) * x + i16::from(b) * y);
                }
            }
        }
        sums
    }
}

#[cfg(target_arch = "x86_64")]
impl Kernel for pulp::x86::V3 {
    #[inline(always)]
    fn sums<const N: usize>(self, tile: &Tile, inputs: [&Run; N]) -> [[i32; BAND]; N] {
        use std::arch::x86_64::__m128i;

        use pulp::cast;

        // A register holds the sums of half a band.
        let mut sums = [[self.avx._mm256_setzero_si256(); 2]; N];
        for (pair, rows) in tile.levels.iter().enumerate() {
            let [upper, lower]: [__m128i; 2] = cast(*rows);
            let halves = [
                self.avx2._mm256_cvtepi8_epi16(upper),
                self.avx2._mm256_cvtepi8_epi16(lower),
            ];
            for (sums, input) in sums.iter_mut().zip(&inputs) {
                let (input_pairs, _) = input.levels.as_chunks::<2>();
                let for_each_row = self.avx._mm256_set1_epi32(cast(input_pairs[pair]));
                for (sum, &half) in sums.iter_mut().zip(&halves) {
                    let products = self.avx2._mm256_madd_epi16(half, for_each_row);
                    *sum = self.avx2._mm256_add_epi32(*sum, products);
                }
            }
        }
        sums.map(cast)
    }
}
