//! The items of a labelling study.

use sha2::{Digest, Sha256};

use super::Example;
use crate::text::Span;

/// What a worker is asked about. It is stored in their log, so it holds no words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Practice { example: usize },
    Known { key: String },
    Sentence { place: Place },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The [`key_of`] its name, since an imported chat may be named after the person in it.
    pub chat: String,
    pub message: u64,
    pub span: Span,
}

pub fn key_of(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..12])
}

impl Item {
    /// It stays the same when the study file's list is added to or reordered.
    pub fn known(example: &Example) -> Self {
        Self::Known { key: key_of(&example.text.0.join("\n")) }
    }

    pub fn place(&self) -> Option<&Place> {
        if let Self::Sentence { place } = self { Some(place) } else { None }
    }
}
