//! The project that a directory belongs to.

use std::collections::HashMap;
use std::path::Path;

use crate::panes::worktrees::main_repository;

/// Remembers its answers, since many sessions share a directory.
#[derive(Default)]
pub struct Projects(HashMap<String, String>);

impl Projects {
    /// The main checkout of the repository that holds `dir`, or else `dir` itself.
    pub fn of(&mut self, dir: &str) -> String {
        let find = || {
            let path = Path::new(dir);
            // A home that is under git holds many projects.
            let home = dirs::home_dir();
            let checkout = || {
                path.ancestors()
                    .take_while(|folder| Some(*folder) != home.as_deref())
                    .find(|folder| folder.join(".git").is_dir())
            };
            let found = path
                .is_absolute()
                .then(|| main_repository(path).or_else(|| checkout().map(Path::to_owned)))
                .flatten();
            found.map_or(dir.to_owned(), |project| project.to_string_lossy().into_owned())
        };
        self.0.entry(dir.to_owned()).or_insert_with(find).clone()
    }
}
