//! A text's meaning in a byte a value, as the library keeps thousands of them.

use rten_simd::ops::{BitOps, Extend, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};

/// Rounding to these moves a cosine by about 0.002.
const STEPS_IN_ONE: f32 = 128.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meaning(pub(super) Box<[i8]>);

impl Meaning {
    pub fn rounded(unit_vector: &[f32]) -> Self {
        Self(unit_vector.iter().map(|value| (value * STEPS_IN_ONE).round() as i8).collect())
    }

    /// Zero if either has no vector.
    pub fn cosine(&self, unit_vector: &[f32]) -> f32 {
        if self.0.len() == unit_vector.len() { Dot(&self.0, unit_vector).dispatch() / STEPS_IN_ONE } else { 0.0 }
    }
}

/// The encoder's width is a multiple of every processor's.
struct Dot<'a>(&'a [i8], &'a [f32]);

impl SimdOp for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let (bytes, shorts, floats) = (isa.i8(), isa.i16(), isa.f32());
        let mut sums = [floats.zero(); 2];
        for (steps, values) in self.0.chunks_exact(bytes.len()).zip(self.1.chunks_exact(bytes.len())) {
            let steps = bytes.load(steps);
            let (halves, values) = ([bytes.extend_low(steps), bytes.extend_high(steps)], floats.load_many::<4>(values));
            for at in 0..2 {
                let (low, high) = (shorts.extend_low(halves[at]), shorts.extend_high(halves[at]));
                sums[at] = floats.mul_add(isa.i32().to_float(low), values[2 * at], sums[at]);
                sums[at] = floats.mul_add(isa.i32().to_float(high), values[2 * at + 1], sums[at]);
            }
        }
        floats.sum(floats.add(sums[0], sums[1]))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;

    #[test]
    fn a_cosine_is_that_of_the_floats_but_for_rounding() {
        let [a, b] = [0.0, 0.6].map(|shift| {
            let wave = Array1::from_shape_fn(384, |at| ((at * at) as f32 + shift).sin());
            &wave / wave.dot(&wave).sqrt()
        });
        assert!((Meaning::rounded(&a.to_vec()).cosine(&b.to_vec()) - a.dot(&b)).abs() < 0.007);
    }
}
