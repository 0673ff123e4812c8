//! The commits that a shell command makes.

use std::sync::LazyLock;

use regex::Regex;

/// `git commit` where a command begins, and not where one is only quoted.
static COMMIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[;&|(]\s*)(?:\w+=\S*\s+)*git(?:\s+-[Cc]\s+\S+)*\s+commit(?:\s|$)")
        .expect("the pattern is valid")
});
/// A here-document, or a quoted or plain word. A summary can be cut off within any of them.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let here = r#"<<-?\s*['"]?\w+['"]?\s+(.*?)(?:\s+(?:Co-Authored-By:|EOF\b)|$)"#;
    let flag = r"(?:^|\s)(?:-[a-z]*m|--message)[\s=]*";
    Regex::new(&format!(
        r#"^[^;&|]*?(?:{flag}"\$\(cat\s+{here}|{flag}(?:"([^"]*)|'([^']*)|([^\s;&|]+))|{here})"#
    ))
    .expect("the pattern is valid")
});

/// The subject of each, as far as `command` shows it.
pub fn made_by(command: &str) -> Vec<String> {
    let is_unquoted =
        |start: usize| ['"', '\''].iter().all(|quote| command[..start].matches(*quote).count() % 2 == 0);
    let rests = COMMIT
        .find_iter(command)
        .filter(|found| is_unquoted(found.start()))
        .map(|found| &command[found.end()..]);
    let subject = |rest: &str| {
        let message = MESSAGE.captures(rest).and_then(|found| found.iter().skip(1).flatten().next());
        paddock_engines::one_line(message.map_or("(no message shown)", |message| message.as_str()), 72)
    };
    rests.filter(|rest| !rest.contains("--dry-run") && !rest.starts_with("--help")).map(subject).collect()
}

#[cfg(test)]
mod tests {
    use super::made_by;

    #[test]
    fn a_commit_is_found_however_its_message_is_given() {
        for command in [
            r#"git add -A && git commit -m "Fix it" && git push"#,
            "git -C app -c user.name=a commit -qam 'Fix it'",
            r#"git commit -m "$(cat <<'EOF' Fix it Co-Authored-By: A EOF )""#,
            "git commit -F - <<EOF Fix it EOF",
        ] {
            assert_eq!(made_by(command), ["Fix it"], "{command}");
        }
    }

    #[test]
    fn a_command_that_only_mentions_one_makes_none() {
        for command in [
            "echo 'then; git commit -m x'",
            "grep git commit log",
            "git commit --dry-run -m x",
            "git commit-tree a",
        ] {
            assert!(made_by(command).is_empty(), "{command}");
        }
    }
}
