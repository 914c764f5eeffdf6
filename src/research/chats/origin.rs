//! Where a chat was first held. An export says so, because a seeker who shared with researchers did not share with the crowd.

use super::record::Record;
use crate::chat::{COACH, Chat, FROM_COACH, FROM_IMPORT, FROM_STUDY, Message, ORIGIN};
use crate::ledger::{is_servers_id, unnumbered};

impl Record {
    /// As [`Self::source`], but for a chat that some server exported before it was imported here.
    pub fn origin(&self) -> &'static str {
        if self.state.is_imported { origin_of_imported(&self.chat) } else { self.source() }
    }

    /// A file's own field of that name, such as a country, stays as it is.
    pub(in crate::research) fn state_origin(&mut self) {
        let is_ours =
            |stated: &serde_json::Value| [FROM_COACH, FROM_STUDY, FROM_IMPORT].iter().any(|ours| stated == ours);
        if self.chat.details.get(ORIGIN).is_none_or(is_ours) {
            self.chat.details.insert(ORIGIN.to_owned(), self.origin().into());
        }
    }
}

/// Earlier releases stated none, and a spreadsheet may have lost it. Then any trace of the coach counts.
fn origin_of_imported(Chat { chat, messages, details }: &Chat) -> &'static str {
    let is_the_bots = |message: &Message| message.role == COACH && message.details.contains_key("moves");
    match details.get(ORIGIN).and_then(|stated| stated.as_str()) {
        Some(FROM_COACH) => FROM_COACH,
        Some(FROM_STUDY) => FROM_STUDY,
        _ if details.contains_key("study") && details.contains_key("workers") => FROM_STUDY,
        _ if is_servers_id(unnumbered(chat)) || messages.iter().any(is_the_bots) => FROM_COACH,
        _ => FROM_IMPORT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_releases_export_is_known_by_its_id_or_by_the_coachs_fields() {
        for line in include_str!("../../../tests/fixtures/format-2-backup/exported.jsonl").lines() {
            let chat: Chat = serde_json::from_str(line).unwrap();
            if !is_servers_id(&chat.chat) {
                assert_eq!(origin_of_imported(&chat), FROM_IMPORT);
                continue;
            }
            let expected = if chat.details.contains_key("study") { FROM_STUDY } else { FROM_COACH };
            assert_eq!(origin_of_imported(&Chat { chat: "renamed".into(), ..chat.clone() }), expected);
            assert_eq!(origin_of_imported(&Chat { messages: Vec::new(), ..chat }), expected);
        }
    }
}
