//! Finding sessions by their words and files.

use serde_json::json;

use crate::records::{Claude, text};
use crate::sandbox::{Sandbox, column};

fn library() -> Sandbox {
    let (sandbox, [a, b, c]) = (Sandbox::new(), ["a", "b", "c"].map(Claude::old));
    let write = |path: &str| json!({"file_path": path, "content": "x\n"});
    let first = [
        a.prompt(0, "Why does getUserById give error-401 with status:500 or a lone \" in Größe? 認証を直す"),
        a.call("w", "Write", write("/src/app/auth/login.rs"), false),
        a.block(0, text("The token had expired.\x1b]0;title\x07"), 1),
    ];
    let second = [
        b.prompt(0, "Count the tokens that expired"),
        b.call("s", "Bash", json!({"command": "cargo test --workspace"}), false),
        b.call("w", "Write", write("/src/app/auth/login.rs"), true),
        b.call("r", "Read", json!({"file_path": "/src/app/auth/login.rs"}), false),
    ];
    sandbox.write(a.file(), first.concat());
    sandbox.write(b.file(), second.concat());
    sandbox.write(c.file(), c.days_later(9).prompt(0, "The token had expired"));
    sandbox
}

#[test]
fn a_query_is_taken_as_it_is_written() {
    let sandbox = library();
    let found = |args: &[&str]| column(&sandbox.json(&[&["search"], args].concat()), "session").concat();
    for query in ["error-401", "status:500", "\"", "userbyid", "größe", "認証", "直", "lone \" in"] {
        assert_eq!(found(&[query]), "a", "{query}");
    }
    for query in ["(", "NEAR(a b)", "tok*", "'; DROP TABLE sessions; --", "%", "output", "tool_call"] {
        assert_eq!(found(&[query]), "", "{query}");
    }
    assert_eq!(
        [found(&["GRÖßE"]), found(&["test --workspace"]), found(&["\"token had\"", "--since", "2024-03-05"])],
        ["a", "b", "c"]
    );
    sandbox.run(&["search", " "]).assert_fails(1, &["nothing to search for"]);
}

#[test]
fn whole_words_and_prompts_come_first() {
    let sandbox = library();
    assert_eq!(column(&sandbox.json(&["search", "token", "expired"]), "session"), ["c", "a", "b"]);
    let printed = sandbox.run(&["search", "expired", "-n", "3"]).ok();
    assert!(printed.contains("answer: The token had expired.\n") && !printed.contains('\x1b'), "{printed}");
}

#[test]
fn a_file_was_changed_only_by_the_sessions_whose_edits_succeeded() {
    let sandbox = library();
    for path in ["/src/app/auth/login.rs", "/src/app/auth", "auth/login.rs", "login.rs"] {
        assert_eq!(
            column(&sandbox.json(&["search", "--file", path]), "snippet"),
            ["+1 -0 /src/app/auth/login.rs"],
            "{path}"
        );
    }
    assert_eq!(sandbox.json(&["search", "--file", "gin.rs"]), json!([]));
    assert_eq!(column(&sandbox.json(&["search", "expired", "--file", "login.rs"]), "session"), ["a"]);
}
