//! Making users' and agents' text fit to keep.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Each shape starts with a literal, which keeps the search at the speed of a substring scan.
static SECRETS: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"sk-[A-Za-z0-9_-]{20,}",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
        r"gh[pousr]_[A-Za-z0-9]{30,}",
        r"github_pat_[A-Za-z0-9_]{30,}",
        r"glpat-[A-Za-z0-9_-]{20,}",
        r"xox[abprs]-[A-Za-z0-9-]{10,}",
        r"xai-[A-Za-z0-9]{30,}",
        r"hf_[A-Za-z0-9]{30,}",
        r"npm_[A-Za-z0-9]{30,}",
        r"A[KS]IA[A-Z0-9]{16}",
        r"AIza[A-Za-z0-9_-]{35}",
        r"eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}",
        r"Bearer [A-Za-z0-9._~+/=-]{20,}",
    ];
    let private_key =
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=:,\\ \t\r\n-]*?(?:-----END [A-Z ]*-----|$)";
    Regex::new(&format!(r"(?-u:\b)(?:{})|{private_key}", shapes.join("|"))).expect("the shapes are valid")
});

/// The same shapes, as JavaScript writes them.
pub(crate) fn secrets_for_plugins() -> String {
    SECRETS.as_str().replace(r"(?-u:\b)", r"\b")
}

/// Trims `text` and masks well-known token shapes.
pub(crate) fn masked(text: &str) -> Cow<'_, str> {
    SECRETS.replace_all(text.trim(), "[masked]")
}

/// Whether a command line has a token's shape in it, or gives a value to something named like a key.
pub fn could_hold_key(args: &[String]) -> bool {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"(?i)(?:api[-_]?key|token|secret|password|authorization)";
        Regex::new(&format!(r#"{name}(?:"?\s*[=:]\s*"?|\x00)[^\s"{{$\x00-]|://[^/\s]*@|\?\w*key="#))
            .expect("the pattern is valid")
    });
    let line = args.join("\0");
    SECRETS.is_match(&line) || NAMED.is_match(&line)
}

/// The start of `text` as one masked line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    // Masking comes first: a token cut short would no longer have its shape.
    let masked = masked(text);
    let mut spaced = masked.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = spaced.by_ref().take(limit).collect();
    if spaced.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// What is left of `text` without the `<tag>…</tag>` blocks that a vendor put before or after it.
pub(crate) fn without_blocks<'a>(text: &'a str, tags: &[&str]) -> &'a str {
    let leading = |text: &'a str, tag: &&str| {
        let rest = text.strip_prefix('<')?.strip_prefix(tag)?.strip_prefix(['>', ' '])?;
        Some(rest.split_once(&format!("</{tag}>"))?.1)
    };
    let trailing = |text: &'a str, tag: &&str| {
        let rest = text.strip_suffix('>')?.strip_suffix(tag)?.strip_suffix("</")?;
        Some(rest.rsplit_once(&format!("\n<{tag}>"))?.0)
    };
    let mut text = text.trim();
    while let Some(rest) = tags.iter().find_map(|tag| leading(text, tag).or_else(|| trailing(text, tag))) {
        text = rest.trim();
    }
    text
}

/// The inside of the first `<tag>…</tag>` in `text`.
pub(crate) fn block<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_shapes_are_masked_and_lookalikes_are_not() {
        let key = format!("sk-ant-{}", "a1".repeat(20));
        assert_eq!(masked(&format!("use KEY={key} now")), "use KEY=[masked] now");
        let pem = "-----BEGIN RSA PRIVATE KEY-----\nMIIE+/a=\n-----END RSA PRIVATE KEY-----";
        assert_eq!(masked(&format!("a {pem} b")), "a [masked] b");
        assert_eq!(masked("the task-list-with-a-very-long-name"), "the task-list-with-a-very-long-name");
    }

    #[test]
    fn arguments_that_could_hold_a_key_are_told_from_those_that_only_name_one() {
        let holds = |line: &str| could_hold_key(&shlex::split(line).unwrap());
        for line in ["--api-key abc", "--api-key=abc", r#"--settings '{"env":{"AUTH_TOKEN": "abc"}}'"#] {
            assert!(holds(line), "{line}");
        }
        assert!(holds("-c bearer_token=abc") && holds("-c base_url=https://me:abc@host/v1"));
        for line in ["-c env_key=MY_KEY", r#"--settings '{"AUTH_TOKEN":""}'"#, "--max-tokens 5 --model x"] {
            assert!(!holds(line), "{line}");
        }
    }

    #[test]
    fn a_token_at_the_cut_does_not_leak() {
        assert_eq!(one_line(&format!("curl -H ghp_{} x", "b".repeat(36)), 20), "curl -H [masked] x");
    }

    #[test]
    fn one_line_counts_characters() {
        assert_eq!(one_line("日本語\n  の二行目", 6), "日本語 の…");
        assert_eq!(one_line("a\nb", 3), "a b");
    }

    #[test]
    fn typed_text_survives_the_blocks_around_it() {
        let tags = ["note", "ide"];
        assert_eq!(
            without_blocks("<note>a</note>\n<ide k=1>b</ide> Fix it\n<note>c</note>", &tags),
            "Fix it"
        );
        assert_eq!(without_blocks("What is <note>x</note>", &tags), "What is <note>x</note>");
        assert_eq!(without_blocks("<notes>x</notes>", &tags), "<notes>x</notes>");
    }
}
