use super::super::{list, main_repository};
use super::*;

#[test]
fn only_worktrees_that_paddock_made_are_found() {
    let project = Project::new();
    let ours = project.worktree();
    git(&project.main, "switch -c feature");
    git(&project.main, "worktree add ../app.worktrees/theirs");
    write(&project.root, "copy/.git", &read(&ours.path, ".git"));
    assert_eq!(containing(&ours.path.join("src")).unwrap().unwrap().path, ours.path);
    for other in ["app", "app.worktrees/theirs", "copy", "nowhere"] {
        assert!(containing(&project.root.join(other)).unwrap().is_none(), "{other}");
    }
    assert_eq!(list(&project.main).unwrap().len(), 1);
}

#[test]
fn a_worktree_is_starting_until_its_maker_lets_go() {
    let project = Project::new();
    let made = project.worktree();
    let found = containing(&made.path).unwrap().unwrap();
    assert!(found.is_starting());
    drop(made);
    assert!(!found.is_starting());
}

#[test]
fn a_worktree_belongs_to_its_main_repository_even_once_removed() {
    let project = Project::new();
    git(&project.main, "worktree add ../theirs");
    assert_eq!(main_repository(&project.root.join("theirs/src")).as_ref(), Some(&project.main));
    assert_eq!(main_repository(&project.main.join("src")), None);
    git(&project.root, "clone --bare app bare.git");
    for main in [project.main.clone(), project.root.join("bare.git")] {
        let worktree = create(&Wanted { from: &main, ..project.wanted() }).unwrap();
        let dir = worktree.path.join("src");
        assert_eq!(main_repository(&dir).as_ref(), Some(&main));
        worktree.remove().unwrap();
        assert_eq!(main_repository(&dir), Some(main));
    }
}

#[test]
fn a_submodule_is_not_a_worktree_but_can_have_one() {
    let mut project = Project::with_submodule();
    let submodule = project.main.join("lib");
    assert_eq!(main_repository(&submodule), None);
    assert_eq!(main_repository(&project.worktree().path.join("lib")).as_ref(), Some(&project.main));
    project.settings.setup = None;
    let worktree = create(&Wanted { from: &submodule, ..project.wanted() }).unwrap();
    assert_eq!(main_repository(&worktree.path), Some(submodule));
    assert_eq!(git(&project.main, "status --porcelain"), "");
    worktree.remove().unwrap();
}
