//! Rounds numbers to 8 bits, as llama.cpp's Q8_0 does.

use half::f16;
use pulp::Arch;

/// How many numbers share one scale.
pub(super) const RUN: usize = 32;

/// Each number is its level times the scale.
pub(super) struct Run {
    pub(super) scale: f32,
    /// From -127 to 127, in the width that the processor multiplies.
    pub(super) levels: [i16; RUN],
}

/// The last run is filled up with zeros.
pub(super) fn quantize(mut numbers: Vec<f32>) -> Vec<Run> {
    numbers.resize(numbers.len().next_multiple_of(RUN), 0.0);
    let (whole_runs, _) = numbers.as_chunks();
    let mut runs = Vec::with_capacity(whole_runs.len());
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for numbers in whole_runs {
                runs.push(Run::of(numbers));
            }
        },
    );
    runs
}

impl Run {
    #[inline(always)]
    fn of(numbers: &[f32; RUN]) -> Self {
        // Sizes are ordered as their bits are, and whole numbers can be compared many at a time.
        let sizes = numbers.iter().map(|number| number.abs().to_bits());
        let largest = f32::from_bits(sizes.fold(0, u32::max));
        let scale = largest / f32::from(i8::MAX);
        let levels_per_unit = if scale == 0.0 { 0.0 } else { scale.recip() };
        let mut levels = [0; RUN];
        for (level, number) in levels.iter_mut().zip(numbers) {
            *level = (number * levels_per_unit).round() as i16;
        }
        Self {
            scale: f16::from_f32(scale).to_f32(),
            levels,
        }
    }
}
