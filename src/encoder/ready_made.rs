//! The meanings of the coach's own stories, tips and questions, worked out beforehand so that a first start is quick.
//!
//! The file holds their mean, and then each text's key and its difference from that mean, which compresses better.

use std::collections::HashMap;

use ndarray::{Array1, aview1};
use sha2::{Digest, Sha256};

use super::{BLOCK_WIDTH, Cache, Encoder, ID, Meaning};
use crate::nlu::Encoding;

pub const FILE: &str = "library.meanings";
const KEY_BYTES: usize = 8;

pub struct ReadyMade {
    mean: &'static [u8],
    differences: HashMap<&'static [u8], &'static [u8]>,
}

fn key(text: &str) -> [u8; KEY_BYTES] {
    Sha256::digest(format!("{ID} {text}")).as_chunks().0[0]
}

impl ReadyMade {
    pub fn built_in() -> Self {
        let (mean, entries) = include_bytes!("../../models/library.meanings").split_at(BLOCK_WIDTH);
        let entries = entries.chunks(KEY_BYTES + BLOCK_WIDTH);
        Self { mean, differences: entries.map(|entry| entry.split_at(KEY_BYTES)).collect() }
    }

    /// The contents of [`FILE`] for these texts.
    pub fn make(encoder: &Encoder, texts: &[&str]) -> Vec<u8> {
        let vectors: Vec<Vec<f32>> = encoder.encode(texts).iter().map(Encoding::meaning).collect();
        let sum = vectors.iter().fold(Array1::zeros(BLOCK_WIDTH), |sum: Array1<f32>, vector| sum + aview1(vector));
        let mean = Meaning::rounded(&(sum / vectors.len() as f32).to_vec()).0;
        let mut file: Vec<u8> = mean.iter().map(|step| step.cast_unsigned()).collect();
        for (text, vector) in texts.iter().zip(vectors) {
            let steps = Meaning::rounded(&vector).0;
            file.extend(key(text));
            file.extend(steps.iter().zip(&mean).map(|(step, &mean)| step.wrapping_sub(mean).cast_unsigned()));
        }
        file
    }

    pub fn get(&self, text: &str) -> Option<Meaning> {
        let steps = self.differences.get(&key(text)[..])?.iter().zip(self.mean);
        Some(Meaning(steps.map(|(difference, &mean)| difference.wrapping_add(mean).cast_signed()).collect()))
    }

    /// A text that has been edited since the file was made is encoded, and cached.
    pub fn meanings(&self, encoder: &Encoder, texts: &[&str]) -> Vec<Meaning> {
        let known: Vec<Option<Meaning>> = texts.iter().map(|text| self.get(text)).collect();
        let edited: Vec<&str> =
            texts.iter().zip(&known).filter_map(|(text, known)| known.is_none().then_some(*text)).collect();
        let cache = if edited.is_empty() { Cache::none() } else { Cache::open("library") };
        let fresh = cache.encode(encoder, &edited, true);
        let mut fresh = fresh.iter().map(|encoding| Meaning::rounded(&encoding.meaning()));
        known.into_iter().filter_map(|known| known.or_else(|| fresh.next())).collect()
    }
}
