//! Masking names and contact details in a whole chat, before it leaves the store.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Map, Value};

use super::screening::{Screener, free_texts, is_free_text, is_pseudonym, names_in};
use crate::chat::{Chat, Message};
use crate::text::{Masked, Names};

pub fn mask_message(message: &mut Message, names: &Names) {
    let masked = Masked::with_names(&message.text, names);
    message.annotations.iter_mut().for_each(|found| *found = found.moved_to(masked.masked(found.span())));
    message.text = masked.text;
    mask_fields(&mut message.details, names);
}

/// A survey's answer and a report's reason may name someone whom no message does.
pub fn mask_details(
    chat: &mut Chat,
    mut names: Names,
    screener: &Screener<'_>,
    names_by_text: &mut HashMap<String, Names>,
) -> Result<()> {
    for text in free_texts(&chat.details) {
        if !names_by_text.contains_key(text) {
            names_by_text.insert(text.to_owned(), names_in(screener.reader()?, [text].into_iter()));
        }
        names.extend(names_by_text[text].iter().cloned());
    }
    mask_fields(&mut chat.details, &names);
    Ok(())
}

fn mask_fields(fields: &mut Map<String, Value>, names: &Names) {
    fn mask(value: &mut Value, names: &Names) {
        match value {
            Value::String(text) if is_free_text(text) => *text = Masked::with_names(text, names).text,
            Value::String(text) => *text = Masked::new(text).text,
            Value::Array(items) => items.iter_mut().for_each(|item| mask(item, names)),
            Value::Object(fields) => mask_fields(fields, names),
            _ => {}
        }
    }
    fields.iter_mut().filter(|(name, value)| !is_pseudonym(name, value)).for_each(|(_, value)| mask(value, names));
}
