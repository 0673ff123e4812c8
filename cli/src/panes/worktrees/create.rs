//! Making a branch and its worktree, ready for an agent.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::git::{Git, REPOSITORY_VARIABLES};
use super::mark::{Mark, Starting};
use super::repository::{Repository, full_name, short_name};
use super::survey::Survey;
use super::{Wanted, Worktree, files, include, layout, remove};
use crate::folders::real_path;

/// Keeps a name, with a number added, within what a file system allows.
const LONGEST_NAME: usize = 60;

/// Makes the branch and the worktree, copies in what `.worktreeinclude` names, and runs the set-up command.
/// A failure leaves neither behind. `prune` passes over the worktree for as long as the result is held.
pub fn create(wanted: &Wanted) -> Result<Worktree> {
    let from = real_path(wanted.from);
    let repository = Repository::holding(&from)?;
    let mut worktree = {
        let _one_at_a_time = repository.lock()?;
        Plan::new(&repository, &from, wanted)?.carry_out(&repository)?
    };
    match prepare(&mut worktree, &from, wanted.settings.setup.as_deref()) {
        Ok(()) => Ok(worktree),
        Err(error) => {
            let _one_at_a_time = repository.lock()?;
            Err(undo(&repository, &worktree.path, worktree.made_branch(), error))
        }
    }
}

struct Plan {
    path: PathBuf,
    mark: Mark,
    /// The remote's branch that a new branch of the same name follows.
    tracks: Option<String>,
}

impl Plan {
    fn new(repository: &Repository, from: &Path, wanted: &Wanted) -> Result<Plan> {
        let branches = Branches::of(repository)?;
        let holder = layout::holder(&repository.main, wanted.settings.folder.as_deref());
        let registered: Vec<PathBuf> =
            repository.admin_folders().filter_map(|admin| layout::registered_path(&admin)).collect();
        let is_free = |name: &String| {
            let path = holder.join(name);
            let is_taken = path.symlink_metadata().is_ok() || registered.contains(&path);
            !is_taken && (wanted.branch.is_some() || !branches.clash_with(name))
        };
        let stem = slug(wanted.name);
        let mut names = [stem.clone()].into_iter().chain((2u64..).map(|number| format!("{stem}-{number}")));
        let name = names.find(is_free).expect("the names never run out");
        let branch = wanted.branch.unwrap_or(&name).to_owned();
        check_name(repository, &branch)?;

        let existing = repository.commit_of(&full_name(&branch))?;
        if existing.is_some() {
            ensure!(
                wanted.base.is_none(),
                "the branch \"{branch}\" exists, so it cannot start from a base: leave out --base, or name a new branch"
            );
            if let Some(place) = repository.checkout_with(&branch)? {
                bail!(
                    "the branch \"{branch}\" is checked out in {place}: start the agent there, or name another branch"
                );
            }
        }
        let made_branch = existing.is_none();
        let tracks = if made_branch && wanted.base.is_none() { branches.remote_for(&branch)? } else { None };
        let start = match (existing, tracks.as_deref().or(wanted.base)) {
            (Some(commit), _) => commit,
            (None, Some(base)) => resolve(from, &[], &format!("{base}^{{commit}}"))?.with_context(|| {
                format!("the base \"{base}\" is no branch, tag or commit: see `git branch --all`")
            })?,
            (None, None) => resolve(from, &[], "HEAD")?
                .context("the current branch has no commit to start from: commit first, or give --base")?,
        };
        let base = resolve(from, &["--symbolic-full-name"], wanted.base.unwrap_or("HEAD"))?
            .filter(|reference| branches.0.contains(reference));
        let mark = Mark { branch, made_branch, base, start, prepared: Default::default() };
        Ok(Plan { path: holder.join(name), mark, tracks })
    }

    fn carry_out(self, repository: &Repository) -> Result<Worktree> {
        let Plan { path, mark, tracks } = self;
        let branch = mark.branch.clone();
        let made_branch = mark.made_branch.then_some(branch.as_str());
        if mark.made_branch {
            let (tracking, start) =
                tracks.as_ref().map_or(("--no-track", &mark.start), |remote| ("--track", remote));
            let made = repository.git().args(["branch", tracking, "--", &branch, start]).run();
            made.with_context(|| format!("cannot make the branch \"{branch}\""))?;
        }
        let add = || {
            make_holder(path.parent().expect("a worktree is in a folder"))?;
            repository.git().args(["worktree", "add", "--quiet", "--"]).arg(&path).arg(&branch).run()?;
            let admin = layout::git_dir(&path).context("git left no .git file in it")?;
            let starting = Some(Starting::begin(&admin)?);
            mark.write(&admin)?;
            let (path, branch, repository) = (real_path(&path), branch.clone(), repository.clone());
            anyhow::Ok(Worktree { path, branch, repository, admin, mark, _starting: starting })
        };
        let added = add().with_context(|| format!("cannot make the worktree {}", path.display()));
        added.map_err(|error| undo(repository, &path, made_branch, error))
    }
}

/// The full names of the local and the remotes' branches.
struct Branches(Vec<String>);

impl Branches {
    fn of(repository: &Repository) -> Result<Branches> {
        let list = ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"];
        Ok(Branches(repository.git().args(list).text()?.lines().map(str::to_owned).collect()))
    }

    /// `fix` cannot be made beside `fix/typo`, nor beside `Fix` on a file system that ignores case.
    fn clash_with(&self, name: &str) -> bool {
        let branches = self.0.iter().map(|reference| on_remote(reference).unwrap_or(short_name(reference)));
        let mut first_parts = branches.chain(["HEAD"]).filter_map(|branch| branch.split('/').next());
        first_parts.any(|part| part.eq_ignore_ascii_case(name))
    }

    fn remote_for(&self, branch: &str) -> Result<Option<String>> {
        let found: Vec<&String> =
            self.0.iter().filter(|reference| on_remote(reference) == Some(branch)).collect();
        match found[..] {
            [first, _, ..] => {
                bail!("several remotes have \"{branch}\": choose one, as in --base {}", short_name(first))
            }
            _ => Ok(found.first().map(|reference| reference.to_string())),
        }
    }
}

/// A remote's branch by the name that it has there.
fn on_remote(reference: &str) -> Option<&str> {
    Some(reference.strip_prefix("refs/remotes/")?.split_once('/')?.1)
}

/// `name` as both a branch and a folder can have it.
fn slug(name: &str) -> String {
    let name: String = name.chars().take(LONGEST_NAME).collect();
    let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "agent".to_owned() } else { words.join("-") }
}

fn check_name(repository: &Repository, branch: &str) -> Result<()> {
    // These pass as a ref's name, but mean something else wherever a branch is expected.
    let is_special = branch.starts_with('-') || ["HEAD", "@"].contains(&branch);
    ensure!(
        !is_special && repository.git().args(["check-ref-format", &full_name(branch)]).answer()?.is_some(),
        "git does not allow \"{branch}\" as a branch's name: choose one such as fix/login"
    );
    Ok(())
}

fn resolve(from: &Path, options: &[&str], revision: &str) -> Result<Option<String>> {
    let git = Git::at(from).args(["rev-parse", "--verify", "--quiet"]);
    git.args(options).args(["--end-of-options", revision]).answer()
}

fn make_holder(holder: &Path) -> io::Result<()> {
    if holder.exists() {
        return Ok(());
    }
    fs::create_dir_all(holder)?;
    // Else `git add --all` in the checkout around it would take the worktrees for submodules.
    match layout::checkout_of(holder) {
        Some(_) => fs::write(holder.join(".gitignore"), "*\n"),
        None => Ok(()),
    }
}

fn prepare(worktree: &mut Worktree, from: &Path, setup: Option<&str>) -> Result<()> {
    let mut sources: Vec<&Path> = layout::checkout_of(from).into_iter().collect();
    sources.push(&worktree.repository.main);
    sources.dedup();
    let mut copied = Vec::new();
    for source in sources {
        copied.extend(include::copy(source, &worktree.path)?);
    }
    copied.retain(|file| !files::is_in_cache(&worktree.path, file));
    // Recorded twice, so that `prune` can clear up after a set-up that was interrupted.
    record(worktree, &copied)?;
    if let Some(setup) = setup {
        run_setup(worktree, setup)?;
        record(worktree, &copied)?;
    }
    Ok(())
}

/// Notes what is there before the agent is, since none of that is its work.
fn record(worktree: &mut Worktree, copied: &[PathBuf]) -> Result<()> {
    let survey = Survey::of(&worktree.path)?;
    for file in survey.files.iter().map(|(_, file)| file).chain(copied) {
        if let Some(fingerprint) = files::fingerprint(&worktree.path.join(file)) {
            worktree.mark.prepared.insert(file.to_string_lossy().into_owned(), fingerprint);
        }
    }
    worktree.mark.write(&worktree.admin)
}

fn run_setup(worktree: &Worktree, setup: &str) -> Result<()> {
    let mut command = Command::new("sh");
    command.args(["-c", setup]).current_dir(&worktree.path).stdin(Stdio::null()).stdout(io::stderr());
    command.env("PADDOCK_WORKTREE", &worktree.path).env("PADDOCK_BRANCH", &worktree.branch);
    command.env("PADDOCK_MAIN_CHECKOUT", &worktree.repository.main);
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    #[cfg(test)]
    super::tests::isolate(&mut command);
    let status = command.status().context("cannot run sh for the worktree's set-up command")?;
    ensure!(
        status.success(),
        "the worktree's set-up command failed ({status}): fix `setup` under [worktrees] in the config"
    );
    Ok(())
}

/// No agent has been in the worktree yet, so there is no work to look for.
fn undo(repository: &Repository, path: &Path, branch: Option<&str>, cause: anyhow::Error) -> anyhow::Error {
    match remove::delete(repository, path, branch) {
        Ok(()) => cause,
        Err(error) => anyhow!("{cause:#}; then {error:#}"),
    }
}
