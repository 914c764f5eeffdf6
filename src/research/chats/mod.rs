//! Stored chats as researchers may see them: finding them, reading them, and withholding what must not be seen.

pub mod browse;
pub mod filter;
pub mod index;
pub(super) mod masking;
pub(super) mod origin;
pub mod record;
pub(super) mod screening;
pub mod set_aside;
pub mod summary;
pub mod transcript;

pub use screening::Screener;
