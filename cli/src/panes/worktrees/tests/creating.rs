use std::collections::HashSet;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn a_worktree_goes_beside_the_checkout_on_a_branch_named_after_the_agent() {
    let project = Project::new();
    let from = project.main.join("src");
    let worktree = create(&Wanted { from: &from, name: "-Fix: a..b", ..project.wanted() }).unwrap();
    assert_eq!(worktree.path, project.root.join("app.worktrees/Fix-a-b"));
    assert_eq!(git(&worktree.path, "branch --show-current"), "Fix-a-b");
    assert_eq!(worktree.place_of(&from), worktree.path.join("src"));
    write(&project.main, "uncommitted/file", "");
    assert_eq!(worktree.place_of(&project.main.join("uncommitted")), worktree.path);
}

#[test]
fn an_old_branch_or_folder_is_never_reused() {
    let project = Project::new();
    git(&project.main, "branch fix");
    git(&project.main, "branch fix-2/old");
    git(&project.main, "update-ref refs/remotes/origin/fix-3 HEAD");
    write(&project.root, "app.worktrees/fix-4/notes", "");
    assert_eq!(project.worktree().branch, "fix-5");
}

#[test]
fn the_branch_starts_from_the_base_and_does_not_track_it() {
    let project = Project::new();
    git(&project.main, "remote add origin ../elsewhere");
    git(&project.main, "update-ref refs/remotes/origin/main HEAD");
    commit(&project.main, "later", "");
    let worktree = create(&Wanted { base: Some("origin/main"), ..project.wanted() }).unwrap();
    assert!(!worktree.path.join("later").exists());
    assert_eq!(git(&project.main, "branch --list fix --format=%(upstream)"), "");
}

#[test]
fn an_existing_branch_is_checked_out_and_outlives_the_worktree() {
    let project = Project::new();
    git(&project.main, "switch -c feature/x");
    commit(&project.main, "feature", "");
    let wanted = Wanted { branch: Some("feature/x"), ..project.wanted() };
    assert_fails(create(&wanted), &["is checked out in"]);
    git(&project.main, "switch main");
    assert_fails(create(&Wanted { base: Some("main"), ..wanted }), &["leave out --base"]);
    let worktree = create(&wanted).unwrap();
    assert!(worktree.path.join("feature").exists());
    worktree.discard().unwrap();
    create(&wanted).unwrap().remove().unwrap();
    assert_eq!(project.branches(), "feature/x main");
}

#[test]
fn a_branch_that_only_a_remote_has_is_tracked() {
    let project = Project::new();
    git(&project.main, "branch review");
    commit(&project.main, "later", "");
    git(&project.root, "clone app clone");
    let clone = project.root.join("clone");
    let worktree = create(&Wanted { from: &clone, branch: Some("review"), ..project.wanted() }).unwrap();
    assert!(!worktree.path.join("later").exists());
    assert_eq!(git(&worktree.path, "rev-parse --abbrev-ref @{upstream}"), "origin/review");
}

#[test]
fn a_bare_repository_gets_and_loses_worktrees() {
    let project = Project::new();
    git(&project.root, "clone --bare app bare.git");
    let bare = project.root.join("bare.git");
    write(&bare, ".worktreeinclude", ".env");
    for branch in [None, Some("main")] {
        let worktree = create(&Wanted { from: &bare, branch, ..project.wanted() }).unwrap();
        assert_eq!(worktree.place_of(&bare), project.root.join("bare.git.worktrees/fix"));
        assert!(worktree.path.join("src/lib.txt").exists());
        worktree.remove().unwrap();
    }
    assert_eq!(git(&bare, "branch"), "* main");
}

#[test]
fn one_made_from_another_worktree_starts_there_and_goes_beside_it() {
    let project = Project::new();
    commit(&project.main, ".worktreeinclude", ".env*");
    let first = project.worktree();
    commit(&first.path, "first", "");
    write(&first.path, ".env", "first's");
    write(&project.main, ".env", "main's");
    write(&project.main, ".env.test", "main's");
    let second = create(&Wanted { from: &first.path, ..project.wanted() }).unwrap();
    assert_eq!(second.path, project.root.join("app.worktrees/fix-2"));
    assert!(second.path.join("first").exists());
    assert_eq!([read(&second.path, ".env"), read(&second.path, ".env.test")], ["first's", "main's"]);
}

#[test]
fn only_files_that_are_both_ignored_and_included_are_copied() {
    let project = Project::new();
    commit(&project.main, ".worktreeinclude", ".env\n.env.link\nscratch/keys/\ndraft\n");
    for file in [".env", "src/.env", "scratch/keys/a", "scratch/other", ".env.other", "draft", "../shared"] {
        write(&project.main, file, "text");
    }
    fs::set_permissions(project.main.join(".env"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("../shared", project.main.join(".env.link")).unwrap();
    let path = project.worktree().path;
    for file in [".env", "src/.env", "scratch/keys/a", ".env.link"] {
        assert_eq!(read(&path, file), "text");
    }
    assert!(["scratch/other", ".env.other", "draft"].iter().all(|file| !path.join(file).exists()));
    assert_eq!(path.join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_setup_runs_in_the_worktree_and_odd_names_stay_text() {
    let mut project = Project::new();
    project.settings.setup =
        Some(r#"printf '%s\n' "$PADDOCK_WORKTREE" "$PADDOCK_BRANCH" "$PADDOCK_MAIN_CHECKOUT" > seen"#.into());
    let branch = "a;$(b)'é\"";
    let worktree = create(&Wanted { branch: Some(branch), ..project.wanted() }).unwrap();
    let expected = format!("{}\n{branch}\n{}\n", worktree.path.display(), project.main.display());
    assert_eq!(read(&worktree.path, "seen"), expected);
    worktree.discard().unwrap();
    project.assert_only_main_is_left();
}

#[test]
fn a_failure_leaves_nothing_behind() {
    let mut project = Project::new();
    for branch in ["-D", "--help", "a b", "a..b", "", "HEAD", "@{-1}"] {
        assert_fails(create(&Wanted { branch: Some(branch), ..project.wanted() }), &["does not allow"]);
    }
    for base in ["--all", "-h", "nowhere", "main:src"] {
        assert_fails(create(&Wanted { base: Some(base), ..project.wanted() }), &[base, "is no branch"]);
    }
    assert_fails(create(&Wanted { from: &project.root, ..project.wanted() }), &["need a git repository"]);
    project.settings.setup = Some("touch half-done; exit 3".into());
    assert_fails(create(&project.wanted()), &["set-up command failed", "3"]);
    project.assert_only_main_is_left();

    let hook = project.main.join(".git/hooks/post-checkout");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    symlink(which::which("false").unwrap(), hook).unwrap();
    assert_fails(create(&project.wanted()), &["cannot make the worktree"]);
    project.assert_only_main_is_left();
}

#[test]
fn a_repository_with_no_commit_is_refused() {
    let project = Project::new();
    git(&project.root, "init empty");
    assert_fails(
        create(&Wanted { from: &project.root.join("empty"), ..project.wanted() }),
        &["commit first"],
    );
}

#[test]
fn a_configured_folder_is_used_and_never_shows_in_the_checkout() {
    let mut project = Project::new();
    project.settings.folder = Some(project.root.join("trees"));
    assert_eq!(project.worktree().path, project.root.join("trees/app/fix"));
    project.settings.folder = Some(project.main.join(".trees"));
    assert_eq!(project.worktree().path, project.main.join(".trees/app/fix-2"));
    assert_eq!(git(&project.main, "status --porcelain"), "");
}

#[test]
fn many_made_at_once_each_get_their_own() {
    let project = Project::new();
    let branches: HashSet<String> = std::thread::scope(|threads| {
        let running: Vec<_> = (0..8).map(|_| threads.spawn(|| project.worktree().branch)).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(branches.len(), 8);
}
