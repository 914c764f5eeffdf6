//! Who is on a socket, and the server that they reached.

use std::net::IpAddr;
use std::sync::Arc;

use crate::server::state::Server;

pub struct Caller {
    pub server: Arc<Server>,
    pub address: IpAddr,
}

impl Caller {
    /// Who an agreement to the language model is with. A client may say whom it `named`, in case that has just changed.
    pub fn llm_provider(&self, named: Option<&str>) -> Option<String> {
        let provider = &self.server.live.llm()?.provider;
        named.is_none_or(|named| named == provider).then(|| provider.clone())
    }
}
