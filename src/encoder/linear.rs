//! A dense layer in 8-bit integers, which reads a quarter of the memory that floats would.
//!
//! A few of BERT's features are far larger than the rest, and would leave those few steps. So each is first centred and
//! scaled, and then all are mixed by a rotation. The weights get the inverse, so only the rounding changes the product.

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;

use super::rounding::{Evener, MIXED, Rescale, round_inputs, round_weights};

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub struct Linear {
    evener: Evener,
    weights: PackedBMatrix<i8>,
    /// For each output, what one step of its weights is worth.
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    /// `weights` has a row for each output, and `sample` has typical inputs.
    pub fn new(weights: Array2<f32>, bias: Array1<f32>, sample: &Array2<f32>) -> Self {
        let (outputs, inputs) = weights.dim();
        let centres = sample.mean_axis(Axis(0)).expect("the sample has rows");
        let bias = bias + weights.dot(&centres);
        let (spreads, mut powers) = (sample.std_axis(Axis(0), 0.0), Array1::zeros(inputs));
        weights.rows().into_iter().for_each(|row| powers.zip_mut_with(&row, |sum, weight| *sum += weight * weight));
        // An input that is still in the sample may yet move.
        let spreads = &spreads + spreads.sum() / inputs as f32 / 100.0;
        let gains: Array1<f32> = (powers.sqrt() / spreads).sqrt();
        let inverse = Evener::new(vec![0.0; inputs], gains.recip().to_vec());

        // Some processors add pairs of products in 16 bits, which full-range weights would overflow.
        let most = if GEMM.with(GemmExecutor::may_saturate) { 63.0 } else { 127.0 };
        let mut steps = vec![0; weights.len()];
        let rows = values(&weights).par_chunks(inputs).zip(steps.par_chunks_mut(inputs));
        let scales = rows.map_init(
            || inverse.scratch(),
            |scratch, (row, steps)| round_weights(inverse.even(row, scratch), most, steps) / MIXED as f32,
        );
        let scales = scales.collect();
        let steps = NdTensorView::from_data([outputs, inputs], bytemuck::cast_slice::<u8, i8>(&steps));
        let weights = GEMM.with(|gemm| gemm.prepack_b(steps.transposed()));
        Self { evener: Evener::new(centres.to_vec(), gains.to_vec()), weights, scales, bias: bias.to_vec() }
    }

    /// Each row is rounded on a scale of its own, so its result never depends on the other rows.
    pub fn apply(&self, input: &Array2<f32>) -> Array2<f32> {
        let ((rows, inputs), outputs) = (input.dim(), self.bias.len());
        let (mut steps, mut scratch) = (vec![0; input.len()], self.evener.scratch());
        let (row_scales, zeros): (Vec<f32>, Vec<u8>) = (values(input).chunks(inputs).zip(steps.chunks_mut(inputs)))
            .map(|(row, steps)| round_inputs(self.evener.even(row, &mut scratch), steps))
            .unzip();
        let mut output = vec![0.0; rows * outputs];
        let product = GEMM.with(|gemm| {
            let steps = NdTensorView::from_data([rows, inputs], &steps[..]);
            let steps = gemm.prepack_a_quantized(steps, QuantParams { zero_point: &zeros })?;
            let (steps, weights) = (GemmInputA::Packed(&steps), GemmInputB::Packed(&self.weights));
            gemm.gemm(bytemuck::cast_slice_mut(&mut output), steps, weights, GemmOptions::default())
        });
        product.expect("the layers' shapes agree");
        for (row, row_scale) in output.chunks_mut(outputs).zip(row_scales) {
            Rescale { row, row_scale, scales: &self.scales, bias: &self.bias }.dispatch();
        }
        Array2::from_shape_vec((rows, outputs), output).expect("one value for each row and output")
    }
}

pub fn values(matrix: &Array2<f32>) -> &[f32] {
    matrix.as_slice().expect("matrices are row-major")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_close_to_the_product_in_floats_even_with_a_huge_feature() {
        let wave = |shape, pace: f32| {
            Array2::from_shape_fn(shape, |(row, at): (usize, usize)| (pace * (row * 7 + at * at) as f32).sin() + 0.3)
        };
        let (weights, mut input, mut sample) = (wave((48, 384), 0.7), wave((19, 384), 1.3), wave((30, 384), 0.9));
        for rows in [&mut input, &mut sample] {
            rows.column_mut(5).mapv_inplace(|value| 10.0 * value + 500.0);
        }
        let layer = Linear::new(weights.clone(), Array1::from_elem(48, 2.0), &sample);
        let errors = layer.apply(&input) - input.dot(&weights.t()) - 2.0;
        assert!(errors.iter().all(|error| error.abs() < 2.0), "{errors}");
    }
}
