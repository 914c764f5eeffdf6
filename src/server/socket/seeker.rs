//! A seeker's socket, in their chat with the coach.

use jiff::tz::{Offset, TimeZone};

use super::caller::Caller;
use super::cursor::Cursor;
use super::frames::{ClientFrame, Code, Hello, Refusal, Say, ServerFrame};
use crate::chat::Role;
use crate::ledger::Mark;
use crate::live::{Live, link_of};
use crate::log::Event;
use crate::store::StoreError;

pub struct SeekerSession {
    pub cursor: Cursor,
    zone: Option<TimeZone>,
    /// The link that it joined by, which may be revoked while it is open.
    link: Option<Mark>,
}

impl SeekerSession {
    pub async fn join(hello: Hello, caller: &Caller) -> Result<(Self, ServerFrame), Refusal> {
        let live = &caller.server.live;
        let whereabouts = hello.locale_by_time_zone();
        let zone = hello.time_zone.as_deref().and_then(|name| TimeZone::get(name).ok());
        let (room, token, after) = match hello.token {
            Some(token) => (live.resume(&token).await?, token, hello.after.unwrap_or(0)),
            None => {
                let provider = caller.llm_provider(hello.llm_provider.as_deref()).filter(|_| hello.llm == Some(true));
                let (room, token) = live.open(hello.research == Some(true), hello.locale, provider).await?;
                (room, token, 0)
            }
        };
        let has_link = live.open_link(&room).await?.is_some();
        let state = room.state(live.store()).await?;
        let (chat, joined_at) = (room.chat.clone(), state.next_seq);
        let (link, last) = (link_of(&token), state.last_message_seq);
        let by_link = link.is_some();
        let (llm, llm_provider) = (live.llm().is_some_and(|llm| llm.is_agreed(&state)), caller.llm_provider(None));
        let welcome =
            ServerFrame::Welcome { token, chat, research: state.research, last, has_link, by_link, llm, llm_provider };
        let moved = whereabouts.filter(|locale| state.locale.as_ref() != Some(locale));
        drop(state);
        // The chat must open even if the disk is too full for these.
        if let Some(locale) = moved.filter(|_| caller.server.limits.allow_write(&room.chat, caller.address, "").is_ok())
        {
            _ = live.note_move(&room, locale).await;
        }
        _ = live.welcome_back(&room).await;
        Ok((Self { cursor: Cursor::new(room, None, after, joined_at), zone, link }, welcome))
    }

    pub async fn is_locked_out(&self, live: &Live) -> Result<bool, StoreError> {
        let Some(link) = &self.link else { return Ok(false) };
        live.is_revoked(link).await
    }

    pub async fn apply(&mut self, frame: ClientFrame, caller: &Caller) -> Result<Option<ServerFrame>, Refusal> {
        let (live, room) = (&caller.server.live, &self.cursor.room);
        let allow = |text: &str| caller.server.limits.allow_write(&room.chat, caller.address, text);
        if self.is_locked_out(live).await? {
            return Err(StoreError::NoSuchChat.into());
        }
        match frame {
            ClientFrame::Say(Say { id, text, misfit, .. }) => {
                allow(&text)?;
                if let Some(reply) = misfit {
                    live.mark_misfit(room, reply).await?;
                }
                let said = Event::Said { id: id.clone(), text, role: Role::Seeker, pasted: false };
                return Ok(Some(ServerFrame::Ack { id, seq: live.say(room, said, true).await? }));
            }
            ClientFrame::Progress { utc_offset_minutes } => {
                let offset = Offset::from_seconds(i32::from(utc_offset_minutes) * 60)
                    .map_err(|_| Refusal::new(Code::BadFrame, "utc_offset_minutes is more than a day."))?;
                let zone = self.zone.clone().unwrap_or(TimeZone::fixed(offset));
                return Ok(Some(ServerFrame::Progress(Box::new(live.progress(room, &zone).await?))));
            }
            ClientFrame::Link { open } => {
                allow("")?;
                let token = live.relink(room, open, self.link.as_ref()).await?;
                // A socket that replaces its own link goes on under the new one.
                if let Some(renewed) = token.as_deref().and_then(link_of).filter(|_| self.link.is_some()) {
                    self.link = Some(renewed);
                }
                return Ok(Some(ServerFrame::Linked { token }));
            }
            ClientFrame::Share { research } => {
                allow("")?;
                live.share(room, research).await?;
            }
            ClientFrame::Llm { agree, llm_provider } => {
                allow("")?;
                let provider = caller.llm_provider(llm_provider.as_deref()).filter(|_| agree);
                if agree && provider.is_none() {
                    return Err(Refusal::unknown_provider());
                }
                live.agree_to_llm(room, provider).await?;
            }
            ClientFrame::Rate { story, helpful } => {
                allow("")?;
                live.rate(room, story, helpful).await?;
            }
            ClientFrame::Erase {} => live.erase(room, "the seeker").await?,
            _ => return Err(Refusal::new(Code::UnknownFrame, "That frame is only for a study.")),
        }
        Ok(None)
    }
}
