use super::*;

const FILE: &str = "src/lib.txt";

fn with_two_commits(wanted: &Wanted) -> Worktree {
    let worktree = create(wanted).unwrap();
    commit(&worktree.path, FILE, &lines(&[(2, "fixed")]));
    commit(&worktree.path, "new", "text");
    assert_eq!(worktree.merged_into().unwrap(), None);
    worktree
}

fn squash(dir: &Path, branch: &str) {
    git(dir, &format!("merge --squash {branch}"));
    git(dir, "commit -m squashed");
}

#[test]
fn a_merge_squash_or_rebase_counts_though_the_base_moved_before_and_after() {
    for steps in [&["merge fix"][..], &["merge --squash fix", "commit -m squashed"], &["cherry-pick ..fix"]] {
        let project = Project::new();
        let worktree = with_two_commits(&project.wanted());
        commit(&project.main, FILE, &lines(&[(4, "nearby")]));
        steps.iter().for_each(|step| drop(git(&project.main, step)));
        commit(&project.main, FILE, &lines(&[(2, "fixed again"), (4, "nearby")]));
        assert_eq!(worktree.merged_into().unwrap().as_deref(), Some("main"), "{steps:?}");
        worktree.remove().unwrap();
        project.assert_only_main_is_left();
    }
}

#[test]
fn a_squash_into_the_upstream_of_the_base_counts() {
    let project = Project::new();
    git(&project.root, "clone --origin hub app clone");
    let clone = project.root.join("clone");
    let worktree = with_two_commits(&Wanted { from: &clone, ..project.wanted() });
    git(&project.main, "fetch ../clone fix");
    squash(&project.main, "FETCH_HEAD");
    git(&clone, "fetch");
    assert_eq!(worktree.merged_into().unwrap().as_deref(), Some("hub/main"));
    worktree.remove().unwrap();
}

#[test]
fn the_main_branch_stands_in_for_a_base_that_is_gone() {
    let project = Project::new();
    git(&project.main, "branch stack");
    let worktree = with_two_commits(&Wanted { base: Some("stack"), ..project.wanted() });
    squash(&project.main, "fix");
    git(&project.main, "branch -D stack");
    assert_eq!(worktree.merged_into().unwrap().as_deref(), Some("main"));
}

#[test]
fn a_commit_after_the_squash_is_not_merged_even_if_it_only_indents() {
    let project = Project::new();
    let worktree = with_two_commits(&project.wanted());
    squash(&project.main, "fix");
    commit(&worktree.path, FILE, &lines(&[(2, "    fixed")]));
    assert_eq!(worktree.merged_into().unwrap(), None);
    assert_kept(&worktree, &["3 commits"]);
}

#[test]
fn commits_that_cancel_out_are_not_merged() {
    let project = Project::new();
    let worktree = project.worktree();
    commit(&worktree.path, "experiment", "text");
    git(&worktree.path, "revert HEAD");
    assert_kept(&worktree, &["2 commits"]);
}

#[test]
fn a_merge_driver_cannot_hide_a_change() {
    let project = Project::new();
    git(&project.main, "config merge.ours.driver true");
    write(&project.main, ".git/info/attributes", "* merge=ours");
    let worktree = project.worktree();
    commit(&worktree.path, FILE, &lines(&[(2, "fixed")]));
    commit(&project.main, FILE, &lines(&[(8, "other")]));
    assert_kept(&worktree, &["1 commit"]);
}
