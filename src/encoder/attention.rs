//! Self-attention within each window.

use std::ops::Range;

use ndarray::Array2;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::Softmax;

use super::linear::values;

const HEADS: usize = 12;

thread_local! {
    static GEMM: GemmExecutor = GemmExecutor::new();
}

/// A window's rows, and those of them whose states are wanted.
#[derive(Clone)]
pub struct Rows {
    pub all: Range<usize>,
    pub wanted: Range<usize>,
}

/// `projected` has each token's queries, keys and values side by side. The result has the wanted rows.
pub fn attend(projected: &Array2<f32>, windows: &[Rows]) -> Array2<f32> {
    let (stride, width) = (projected.ncols(), projected.ncols() / 3);
    let head_width = width / HEADS;
    let part = |rows: &Range<usize>, column: usize| {
        let from_corner = &values(projected)[rows.start * stride + column..];
        NdTensorView::from_slice_with_strides([rows.len(), head_width], from_corner, [stride, 1]).expect("it is inside")
    };
    let mut mixed = Vec::new();
    GEMM.with(|gemm| {
        let multiply = |product: &mut [f32], a: NdTensorView<'_, f32, 2>, b: NdTensorView<'_, f32, 2>, alpha| {
            let options = GemmOptions { alpha, ..GemmOptions::default() };
            gemm.gemm(product, GemmInputA::Unpacked(a), GemmInputB::Unpacked(b), options).expect("the shapes agree");
        };
        for Rows { all, wanted } in windows {
            let (mut scores, mut heads) = (vec![0.0; wanted.len() * all.len()], vec![0.0; wanted.len() * width]);
            for (head, column) in heads.chunks_mut(wanted.len() * head_width).zip((0..).step_by(head_width)) {
                let scale = (head_width as f32).sqrt().recip();
                multiply(&mut scores, part(wanted, column), part(all, width + column).transposed(), scale);
                scores.chunks_mut(all.len()).for_each(|row| _ = Softmax::new_mut(row).dispatch());
                let shares = NdTensorView::from_data([wanted.len(), all.len()], &scores[..]);
                multiply(head, shares, part(all, 2 * width + column), 1.0);
            }
            for row in 0..wanted.len() {
                for head in heads.chunks(wanted.len() * head_width) {
                    mixed.extend_from_slice(&head[row * head_width..][..head_width]);
                }
            }
        }
    });
    Array2::from_shape_vec((mixed.len() / width, width), mixed).expect("whole rows")
}
