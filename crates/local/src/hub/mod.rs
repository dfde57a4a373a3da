//! Downloads into the Hugging Face cache, in the layout that its own clients use, so that each file is fetched once.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};

use crate::LoadError;
use crate::weights::{CONFIG, TENSORS, sha256_of};

/// Id, commit and the SHA-256 of the tensors. Pinned, so that everyone's first run measures the same model.
const PINNED: [(&str, &str, &str); 2] = [
    (
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
    ),
    (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    ),
];

/// How far one file's download has come.
pub struct Progress<'a> {
    pub file: &'a str,
    pub bytes: u64,
    pub total: u64,
}

pub(crate) struct Repository {
    id: String,
    folder: PathBuf,
    pub(crate) commit: String,
}

impl Repository {
    pub(crate) async fn open(id: &str, revision: Option<&str>) -> Result<Self, LoadError> {
        let is_name = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_id = id
            .split_once('/')
            .is_some_and(|(owner, name)| is_name(owner) && is_name(name));
        if !is_id || revision.is_some_and(|revision| !is_hex(revision, 40)) {
            return Err(LoadError::NotFound(id.to_owned()));
        }
        let folder = cache_folder()?.join(format!("models--{}", id.replace('/', "--")));
        let main = folder.join("refs").join("main");
        let pinned = PINNED
            .iter()
            .find(|(known, ..)| *known == id)
            .map(|(_, commit, _)| *commit);
        let cached = || {
            fs::read_to_string(&main)
                .ok()
                .filter(|commit| is_hex(commit, 40))
        };
        let mut repository = Self {
            id: id.to_owned(),
            folder,
            commit: "main".to_owned(),
        };
        if let Some(commit) = revision.or(pinned).map(str::to_owned).or_else(cached) {
            repository.commit = commit;
        } else {
            let commit = header(&repository.head(CONFIG).await?, "x-repo-commit")
                .filter(|commit| is_hex(commit, 40));
            repository.commit = commit
                .ok_or_else(|| LoadError::Download(format!("the hub names no revision of {id}")))?;
            create_parent(&main)?;
            fs::write(&main, &repository.commit).map_err(|error| LoadError::file(&main, error))?;
        }
        Ok(repository)
    }

    pub(crate) fn snapshot(&self) -> PathBuf {
        self.folder.join("snapshots").join(&self.commit)
    }

    pub(crate) async fn fetch(
        &self,
        file: &str,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<PathBuf, LoadError> {
        let path = self.snapshot().join(file);
        if path.exists() {
            return Ok(path);
        }
        let headers = self.head(file).await?;
        let pinned = PINNED
            .iter()
            .find(|(id, commit, _)| *id == self.id && *commit == self.commit && file == TENSORS);
        let tag = pinned.map(|(.., sha256)| (*sha256).to_owned());
        let tag = tag
            .or_else(|| header(&headers, "x-linked-etag"))
            .or_else(|| header(&headers, "etag"));
        // Large files are named by their SHA-256, small ones by their hash in git.
        let tag = tag.filter(|tag| is_hex(tag, 64) || (is_hex(tag, 40) && file != TENSORS));
        let blob_name = tag.unwrap_or_else(|| format!("{}-{file}", self.commit));
        if file == TENSORS && !is_hex(&blob_name, 64) {
            return Err(LoadError::Download(format!(
                "the hub gives no checksum for {file}"
            )));
        }
        let blob = self.folder.join("blobs").join(&blob_name);
        if !blob.exists() {
            self.download(
                file,
                &blob,
                Some(blob_name.as_str()).filter(|name| is_hex(name, 64)),
                progress,
            )
            .await?;
        }
        create_parent(&path)?;
        match link(&blob, &blob_name, &path) {
            Err(error) if !path.exists() => Err(LoadError::file(&path, error)),
            _ => Ok(path),
        }
    }

    async fn download(
        &self,
        file: &str,
        blob: &Path,
        sha256: Option<&str>,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), LoadError> {
        let partial = blob.with_extension("part");
        let disk = |error| LoadError::file(&partial, error);
        create_parent(&partial)?;
        let mut output = File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(&partial)
            .map_err(disk)?;
        output.lock().map_err(disk)?;
        if blob.exists() {
            return Ok(());
        }
        let mut bytes = output.metadata().map_err(disk)?.len();
        let client = client(Policy::limited(10))?;
        let mut request = client.get(self.url(file));
        if bytes > 0 {
            request = request.header("range", format!("bytes={bytes}-"));
        }
        let response = request.send().await.map_err(network)?;
        if response.status() != StatusCode::RANGE_NOT_SATISFIABLE {
            let mut response = response.error_for_status().map_err(network)?;
            if response.status() != StatusCode::PARTIAL_CONTENT {
                output.set_len(0).map_err(disk)?;
                bytes = 0;
            }
            let total = bytes + response.content_length().unwrap_or(0);
            while let Some(chunk) = response.chunk().await.map_err(network)? {
                output.write_all(&chunk).map_err(disk)?;
                bytes += chunk.len() as u64;
                progress(Progress { file, bytes, total });
            }
        }
        output.sync_all().map_err(disk)?;
        if let Some(wanted) = sha256
            && sha256_of(&partial)? != wanted
        {
            fs::remove_file(&partial).map_err(disk)?;
            return Err(LoadError::Download(format!(
                "{file} does not have the checksum {wanted}, and was discarded"
            )));
        }
        fs::rename(&partial, blob).map_err(disk)
    }

    /// The hub answers for a large file with a redirect that carries its hash, so that one is not followed.
    async fn head(&self, file: &str) -> Result<HeaderMap, LoadError> {
        if variable("HF_HUB_OFFLINE")
            .is_some_and(|value| !["0", "false"].contains(&value.to_lowercase().as_str()))
        {
            return Err(LoadError::Download(format!(
                "HF_HUB_OFFLINE is set, and {file} of {} is not in the cache",
                self.id
            )));
        }
        let response = client(Policy::none())?
            .head(self.url(file))
            .send()
            .await
            .map_err(network)?;
        Ok(response
            .error_for_status()
            .map_err(network)?
            .headers()
            .clone())
    }

    fn url(&self, file: &str) -> String {
        let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
        format!(
            "{}/{}/resolve/{}/{file}",
            hub.trim_end_matches('/'),
            self.id,
            self.commit
        )
    }
}

fn client(redirects: Policy) -> Result<Client, LoadError> {
    let patience = Duration::from_secs(300);
    repeval_provider::http_client()
        .redirect(redirects)
        .read_timeout(patience)
        .build()
        .map_err(network)
}

fn network(error: reqwest::Error) -> LoadError {
    let innermost = std::iter::successors(error.source(), |&error| error.source()).last();
    LoadError::Download(
        innermost.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")),
    )
}

fn cache_folder() -> Result<PathBuf, LoadError> {
    let under = |name: &str, rest: &str| variable(name).map(|folder| Path::new(&folder).join(rest));
    under("HF_HUB_CACHE", "")
        .or_else(|| under("HF_HOME", "hub"))
        .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface/hub")))
        .ok_or_else(|| {
            LoadError::Download(
                "there is no home folder to keep the files in; set HF_HOME".to_owned(),
            )
        })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    Some(
        headers
            .get(name)?
            .to_str()
            .ok()?
            .trim_start_matches("W/")
            .trim_matches('"')
            .to_owned(),
    )
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn create_parent(path: &Path) -> Result<(), LoadError> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .map_err(|error| LoadError::file(path, error))
}

#[cfg(unix)]
fn link(blob: &Path, blob_name: &str, path: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(Path::new("../../blobs").join(blob_name), path)
        .or_else(|_| fs::rename(blob, path))
}

#[cfg(not(unix))]
fn link(blob: &Path, _blob_name: &str, path: &Path) -> std::io::Result<()> {
    fs::rename(blob, path)
}
