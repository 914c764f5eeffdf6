//! Starting a server, and stopping it.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::SignedDuration;
use strum::IntoEnumIterator;
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::timeout;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::data::Data;
use super::settings::{LogFormat, Settings};
use crate::formats::model_file;
use crate::live::{Engine, Live, ReplyCheck, RunningStudy};
use crate::research::chats::{Screener, index};
use crate::research::studies::crowd::LabellingStudy;
use crate::research::team;
use crate::server::{Limits, Networks, Origins, Server};
use crate::store::{IMPORTS_SCREENED, Store};
use crate::study::Outcome;

const DEFAULT_LISTEN: &str = "127.0.0.1:8080";
/// Every open widget reconnects at once after a restart.
const BACKLOG: u32 = 4096;
/// Replies still owed after this are given by another server, or at the next start.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);
const TIME_TO_CLOSE: Duration = Duration::from_secs(2);

pub fn run(settings: Settings) -> Result<()> {
    let settings = settings.with_config()?;
    let lines =
        tracing_subscriber::fmt::layer().with_ansi(false).log_internal_errors(false).with_writer(std::io::stderr);
    let lines = if settings.log_format == Some(LogFormat::Json) {
        lines.json().flatten_event(true).boxed()
    } else {
        lines.boxed()
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO))
        .init();
    // A panic's message can quote the text being sliced, and message text stays out of logs.
    std::panic::set_hook(Box::new(|panic| tracing::error!(at = ?panic.location(), "a fault")));
    // Each socket is an open file, and the usual limit is 1,024.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    // Sockets and queries take little computing, and one thread spares them the waking of a second.
    let threads = rayon::current_num_threads().div_ceil(4);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let served = runtime.block_on(serve(settings));
    // A console's job may have minutes to go.
    runtime.shutdown_background();
    served
}

async fn serve(settings: Settings) -> Result<()> {
    // Whatever can fail quickly comes before the encoder's download.
    let listen = settings.listen.as_deref().unwrap_or(DEFAULT_LISTEN);
    let listener = bind(listen)
        .await
        .with_context(|| format!("cannot listen on {listen} (choose another address with --listen)"))?;
    let (studies, helplines) = (settings.read_studies()?, settings.read_helplines()?);
    let llm = settings.llm()?;
    if let Some(llm) = &llm {
        llm.check().await?;
    }
    let custom = settings.models.map(|folder| model_file::read_folder(&folder)).transpose()?.unwrap_or_default();
    let location = Data { data: settings.data, database: settings.database }.location()?;
    let _only_server = location.claim()?;
    let store = Store::open(&location).await?;
    let has_llm = llm.is_some();
    let engine = tokio::task::spawn_blocking(move || {
        let mut engine = Engine::new(settings.encoder.as_deref(), custom, helplines, !settings.no_illustrations)?;
        engine.reply_check = has_llm.then(|| ReplyCheck::new(settings.encoder.as_deref())).transpose()?;
        anyhow::Ok(engine)
    });
    let live = Live::start(store.clone(), engine.await??, llm).await?;
    tokio::spawn(index::keep_fresh(store.clone()));
    screen_earlier_imports(Arc::clone(&live));
    let retention = settings.retention_days.map(|days| SignedDuration::from_hours(24 * i64::from(days.get())));
    tokio::spawn(Arc::clone(&live).keep_for(retention));

    let (address, mut by_link) = (listener.local_addr()?, BTreeMap::new());
    let (mut links, mut labelling) = (String::new(), BTreeMap::new());
    for study in studies.into_values() {
        let both = [RunningStudy::open(&live, study.trial()).await?, RunningStudy::open(&live, study).await?];
        links += &study_links(&both[1], &both[0], address);
        let crowds = LabellingStudy::open(&live, [&both[1], &both[0]]).await?;
        links.extend(crowds.first().map(|crowd| format!("  {}\n", crowd.describe_chats())));
        labelling.extend(crowds.into_iter().map(|crowd| (crowd.id().to_owned(), crowd)));
        by_link.extend(both.map(|running| (running.name(), running)));
    }
    let server = Arc::new(Server {
        live,
        studies: by_link,
        labelling,
        origins: Origins {
            allowed: settings.allow_origin,
            embedders: settings.embed_on,
            listens_on_loopback: address.ip().is_loopback(),
        },
        networks: Networks { trusted_proxies: settings.trusted_proxy, scrapers: settings.metrics_from },
        limits: Limits::new(!settings.no_rate_limit),
        closing: Default::default(),
        long_job: Arc::default(),
    });
    let asked_to_stop = asked_to_stop()?;
    // Nobody may be reading, as under some service managers.
    _ = std::io::stdout().write_all((greeting(&store, address).await? + &links).as_bytes());
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %address, store = %location, "serving");
    tokio::select! {
        () = server.run(listener) => {}
        () = asked_to_stop => {}
    }
    tracing::info!(replies_owed = server.live.replies_owed(), "stopping");
    _ = timeout(TIME_TO_FINISH, server.finish()).await;
    _ = timeout(TIME_TO_CLOSE, async {
        server.live.leave_peers().await;
        store.close().await;
    })
    .await;
    Ok(())
}

/// Once for each store, since an import is now screened before it is stored.
fn screen_earlier_imports(live: Arc<Live>) {
    let runtime = tokio::runtime::Handle::current();
    let screen = async move {
        let store = live.store();
        if store.revision(IMPORTS_SCREENED).await? == 0 {
            Screener::Sharing(live.reader()).catch_up_on_imports(store).await?;
            store.set_revision(IMPORTS_SCREENED, 1).await;
        }
        anyhow::Ok(())
    };
    tokio::task::spawn_blocking(move || {
        if let Err(error) = runtime.block_on(screen) {
            tracing::error!(%error, "imported chats could not be read for minors, and will be at the next export");
        }
    });
}

async fn bind(listen: &str) -> Result<TcpListener> {
    let address = tokio::net::lookup_host(listen).await?.next().context("that name has no address")?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket.listen(BACKLOG)?)
}

/// The owner is given a new link at each start, until they have used one.
async fn greeting(store: &Store, address: SocketAddr) -> Result<String> {
    let ready = format!("Stagecoach is ready at http://{address}/\n");
    if team::has_owner(store).await? {
        return Ok(ready);
    }
    // The coach must start even if the disk is too full for a link.
    let link = team::invite_owner(store)
        .await
        .map(|token| format!("Owner's link: http://{address}{}\n", team::link_path(&token)));
    Ok(ready + &link.unwrap_or_default())
}

fn study_links(running: &RunningStudy, trial: &RunningStudy, address: SocketAddr) -> String {
    let (study, [link, trial]) =
        (&running.study, [running, trial].map(|running| format!("http://{address}/study/{}", running.name())));
    let (id, parameter) = (&*study.id, study.platform.parameter.as_deref().unwrap_or("participant"));
    let partner = if study.is_solo() { String::new() } else { format!(" and {trial}?{parameter}=b") };
    let trying = format!("  To try it, open {trial}?{parameter}=a{partner}\n");
    if let Some(blank) = study.unfilled_blank() {
        return format!("Study {id} is closed to workers until you fill in {blank} in its consent text.\n{trying}");
    }
    let codes = Outcome::iter().map(|outcome| format!("{} {}", <&str>::from(outcome), running.code(outcome, None)));
    let visits = study.visits.names().into_iter().map(|visit| {
        format!("  Visit {visit}: {link}?visit={visit}, completed {}\n", running.code(Outcome::Completed, Some(visit)))
    });
    format!(
        "Study {id}: {link}\n{trying}  Codes: {}\n{}",
        codes.collect::<Vec<_>>().join(", "),
        String::from_iter(visits)
    )
}

#[cfg(unix)]
fn asked_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn asked_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
