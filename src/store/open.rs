//! Opening the SQLite file with the settings that durability and erasure depend on.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sqlx::SqlitePool;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

use super::Store;

const FILE: &str = "chats.sqlite";
const FORMAT_VERSION: i64 = 1;
const READERS: u32 = 4;

impl Store {
    /// Opens the store in `folder`, making it if need be.
    pub async fn open(folder: &Path) -> Result<Self> {
        let open = async {
            create_privately(folder)?;
            let store = Self::connect(folder).await?;
            let mut transaction = store.begin().await?;
            if sqlx::query_scalar::<_, i64>("PRAGMA user_version").fetch_one(&mut *transaction).await? == 0 {
                sqlx::raw_sql(include_str!("schema.sql")).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            store.check_version().await?;
            anyhow::Ok(store)
        };
        open.await.with_context(|| format!("cannot open the data folder {}", folder.display()))
    }

    /// For commands that only read, where a mistyped folder must not pass for an empty store.
    pub async fn open_existing(folder: &Path) -> Result<Self> {
        ensure!(
            folder.join(FILE).exists(),
            "{} holds no chats; name the server's data folder with --data",
            folder.display()
        );
        let open = async {
            let store = Self::connect(folder).await?;
            store.check_version().await?;
            anyhow::Ok(store)
        };
        open.await.with_context(|| format!("cannot open the data folder {}", folder.display()))
    }

    async fn connect(folder: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(folder.join(FILE))
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // On macOS a plain fsync stops at the drive's cache.
            .pragma("fullfsync", "ON")
            .pragma("secure_delete", "ON")
            .pragma("temp_store", "MEMORY")
            .busy_timeout(Duration::from_secs(5));
        let pool = |size| -> SqlitePool {
            SqlitePoolOptions::new().max_connections(size).test_before_acquire(false).connect_lazy_with(options.clone())
        };
        Ok(Self { writer: pool(1), readers: pool(READERS) })
    }

    async fn check_version(&self) -> Result<()> {
        let version: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&self.readers).await?;
        ensure!(
            version == FORMAT_VERSION,
            "it has format {version}, and this version reads {FORMAT_VERSION}; upgrade Stagecoach"
        );
        Ok(())
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// SQLite gives its journal files the permissions of the database.
fn create_privately(folder: &Path) -> std::io::Result<()> {
    let (mut directory, mut file) = (std::fs::DirBuilder::new(), std::fs::OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        directory.mode(0o700);
        file.mode(0o600);
    }
    directory.recursive(true).create(folder)?;
    // Closing any handle to an open database would drop this process's locks on it.
    match file.write(true).create_new(true).open(folder.join(FILE)) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
