//! BERT's forward pass, on rten's kernels.
//!
//! The classifiers read middle layers word by word, which ready-made runtimes do not expose.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use half::f16;
use half::slice::HalfFloatSliceExt;
use ndarray::{Array1, Array2, ArrayViewMut1, Axis, s};
use rayon::prelude::*;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};

use super::attention::{Rows, attend};
use super::linear::Linear;
use super::tokens::Window;
use super::weights::Weights;

const NORM_EPSILON: f32 = 1e-12;
const TOKENS_IN_BATCH: usize = 400;

pub struct Bert {
    token_embeddings: Arc<Array2<f16>>,
    /// With the first segment's embedding already added.
    position_embeddings: Array2<f32>,
    /// What puts a token in the second segment, which holds the context.
    context_shift: Array1<f32>,
    embedding_norm: Norm,
    blocks: Vec<Block>,
}

impl Bert {
    /// The `sample` shows each layer what to expect, so that it rounds well.
    pub fn load(weights: &Weights<'_>, token_embeddings: Arc<Array2<f16>>, sample: &[Window]) -> Result<Self> {
        let segments = weights.matrix("embeddings.token_type_embeddings")?;
        let mut bert = Self {
            token_embeddings,
            position_embeddings: weights.matrix("embeddings.position_embeddings")? + segments.row(0),
            context_shift: &segments.row(1) - &segments.row(0),
            embedding_norm: weights.norm("embeddings.LayerNorm")?,
            blocks: Vec::new(),
        };
        let (mut states, rows) = (bert.embed(sample), rows_of(sample, Window::whole));
        for name in weights.blocks() {
            bert.blocks.push(weights.block(&name, &mut states, &rows)?);
        }
        Ok(bert)
    }

    /// For each text, a row a word, of its states after each block in `taps` (counted from 1). It runs on the current
    /// rayon pool.
    pub fn word_states(&self, windows: &[Window], texts: usize, taps: &[usize]) -> Vec<Vec<f16>> {
        let mut room = TOKENS_IN_BATCH;
        let batches = windows.chunk_by(|window, next| {
            room -= window.tokens.len();
            let fits = next.tokens.len() <= room;
            room = if fits { room } else { TOKENS_IN_BATCH };
            fits
        });
        let read: Vec<Vec<f16>> =
            batches.collect::<Vec<_>>().par_iter().flat_map_iter(|batch| self.run(batch, taps)).collect();
        let mut states = vec![Vec::new(); texts];
        windows.iter().zip(read).for_each(|(window, rows)| states[window.text].extend(rows));
        states
    }

    /// Windows share the matrix products but never attend to each other, and nothing is padded,
    /// so a window's states do not depend on its company.
    fn run(&self, batch: &[Window], taps: &[usize]) -> Vec<Vec<f16>> {
        let (mut states, whole) = (self.embed(batch), rows_of(batch, Window::whole));
        // Nothing reads the last block's states of the context and the margins.
        let of_words = rows_of(batch, Window::of_words);
        let mut tapped = Vec::with_capacity(taps.len());
        for (block, number) in self.blocks.iter().zip(1..) {
            let is_last = number == self.blocks.len();
            states = block.apply(&states, if is_last { &of_words } else { &whole });
            if taps.contains(&number) {
                tapped.push(if is_last { states.clone() } else { wanted(&states, &of_words) });
            }
        }
        let (mut first, width) = (0, states.ncols());
        let by_word = |window: &Window| {
            let mut halves = vec![f16::ZERO; window.words.len() * width * taps.len()];
            let mut places = halves.chunks_mut(width);
            for word in &window.words {
                for (states, place) in tapped.iter().zip(&mut places) {
                    let mean = states.slice(s![first..first + word.len(), ..]).sum_axis(Axis(0)) / word.len() as f32;
                    place.convert_from_f32_slice(mean.as_slice().expect("a fresh row is contiguous"));
                }
                first += word.len();
            }
            halves
        };
        batch.iter().map(by_word).collect()
    }

    fn embed(&self, windows: &[Window]) -> Array2<f32> {
        let tokens = windows.iter().flat_map(|window| window.whole().map(move |position| (window, position)));
        let mut states = Array2::zeros((tokens.clone().count(), self.token_embeddings.ncols()));
        for (mut state, (window, position)) in states.rows_mut().into_iter().zip(tokens) {
            let token = self.token_embeddings.row(window.tokens[position] as usize);
            token.to_slice().expect("matrices are row-major").convert_to_f32_slice(contiguous(state.view_mut()));
            state += &self.position_embeddings.row(position);
            if window.context.contains(&position) {
                state += &self.context_shift;
            }
        }
        self.embedding_norm.apply(states)
    }
}

/// Where each window lies in a batch.
fn rows_of(batch: &[Window], wanted: fn(&Window) -> Range<usize>) -> Vec<Rows> {
    let mut next = 0;
    let rows = batch.iter().map(|window| {
        let (first, wanted) = (next, wanted(window));
        next += window.tokens.len();
        Rows { all: first..next, wanted: first + wanted.start..first + wanted.end }
    });
    rows.collect()
}

fn wanted(states: &Array2<f32>, windows: &[Rows]) -> Array2<f32> {
    let parts: Vec<_> = windows.iter().map(|rows| states.slice(s![rows.wanted.clone(), ..])).collect();
    ndarray::concatenate(Axis(0), &parts).expect("the rows are alike")
}

struct Block {
    /// To queries, keys and values.
    project: Linear,
    attention_out: Linear,
    attention_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

impl Block {
    /// The new states of the wanted rows.
    fn apply(&self, input: &Array2<f32>, windows: &[Rows]) -> Array2<f32> {
        let mixed = attend(&self.project.apply(input), windows);
        let attended = self.attention_norm.apply(self.attention_out.apply(&mixed) + wanted(input, windows));
        self.output_norm.apply(self.contract.apply(&gelu(self.expand.apply(&attended))) + attended)
    }
}

fn gelu(mut values: Array2<f32>) -> Array2<f32> {
    Gelu {}.map_mut(values.as_slice_mut().expect("a fresh matrix is contiguous"));
    values
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
}

impl Norm {
    fn apply(&self, mut states: Array2<f32>) -> Array2<f32> {
        for row in states.rows_mut() {
            let row = contiguous(row);
            let mean = Sum::new(row).dispatch() / row.len() as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + NORM_EPSILON).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
        states
    }
}

fn contiguous(row: ArrayViewMut1<'_, f32>) -> &mut [f32] {
    row.into_slice().expect("matrices are row-major")
}

impl Weights<'_> {
    fn norm(&self, name: &str) -> Result<Norm> {
        Ok(Norm {
            scale: self.vector(&format!("{name}.weight"))?.to_vec(),
            bias: self.vector(&format!("{name}.bias"))?.to_vec(),
        })
    }

    /// The named layers side by side.
    fn linear(&self, block: &str, names: &[&str], sample: &Array2<f32>) -> Result<Linear> {
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            weights.append(&mut self.matrix(&format!("{block}.{name}"))?.into_raw_vec_and_offset().0);
            bias.extend(self.vector(&format!("{block}.{name}.bias"))?);
        }
        Ok(Linear::new(Array2::from_shape_vec((bias.len(), sample.ncols()), weights)?, bias.into(), sample))
    }

    /// Takes the sample `states` through the block as it is built.
    fn block(&self, name: &str, states: &mut Array2<f32>, windows: &[Rows]) -> Result<Block> {
        let project =
            self.linear(name, &["attention.self.query", "attention.self.key", "attention.self.value"], states)?;
        let mixed = attend(&project.apply(states), windows);
        let attention_out = self.linear(name, &["attention.output.dense"], &mixed)?;
        let attention_norm = self.norm(&format!("{name}.attention.output.LayerNorm"))?;
        let attended = attention_norm.apply(attention_out.apply(&mixed) + &*states);
        let expand = self.linear(name, &["intermediate.dense"], &attended)?;
        let expanded = gelu(expand.apply(&attended));
        let contract = self.linear(name, &["output.dense"], &expanded)?;
        let output_norm = self.norm(&format!("{name}.output.LayerNorm"))?;
        *states = output_norm.apply(contract.apply(&expanded) + attended);
        Ok(Block { project, attention_out, attention_norm, expand, contract, output_norm })
    }
}
