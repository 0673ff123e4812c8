use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn build_output_goes_with_the_worktree_and_its_branch() {
    let project = Project::new();
    let worktree = project.worktree();
    for file in ["target/debug/app", "node_modules/a/index.js", "src/a.pyc", "scratch/CACHEDIR.TAG"] {
        write(&worktree.path, file, "made by a tool");
    }
    worktree.remove().unwrap();
    project.assert_only_main_is_left();
}

#[test]
fn a_refusal_lists_all_that_would_be_lost() {
    let project = Project::new();
    git(&project.main, "config status.showUntrackedFiles no");
    let worktree = project.worktree();
    commit(&worktree.path, "committed", "");
    write(&worktree.path, "staged", "");
    git(&worktree.path, "add staged");
    for file in ["src/lib.txt", "new/notes", "scratch/plan.md", ".env"] {
        write(&worktree.path, file, "work");
    }
    let losses = [
        "uncommitted changes (src/lib.txt, staged)",
        "untracked files (new/notes)",
        "ignored files (.env, scratch/plan.md)",
        "1 commit on no branch but fix",
    ];
    assert_kept(&worktree, &losses);
    assert_fails(worktree.discard(), &losses);
}

#[test]
fn a_copied_file_is_work_only_while_its_edit_is_nowhere_else() {
    let project = Project::new();
    commit(&project.main, ".worktreeinclude", ".env\ntarget/settings\nnode_modules/");
    let files = [".env", "target/settings", "node_modules/a.js"];
    files.iter().for_each(|file| write(&project.main, file, "old"));
    let worktree = project.worktree();
    write(&project.main, ".env", "rotated");
    worktree.check_removable().unwrap();
    files.iter().for_each(|file| write(&worktree.path, file, "new"));
    assert_kept(&worktree, &["ignored files (.env, target/settings)"]);
    files[..2].iter().for_each(|file| write(&project.main, file, "new"));
    worktree.remove().unwrap();
}

#[test]
fn what_the_setup_left_is_work_only_once_edited() {
    let mut project = Project::new();
    project.settings.setup = Some("echo a > .env; echo a > lockfile; echo a >> src/lib.txt".into());
    let worktree = project.worktree();
    worktree.check_removable().unwrap();
    [".env", "lockfile", "src/lib.txt"].iter().for_each(|file| write(&worktree.path, file, "b"));
    assert_kept(&worktree, &["(.env)", "(lockfile)", "(src/lib.txt)"]);
    fs::remove_file(worktree.path.join(".env")).unwrap();
    commit(&worktree.path, "lockfile", "c");
    git(&worktree.path, "branch saved");
    worktree.remove().unwrap();
}

#[test]
fn an_edit_hidden_from_git_status_is_still_work() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let project = Project::new();
        let worktree = project.worktree();
        git(&worktree.path, &format!("update-index {flag} src/lib.txt"));
        worktree.check_removable().unwrap();
        write(&worktree.path, "src/lib.txt", "work");
        assert_kept(&worktree, &["src/lib.txt"]);
    }
}

#[test]
fn two_worktrees_cannot_each_rely_on_the_other_for_a_commit() {
    let project = Project::new();
    let first = project.worktree();
    commit(&first.path, "work", "");
    let second = create(&Wanted { from: &first.path, ..project.wanted() }).unwrap();
    first.remove().unwrap();
    assert_kept(&second, &["1 commit on no branch but fix-2"]);
    git(&project.main, "update-ref refs/remotes/origin/pushed fix-2");
    second.remove().unwrap();
}

#[test]
fn a_branch_that_the_agent_made_or_renamed_stays() {
    let project = Project::new();
    for (change, left) in [("switch -c made", "made main"), ("branch -m renamed", "made main renamed")] {
        let path = project.worktree().path;
        git(&path, change);
        commit(&path, "work", change);
        containing(&path).unwrap().unwrap().remove().unwrap();
        assert_eq!(project.branches(), left);
    }
}

#[test]
fn a_detached_head_a_lock_or_an_unfinished_operation_keeps_it() {
    let project = Project::new();
    let worktree = project.worktree();
    commit(&worktree.path, "src/lib.txt", "ours");
    commit(&project.main, "src/lib.txt", "theirs");
    for (begin, words, end) in [
        ("switch --detach", "a detached HEAD", "switch fix"),
        ("worktree lock .", "a lock", "worktree unlock ."),
        ("merge main", "a merge in progress", "merge --abort"),
        ("rebase main", "a rebase in progress", "rebase --abort"),
    ] {
        Git::at(&worktree.path).args(begin.split(' ')).answer().unwrap();
        assert_kept(&worktree, &[words]);
        git(&worktree.path, end);
    }
}

#[test]
fn discarding_works_from_a_detached_base() {
    let project = Project::new();
    git(&project.main, "switch --detach");
    commit(&project.main, "adrift", "");
    project.worktree().discard().unwrap();
    git(&project.main, "switch main");
    project.assert_only_main_is_left();
}

#[test]
fn a_clean_submodule_is_no_obstacle() {
    let project = Project::with_submodule();
    let worktree = project.worktree();
    assert!(worktree.path.join("lib/code.txt").exists());
    worktree.remove().unwrap();
    project.assert_only_main_is_left();
}

#[test]
fn work_in_a_submodule_keeps_it_even_when_git_status_is_clean() {
    let project = Project::with_submodule();
    git(&project.main, "config submodule.lib.ignore all");
    let worktree = project.worktree();
    let submodule = worktree.path.join("lib");
    write(&submodule, "code.txt", "two");
    assert_kept(&worktree, &["uncommitted changes (lib/code.txt)"]);
    git(&submodule, "switch -c side");
    commit(&submodule, "code.txt", "two");
    git(&worktree.path, "submodule update");
    assert_kept(&worktree, &["1 unpushed commit in lib"]);
    git(&worktree.path, "submodule deinit lib");
    write(&submodule, "stray", "");
    assert_kept(&worktree, &["1 unpushed commit in lib", "lib/stray"]);
}

#[test]
fn a_clone_or_worktree_in_an_ignored_folder_is_looked_into() {
    let project = Project::new();
    let worktree = project.worktree();
    git(&worktree.path, "clone . scratch/clone");
    worktree.check_removable().unwrap();
    commit(&worktree.path.join("scratch/clone"), "work", "");
    git(&worktree.path, "worktree add scratch/inner");
    assert_kept(&worktree, &["1 unpushed commit in scratch/clone", "worktrees inside it (scratch/inner)"]);
}

#[test]
fn looking_never_writes_the_index() {
    let project = Project::new();
    let worktree = project.worktree();
    let touch = |path: PathBuf, at| fs::File::open(path).unwrap().set_modified(at).unwrap();
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    touch(worktree.path.join("src/lib.txt"), long_ago);
    touch(worktree.admin.join("index"), long_ago);
    worktree.check_removable().unwrap();
    worktree.merged_into().unwrap();
    assert_eq!(worktree.admin.join("index").metadata().unwrap().modified().unwrap(), long_ago);
}
