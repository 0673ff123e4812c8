//! `worktree ls` and `worktree prune`.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{Process, Sandbox, column, engine_names, run, wait_until};

/// A home with git, and a repository `app` with one commit on `main`.
fn with_repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    fs::create_dir(sandbox.path("bin")).unwrap();
    symlink(which::which("git").unwrap(), sandbox.path("bin/git")).unwrap();
    git(&sandbox, ".", "init -b main app");
    commit(&sandbox, "app", "src/first");
    sandbox
}

#[track_caller]
fn git(sandbox: &Sandbox, dir: &str, words: &str) -> String {
    let mut command = sandbox.program(sandbox.path("bin/git"), &["-C", dir]);
    run(command.args(words.split(' ')).env("GIT_CONFIG_NOSYSTEM", "1")).ok().trim_end().to_owned()
}

fn commit(sandbox: &Sandbox, dir: &str, file: &str) {
    sandbox.write(format!("{dir}/{file}"), file);
    git(sandbox, dir, "add --all");
    git(sandbox, dir, &format!("commit -m {file}"));
}

/// A worktree with one commit. Its mark is spelt out, since later releases must still read it.
fn add_worktree(sandbox: &Sandbox, name: &str) -> String {
    let (dir, start) = (format!("app.worktrees/{name}"), git(sandbox, "app", "rev-parse HEAD"));
    git(sandbox, "app", &format!("worktree add -b {name} ../{dir}"));
    let mark = json!({"branch": name, "made_branch": true, "base": "refs/heads/main", "start": start, "prepared": {}});
    sandbox.write(format!("app/.git/worktrees/{name}/paddock.json"), mark.to_string());
    commit(sandbox, &dir, name);
    dir
}

fn add_squashed_worktree(sandbox: &Sandbox, name: &str) -> String {
    let dir = add_worktree(sandbox, name);
    git(sandbox, "app", &format!("merge --squash {name}"));
    git(sandbox, "app", "commit -m squashed");
    dir
}

#[test]
fn prune_removes_the_merged_and_says_why_it_keeps_the_rest() {
    let sandbox = with_repository();
    let done = add_squashed_worktree(&sandbox, "done");
    sandbox.write(add_squashed_worktree(&sandbox, "dirty") + "/notes", "work");
    fs::remove_dir_all(sandbox.path(add_squashed_worktree(&sandbox, "gone"))).unwrap();
    add_worktree(&sandbox, "open");
    git(&sandbox, "app", "worktree add ../theirs");

    let listed = sandbox.json(&["worktree", "ls", "--dir", "app"]);
    assert_eq!(column(&listed, "branch"), ["dirty", "done", "gone", "open"]);
    let expected = json!({"path": sandbox.path(&done), "branch": "done", "base": "main", "merged_into": "main",
        "agents": [], "kept_because": [], "removed": false});
    assert_eq!(listed[1], expected);
    assert!(sandbox.run(&["worktree", "ls", "--dir", "theirs"]).ok().contains("done   can be pruned"));

    let planned = sandbox.run(&["worktree", "prune", "--dry-run", "--dir", "app"]).ok();
    assert!(planned.contains("Would remove ~/app.worktrees/done") && sandbox.path(&done).exists());
    let said = run(sandbox.command(&["worktree", "prune"]).current_dir(sandbox.path("app/src"))).ok();
    for line in [
        "Kept ~/app.worktrees/dirty: untracked files (notes)",
        "Removed ~/app.worktrees/done: main has all its work",
        "Kept ~/app.worktrees/gone: a missing folder",
        "Kept ~/app.worktrees/open: not merged; 1 commit on no branch but open",
    ] {
        assert!(said.contains(line), "{said}");
    }
    assert!(!sandbox.path(done).exists() && sandbox.path("theirs").exists());
    assert_eq!(git(&sandbox, "app", "branch --format=%(refname:short)"), "dirty\ngone\nmain\nopen\ntheirs");
}

#[test]
fn prune_keeps_a_worktree_while_an_agent_or_the_user_is_in_it() {
    let sandbox = with_repository();
    let dir = sandbox.path(add_squashed_worktree(&sandbox, "done"));
    let said = run(sandbox.command(&["worktree", "prune"]).current_dir(&dir)).ok();
    assert!(said.contains("you are in it"), "{said}");

    // A program under an engine's name is all that it takes to be seen as an agent.
    let name = engine_names()[0];
    symlink("/bin/sh", sandbox.path(name)).unwrap();
    let mut agent = sandbox.program(sandbox.path(name), &[]);
    let agent = Process(agent.arg0(name).current_dir(dir.join("src")).stdin(Stdio::piped()).spawn().unwrap());
    let prune = || sandbox.json(&["worktree", "prune", "--dir", "app"])[0].take();
    let kept = prune();
    assert_eq!(
        (&kept["agents"], &kept["removed"]),
        (&json!([sandbox.json(&["ls"])[0]["name"]]), &json!(false))
    );
    drop(agent);
    wait_until("the worktree is pruned", || prune()["removed"] == true);
}

#[test]
fn git_variables_from_the_caller_do_not_redirect_it() {
    let sandbox = with_repository();
    sandbox.write(add_squashed_worktree(&sandbox, "dirty") + "/notes", "work");
    git(&sandbox, ".", "init other");
    let mut command = sandbox.command(&["worktree", "prune", "--dir", "app", "--json"]);
    command.env("GIT_DIR", sandbox.path("other/.git")).env("GIT_WORK_TREE", sandbox.path("other"));
    let rows = run(command.env("GIT_INDEX_FILE", sandbox.path("other/.git/index"))).json();
    assert_eq!(rows[0]["kept_because"], json!(["untracked files (notes)"]));
}

#[test]
fn an_error_says_whether_git_or_the_repository_is_missing() {
    let sandbox = with_repository();
    assert_eq!(sandbox.json(&["worktree", "ls", "--dir", "app"]), json!([]));
    sandbox.run(&["worktree", "ls"]).assert_fails(1, &["need a git repository"]);
    fs::remove_file(sandbox.path("bin/git")).unwrap();
    sandbox.run(&["worktree", "ls", "--dir", "app"]).assert_fails(1, &["cannot run git", "install it"]);
}
