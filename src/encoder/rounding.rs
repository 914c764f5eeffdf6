//! The steps between floats and the 8-bit integers of a [`super::linear::Linear`] layer.
//!
//! They are written on rten's vectors, so that they use the processor's widest whatever the build's optimisation.

use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps, ToFloat};
use rten_simd::{Isa, Simd, SimdOp};
use rten_vecmath::MinMax;

/// How many features are mixed together. It divides every layer's width.
pub const MIXED: usize = 128;
/// The most floats in any processor's vector.
const WIDEST: usize = 16;

/// Centres and scales each feature of a row, and then mixes them by the Walsh-Hadamard transform.
/// Done to two vectors, that multiplies their product by [`MIXED`].
pub struct Evener {
    centres: Vec<f32>,
    gains: Vec<f32>,
}

/// Room for a row, and for reading a vector's width past either end of it.
pub struct Scratch([Vec<f32>; 2]);

impl Evener {
    pub fn new(centres: Vec<f32>, gains: Vec<f32>) -> Self {
        Self { centres, gains }
    }

    pub fn scratch(&self) -> Scratch {
        Scratch([(); 2].map(|()| vec![0.0; self.gains.len() + 2 * WIDEST]))
    }

    pub fn even<'a>(&self, row: &[f32], scratch: &'a mut Scratch) -> &'a [f32] {
        Even { evener: self, row, scratch }.dispatch()
    }
}

struct Even<'a, 's> {
    evener: &'a Evener,
    row: &'a [f32],
    scratch: &'s mut Scratch,
}

impl<'s> SimdOp for Even<'_, 's> {
    type Output = &'s [f32];

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> &'s [f32] {
        let (ops, Evener { centres, gains }, [from, to]) = (isa.f32(), self.evener, &mut self.scratch.0);
        let (lanes, width, mut from, mut to) = (ops.len(), gains.len(), &mut from[..], &mut to[..]);
        let inputs = self.row.chunks_exact(lanes).zip(centres.chunks_exact(lanes)).zip(gains.chunks_exact(lanes));
        for (((values, centres), gains), out) in inputs.zip(from[WIDEST..].chunks_exact_mut(lanes)) {
            ops.store(ops.mul(ops.sub(ops.load(values), ops.load(centres)), ops.load(gains)), out);
        }
        // Partners within one vector are reached by reading the row again, shifted each way.
        let mut apart = 1;
        while apart < lanes {
            let signs = ops.load(&SIGNS[apart.ilog2() as usize]);
            let is_first = ops.gt(signs, ops.zero());
            let [earlier, own, later] = [WIDEST - apart, WIDEST, WIDEST + apart].map(|at| &from[at..at + width]);
            let shifted = earlier.chunks_exact(lanes).zip(own.chunks_exact(lanes)).zip(later.chunks_exact(lanes));
            for (((earlier, own), later), out) in shifted.zip(to[WIDEST..].chunks_exact_mut(lanes)) {
                let partners = ops.select(ops.load(later), ops.load(earlier), is_first);
                ops.store(ops.mul_add(ops.load(own), signs, partners), out);
            }
            (from, to, apart) = (to, from, 2 * apart);
        }
        let row = &mut from[WIDEST..WIDEST + width];
        while apart < MIXED {
            for pair in row.chunks_exact_mut(2 * apart) {
                let (firsts, seconds) = pair.split_at_mut(apart);
                for (first, second) in firsts.chunks_exact_mut(lanes).zip(seconds.chunks_exact_mut(lanes)) {
                    let (a, b) = (ops.load(first), ops.load(second));
                    ops.store(ops.add(a, b), first);
                    ops.store(ops.sub(a, b), second);
                }
            }
            apart *= 2;
        }
        row
    }
}

/// For partners 1, 2, 4 and 8 apart: 1 at the first of each pair, and -1 at the second.
const SIGNS: [[f32; WIDEST]; 4] = [
    [1., -1., 1., -1., 1., -1., 1., -1., 1., -1., 1., -1., 1., -1., 1., -1.],
    [1., 1., -1., -1., 1., 1., -1., -1., 1., 1., -1., -1., 1., 1., -1., -1.],
    [1., 1., 1., 1., -1., -1., -1., -1., 1., 1., 1., 1., -1., -1., -1., -1.],
    [1., 1., 1., 1., 1., 1., 1., 1., -1., -1., -1., -1., -1., -1., -1., -1.],
];

/// Rounds inputs to steps from 0 to 255. Returns what a step is worth, and the step that stands for zero.
pub fn round_inputs(row: &[f32], steps: &mut [u8]) -> (f32, u8) {
    let (low, high) = MinMax::new(row).dispatch();
    // One step is spare, since the zero is rounded too.
    let scale = (high.max(0.0) - low.min(0.0)).max(1e-20) / 254.0;
    let zero = (-low.min(0.0) / scale).ceil();
    Round { row, per_unit: scale.recip(), zero, flipped: 0, steps }.dispatch();
    (scale, zero as u8)
}

/// Rounds weights to the bytes of signed steps up to `most`. Returns what a step is worth.
pub fn round_weights(row: &[f32], most: f32, steps: &mut [u8]) -> f32 {
    let (low, high) = MinMax::new(row).dispatch();
    let scale = high.max(-low).max(f32::MIN_POSITIVE) / most;
    Round { row, per_unit: scale.recip(), zero: 128.0, flipped: 128, steps }.dispatch();
    scale
}

struct Round<'a> {
    row: &'a [f32],
    per_unit: f32,
    zero: f32,
    /// Bits to flip afterwards.
    flipped: u8,
    steps: &'a mut [u8],
}

impl SimdOp for Round<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (floats, integers, bytes) = (isa.f32(), isa.i32(), isa.u8());
        let (per_unit, zero, lanes) = (floats.splat(self.per_unit), floats.splat(self.zero), floats.len());
        for (values, steps) in self.row.chunks_exact(4 * lanes).zip(self.steps.chunks_exact_mut(4 * lanes)) {
            macro_rules! rounded {
                ($part:literal) => {
                    floats.to_int_round(floats.mul_add(floats.load(&values[$part * lanes..]), per_unit, zero))
                };
            }
            let low = integers.narrow_saturate(rounded!(0), rounded!(1));
            let high = integers.narrow_saturate(rounded!(2), rounded!(3));
            bytes.store(bytes.xor(isa.i16().narrow_saturate(low, high), bytes.splat(self.flipped)), steps);
        }
    }
}

/// Turns a row of integer products, which are held in the floats' place, into the layer's outputs.
pub struct Rescale<'a> {
    pub row: &'a mut [f32],
    pub row_scale: f32,
    pub scales: &'a [f32],
    pub bias: &'a [f32],
}

impl SimdOp for Rescale<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, lanes) = (isa.f32(), isa.f32().len());
        let (row_scale, factors) = (ops.splat(self.row_scale), self.scales.chunks_exact(lanes));
        for ((out, scales), bias) in self.row.chunks_exact_mut(lanes).zip(factors).zip(self.bias.chunks_exact(lanes)) {
            let sums = isa.i32().to_float(ops.load(out).reinterpret_cast());
            ops.store(ops.mul_add(ops.mul(sums, row_scale), ops.load(scales), ops.load(bias)), out);
        }
    }
}
