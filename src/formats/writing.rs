//! Writing a file that may hold people's words.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

/// It is made if need be.
pub fn parent_of(path: &Path) -> std::io::Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).map(|()| folder)
}

/// The file appears whole or not at all, and only its owner can read it. On Linux it has no name until then, so an
/// interruption leaves nothing behind.
pub fn write_atomically<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let attempt = || -> Result<T> {
        let mut options = AtomicWriteFile::options();
        #[cfg(unix)]
        {
            use std::os::unix::fs::OpenOptionsExt as _;

            use atomic_write_file::unix::OpenOptionsExt as _;
            options.mode(0o600).preserve_mode(false).preserve_owner(false);
        }
        parent_of(path)?;
        let mut file = options.open(path)?;
        let result = write(file.as_file_mut())?;
        file.commit()?;
        Ok(result)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
