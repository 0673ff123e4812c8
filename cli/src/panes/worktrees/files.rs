//! Telling ignored files that a tool can make again from those that may be someone's work.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use paddock_engines::Key;

/// Folders that only tools write in.
const CACHES: &str = "node_modules __pycache__ .venv .tox .nox .mypy_cache .pytest_cache .ruff_cache .hypothesis \
    .cache .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .direnv .zig-cache .stack-work \
    .nyc_output Pods DerivedData";
/// Files by which a tool says that a folder is its own.
const CACHE_SIGNS: &str = "CACHEDIR.TAG pyvenv.cfg";
const BUILD_FOLDERS: &str = "target build _build .build dist dist-newstyle out obj zig-out coverage htmlcov";
const BUILD_FILES: &str = ".DS_Store .coverage .eslintcache Cargo.lock package-lock.json";
const BUILD_EXTENSIONS: &str = "o a so dylib dll exe pdb class pyc pyo egg-info tsbuildinfo log";
/// How a compiled program starts: ELF, then Mach-O.
const PROGRAM_STARTS: [[u8; 4]; 2] = [*b"\x7fELF", *b"\xcf\xfa\xed\xfe"];

/// Whether `path`, which is relative to `root`, is a tool's own folder or is in one.
pub fn is_in_cache(root: &Path, path: &Path) -> bool {
    path.ancestors().filter(|folder| folder.file_name().is_some()).any(|folder| {
        is_among(CACHES, folder.file_name())
            || CACHE_SIGNS.split(' ').any(|sign| root.join(folder).join(sign).exists())
    })
}

pub fn is_build_output(path: &Path) -> bool {
    let is_program = || {
        let mut start = [0; 4];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && PROGRAM_STARTS.contains(&start)
    };
    is_among(if path.is_dir() { BUILD_FOLDERS } else { BUILD_FILES }, path.file_name())
        || is_among(BUILD_EXTENSIONS, path.extension())
        || path.join("CMakeCache.txt").exists()
        || (path.is_file() && is_program())
}

fn is_among(names: &str, name: Option<&OsStr>) -> bool {
    name.is_some_and(|name| names.split(' ').any(|known| name == known))
}

/// A text that changes when the file's content does. `None` if that cannot be read.
pub fn fingerprint(path: &Path) -> Option<String> {
    let kind = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Some("absent".to_owned()),
        metadata => metadata.ok()?.file_type(),
    };
    if kind.is_symlink() {
        return Some(format!("link {}", Key::of(fs::read_link(path).ok()?.as_os_str().as_bytes())));
    }
    let file = kind.is_file().then(|| File::open(path))?.ok()?;
    let (mut key, mut piece) = (Key::of([]), Vec::new());
    while (&file).take(1 << 20).read_to_end(&mut piece).ok()? > 0 {
        key = key.child(&piece);
        piece.clear();
    }
    Some(key.to_string())
}
