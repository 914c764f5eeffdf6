//! The downloaded weights, and the adapters that `models/tune.py` makes for them.

use anyhow::{Context, Result, bail};
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::vec::HalfFloatVecExt;
use ndarray::{Array1, Array2, ArrayD, Dimension};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

pub const BLOCKS: usize = 12;

pub struct Weights<'a> {
    base: SafeTensors<'a>,
    /// Each was tuned on top of those before it.
    adapters: Vec<SafeTensors<'a>>,
}

impl<'a> Weights<'a> {
    pub fn read(base: &'a [u8], adapters: &[&'a [u8]]) -> Result<Self> {
        let adapters = adapters.iter().map(|file| SafeTensors::deserialize(file).context("an adapter is damaged"));
        Ok(Self { base: SafeTensors::deserialize(base)?, adapters: adapters.collect::<Result<_>>()? })
    }

    pub fn blocks(&self) -> impl Iterator<Item = String> {
        (0..BLOCKS).map(|number| format!("encoder.layer.{number}"))
    }

    /// No adapter changes these. They are a third of the weights, so they are kept in half the room.
    pub fn token_embeddings(&self) -> Result<Array2<f16>> {
        let floats: Array2<f32> = self.tensor("embeddings.word_embeddings.weight")?;
        let halves = Vec::from_f32_slice(floats.as_slice().expect("a fresh matrix is contiguous"));
        Ok(Array2::from_shape_vec(floats.dim(), halves)?)
    }

    pub fn vector(&self, name: &str) -> Result<Array1<f32>> {
        self.tensor(name)
    }

    /// With each adapter's low-rank change added.
    pub fn matrix(&self, layer: &str) -> Result<Array2<f32>> {
        let mut matrix = self.tensor(&format!("{layer}.weight"))?;
        for adapter in &self.adapters {
            if let [Ok(down), Ok(up)] = ["A", "B"].map(|part| adapter.tensor(&format!("{layer}.lora_{part}.weight"))) {
                ndarray::linalg::general_mat_mul(1.0, &array(&up)?, &array(&down)?, 1.0, &mut matrix);
            }
        }
        Ok(matrix)
    }

    /// The last adapter's that has one of this name.
    fn tensor<D: Dimension>(&self, name: &str) -> Result<ndarray::Array<f32, D>> {
        let found = self.adapters.iter().rev().chain([&self.base]).find_map(|file| file.tensor(name).ok());
        array(&found.with_context(|| format!("no tensor {name}"))?)
    }
}

fn array<D: Dimension>(tensor: &TensorView<'_>) -> Result<ndarray::Array<f32, D>> {
    let values = match tensor.dtype() {
        Dtype::F32 => bytemuck::pod_collect_to_vec(tensor.data()),
        Dtype::F16 => bytemuck::pod_collect_to_vec::<u8, u16>(tensor.data()).reinterpret_cast::<f16>().to_f32_vec(),
        other => bail!("a tensor holds {other}"),
    };
    Ok(ArrayD::from_shape_vec(tensor.shape(), values)?.into_dimensionality()?)
}
