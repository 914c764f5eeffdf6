//! Connecting, with the settings that durability and erasure depend on.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sqlx::pool::PoolOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Executor};
use url::Url;

use super::connection::Pool;
use super::{Store, StoreError};

const FILE: &str = "chats.sqlite";
const LOCK: &str = "server.lock";
/// On macOS a plain fsync stops at the drive's cache.
const SQLITE_SETTINGS: &str = "PRAGMA secure_delete = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY";
/// A server that freezes inside a transaction must not hold its locks for good.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '30s'; SET client_min_messages = warning;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
const READERS: u32 = 4;
const POSTGRES_WRITERS: u32 = 6;
const WAIT_FOR_CONNECTION: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub enum Location {
    Folder(PathBuf),
    Postgres(Url),
}

impl Location {
    /// The error never quotes the address, which may hold a password.
    pub fn postgres(address: &str) -> Result<Self> {
        let url = Url::parse(address).ok().filter(|url| ["postgres", "postgresql"].contains(&url.scheme()));
        url.map(Self::Postgres).context("--database must be an address such as postgres://user@host/stagecoach")
    }

    /// Only one server may use a folder, for as long as the file is held.
    pub fn claim(&self) -> Result<Option<File>> {
        let Self::Folder(folder) = self else { return Ok(None) };
        let lock = create_privately(folder, LOCK).and_then(|()| File::open(folder.join(LOCK)));
        let lock = lock.with_context(|| format!("cannot open {self}"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("a server is using {self}; stop it first, or use --database for several servers")
            }
            locked => {
                locked?;
                remove_abandoned_copies(folder)?;
                Ok(Some(lock))
            }
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Folder(folder) => write!(f, "the data folder {}", folder.display()),
            Self::Postgres(url) => write!(f, "the database {}{}", url.host_str().unwrap_or_default(), url.path()),
        }
    }
}

impl Store {
    /// Makes the store if there is none.
    pub async fn open(location: &Location) -> Result<Self> {
        if let Location::Folder(folder) = location {
            create_privately(folder, FILE).with_context(|| format!("cannot open {location}"))?;
        }
        Self::connect(location, true).await
    }

    /// For commands in which a mistyped folder or database must not pass for an empty store.
    pub async fn open_existing(location: &Location) -> Result<Self> {
        if let Location::Folder(folder) = location {
            ensure!(
                folder.join(FILE).exists(),
                "{} holds no chats; name the server's data folder with --data",
                folder.display()
            );
        }
        Self::connect(location, false).await
    }

    async fn connect(location: &Location, may_create: bool) -> Result<Self> {
        let connect = async {
            let store = match location {
                Location::Folder(folder) => Self::connect_to_file(folder.join(FILE)).await?,
                Location::Postgres(url) => Self::connect_to_postgres(url, may_create).await?,
            };
            store.migrate(may_create).await?;
            anyhow::Ok(store)
        };
        connect.await.with_context(|| format!("cannot open {location}"))
    }

    async fn connect_to_file(path: PathBuf) -> Result<Self> {
        let path = path.canonicalize()?;
        let options = SqliteConnectOptions::new().filename(&path);
        // A pool would try again until its time ran out, and then hide the cause.
        options.connect().await?.execute(SQLITE_SETTINGS).await?;
        let pool = |size| Pool::Sqlite(pool(size, SQLITE_SETTINGS).connect_lazy_with(options.clone()));
        // SQLite takes one writer at a time, and queueing here is fairer than its own retries.
        let file = Some(Arc::new(OpenedFile { identity: identity(&path)?, path }));
        Ok(Self { writer: pool(1), readers: pool(READERS), file })
    }

    /// A database in another encoding may still be read, so that its chats can be moved out.
    async fn connect_to_postgres(url: &Url, takes_new_text: bool) -> Result<Self> {
        // PgBouncer refuses this parameter, and no column here holds a float.
        let options = PgConnectOptions::from_url(url)?.extra_float_digits(None);
        let encoding: String =
            sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut options.connect().await?).await?;
        ensure!(
            !takes_new_text || ["UTF8", "SQL_ASCII"].contains(&encoding.as_str()),
            "its encoding is {encoding}, which cannot hold everything that people type; make one with `createdb --encoding UTF8 \
            --template template0`, and move any chats into it with `backup` and `restore`"
        );
        let pool = |size| Pool::Postgres(pool(size, POSTGRES_SETTINGS).connect_lazy_with(options.clone()));
        Ok(Self { writer: pool(POSTGRES_WRITERS), readers: pool(READERS), file: None })
    }

    /// A file that has been removed or replaced still takes writes, and loses them all when it is closed.
    pub fn check_in_place(&self) -> Result<(), StoreError> {
        let has_gone = |file: &OpenedFile| identity(&file.path).ok() != Some(file.identity);
        if self.file.as_deref().is_some_and(has_gone) { Err(StoreError::Removed) } else { Ok(()) }
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

pub(super) struct OpenedFile {
    pub path: PathBuf,
    identity: u64,
}

/// It opens nothing, for the reason that [`create_privately`] gives. Only Unix lets an open file be replaced.
fn identity(path: &Path) -> std::io::Result<u64> {
    #[cfg(unix)]
    return path.metadata().map(|file| std::os::unix::fs::MetadataExt::ino(&file));
    #[cfg(not(unix))]
    return path.metadata().map(|_| 0);
}

fn pool<D: sqlx::Database>(size: u32, settings: &'static str) -> PoolOptions<D>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    let options = PoolOptions::new().max_connections(size).test_before_acquire(false);
    options.acquire_timeout(WAIT_FOR_CONNECTION).after_connect(move |connection: &mut D::Connection, _| {
        Box::pin(async move { connection.execute(settings).await.map(drop) })
    })
}

/// An interrupted restore by an earlier release left its working copy, which no erasure would reach.
fn remove_abandoned_copies(folder: &Path) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(".tmp") && entry.path().join(FILE).exists() {
            std::fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

/// SQLite gives its journal files the permissions of the database.
fn create_privately(folder: &Path, name: &str) -> std::io::Result<()> {
    let (mut directory, mut file) = (std::fs::DirBuilder::new(), std::fs::OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        directory.mode(0o700);
        file.mode(0o600);
    }
    directory.recursive(true).create(folder)?;
    // Closing any handle to an open database would drop this process's locks on it.
    match file.write(true).create_new(true).open(folder.join(name)) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
