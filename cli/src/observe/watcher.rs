//! Hearing of changes to folders, including those that do not exist yet.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use paddock_engines::Root;

pub enum Change {
    Paths(Vec<PathBuf>),
    /// Changes were lost, so anything may have changed.
    Unknown,
}

#[derive(PartialEq)]
struct Watch {
    recursive: bool,
    inode: u64,
    /// A folder that is deleted and made again often gets the same inode.
    born: Option<SystemTime>,
}

pub struct Watcher {
    /// `None` if the system has no watches left.
    inner: Option<RecommendedWatcher>,
    watched: BTreeMap<PathBuf, Watch>,
    roots: Vec<Root>,
    /// Some folder could not be watched, so the caller must look for changes itself.
    pub must_poll: bool,
}

impl Watcher {
    pub fn new(report: impl Fn(Change) + Send + 'static) -> Watcher {
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => report(Change::Paths(event.paths)),
            _ => report(Change::Unknown),
        };
        // Reading a database opens it and may set its owner. Neither must lead to another read.
        let kinds = EventKindMask::CREATE
            | EventKindMask::REMOVE
            | EventKindMask::MODIFY_DATA
            | EventKindMask::MODIFY_NAME;
        let inner = RecommendedWatcher::new(handler, Config::default().with_event_kinds(kinds)).ok();
        Watcher { must_poll: inner.is_none(), inner, watched: BTreeMap::new(), roots: Vec::new() }
    }

    /// Whether a change to `path` can have made or removed a root.
    pub fn is_structural(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root.path.starts_with(path))
    }

    /// Whether `path` is in a root.
    pub fn covers(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root.holds(path))
    }

    /// Watches each root, or the nearest folder above it that exists. Returns the roots newly watched.
    pub fn watch(&mut self, roots: Vec<Root>) -> Vec<PathBuf> {
        self.roots = roots;
        let Some(inner) = &mut self.inner else { return Vec::new() };
        let mut added = Vec::new();
        // A folder made just before its parent is watched sends no word, so look until nothing is new.
        loop {
            let mut wanted = nearest_folders(&self.roots);
            for (folder, _) in self.watched.extract_if(.., |folder, how| wanted.get(folder) != Some(how)) {
                let _ = inner.unwatch(&folder);
            }
            wanted.retain(|folder, _| !self.watched.contains_key(folder));
            if wanted.is_empty() {
                return added;
            }
            for (folder, how) in &wanted {
                let mode = if how.recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
                self.must_poll |= inner.watch(folder, mode).is_err() && folder.exists();
            }
            added.extend(
                self.roots.iter().map(|root| root.path.clone()).filter(|root| wanted.contains_key(root)),
            );
            self.watched.extend(wanted);
        }
    }
}

fn nearest_folders(roots: &[Root]) -> BTreeMap<PathBuf, Watch> {
    let mut folders = BTreeMap::new();
    for root in roots {
        if let Some((folder, facts)) =
            root.path.ancestors().find_map(|folder| Some((folder, folder.metadata().ok()?)))
        {
            let watch = Watch { recursive: false, inode: facts.ino(), born: facts.created().ok() };
            folders.entry(folder.to_owned()).or_insert(watch).recursive |=
                root.recursive && folder == root.path;
        }
    }
    folders
}
