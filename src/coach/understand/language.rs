//! Telling when a message is not in English.

use std::collections::HashSet;

use crate::text::{Plain, words};

/// Every word of the coach's own stories, tips and answers.
pub struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let spellings: HashSet<&str> = texts.flat_map(words).map(|word| word.text).collect();
        Self(spellings.into_iter().map(|word| Plain::new(word).to_string()).collect())
    }

    /// Another language, or a cat on the keyboard: hardly a word that the coach knows.
    pub fn cannot_read(&self, text: &Plain) -> bool {
        let all: Vec<&str> = words(text)
            .into_iter()
            .map(|word| word.text)
            .filter(|word| word.starts_with(char::is_alphabetic))
            .collect();
        // Words of a letter or two, such as "a" and "no", belong to many languages.
        let distinctive = || all.iter().filter(|word| word.len() > 2);
        let (count, known) = (distinctive().count(), distinctive().filter(|&&word| self.0.contains(word)).count());
        let has_no_english_letters = !all.is_empty() && !text.contains(|letter: char| letter.is_ascii_alphabetic());
        has_no_english_letters
            || (count >= 3 && known * 5 < count && !all.iter().any(|word| ["i", "im", "my", "and"].contains(word)))
    }
}
