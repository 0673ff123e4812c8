//! Adding, listing, removing and checking relays, against servers that the tests start on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, column, files, run};

const FILE: &str = ".config/paddock/config.toml";
const KEY: &str = "marker-of-the-key";
/// In place of a status: the connection is closed with no answer.
const DROP: u16 = 0;
/// In place of a status: a 200 with HTML.
const PAGE: u16 = 1;

struct Server {
    url: String,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `status` is given a request's first line. Each answer repeats the key wherever it can.
    fn start(status: impl Fn(&str) -> u16 + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Server { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                requests.lock().unwrap().push(head.join("\n").to_lowercase());
                let (status, kind) = match status(&head[0]) {
                    DROP => continue,
                    PAGE => (200, "text/html; charset=utf-8"),
                    status => (status, "application/json"),
                };
                let answer = format!(
                    "HTTP/1.1 {status} {KEY}\r\nlocation: /moved/{KEY}\r\ncontent-type: {kind}\r\n\
                     connection: close\r\ncontent-length: {}\r\n\r\n{KEY}",
                    KEY.len()
                );
                let _ = stream.write_all(answer.as_bytes());
            }
        });
        server
    }

    fn answering(get: u16, post: u16) -> Server {
        Server::start(move |line| if line.starts_with("GET") { get } else { post })
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn add(sandbox: &Sandbox, name: &str, url: &str, more: &[&str]) -> Ran {
    sandbox.run(&[&["relay", "add", name, "--url", url, "--key-env", "WORK_KEY"], more].concat())
}

fn with_relay(url: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    add(&sandbox, "work", url, &[]).ok();
    sandbox
}

fn check(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let ran = run(sandbox.command(&["relay", "check"]).args(args).env("WORK_KEY", KEY));
    assert!(!format!("{ran:?}").contains(KEY), "{ran:?}");
    ran
}

#[test]
fn a_relay_is_added_to_a_private_file_with_no_request_and_no_key() {
    let (sandbox, server) = (Sandbox::new(), Server::answering(200, 400));
    let args = ["relay", "add", "work", "--url", &server.url, "--key-env", "WORK_KEY", "--model", "m"];
    run(sandbox.command(&args).env("WORK_KEY", KEY)).ok();
    let expected =
        format!("[relays.work]\nurl = \"{}\"\nkey_env = \"WORK_KEY\"\nmodel = \"m\"\n", server.url);
    assert_eq!((sandbox.read(FILE), files(&sandbox.home).len(), server.requests()), (expected, 1, vec![]));
    let mode = |path| sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(".config/paddock"), mode(FILE)), (0o700, 0o600));
    let table = sandbox.run(&["relay", "ls"]).ok();
    assert_eq!(table.lines().nth(1), Some(&*format!("work  $WORK_KEY  m      {}", server.url)));
}

#[test]
fn adding_and_removing_a_relay_leaves_the_users_text_as_it_was() {
    let other = "[relays.old]  # mine\nurl='https://old.example'\nkey_env='OLD'\n";
    for before in [
        "# Nothing yet\n".to_owned(),
        "mode   = 'ask'  # careful\n\n[homes]\n# pi = []\n".to_owned(),
        format!("# Relays\n{other}\n# Trees\n[worktrees]\nsetup = 'make'\n\n# The end\n"),
        format!("\u{feff}{other}").replace('\n', "\r\n"),
        "relays.old.url = 'https://old.example'\nrelays.old.key_env = 'OLD'\n".to_owned(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(FILE, &before);
        add(&sandbox, "work", "https://relay.example", &[]).ok();
        assert!(column(&sandbox.json(&["relay", "ls"]), "name").contains(&"work".to_owned()));
        assert_eq!(sandbox.json(&["relay", "rm", "work"]), json!({"name": "work", "removed": true}));
        assert_eq!(sandbox.read(FILE), before);
    }
}

#[test]
fn removing_a_relay_takes_its_own_comment_and_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "# My config\n\n# The office\n[relays.work]\nurl = 'broken'\n\n[homes]\n");
    sandbox.run(&["relay", "rm", "work"]).ok();
    assert_eq!(sandbox.read(FILE), "# My config\n\n[homes]\n");
}

#[test]
fn a_linked_config_stays_a_link() {
    let sandbox = Sandbox::new();
    let real = sandbox.write("dotfiles/paddock.toml", "relays = {}\n");
    fs::create_dir_all(sandbox.path(".config/paddock")).unwrap();
    symlink(&real, sandbox.path(FILE)).unwrap();
    add(&sandbox, "work", "https://relay.example", &[]).ok();
    assert!(sandbox.path(FILE).is_symlink() && sandbox.read(real).contains("relay.example"));
}

#[test]
fn a_change_that_would_break_the_config_or_replace_a_relay_is_refused() {
    let sandbox = with_relay("https://relay.example");
    sandbox.append(FILE, "[profiles.a]\nengine = 'pi'\nrelay = 'work'\non_limit = 'a'\n");
    let before = sandbox.read(FILE);
    sandbox.run(&["relay", "rm", "work"]).assert_fails(1, &["left as it was", "profiles.a.relay"]);
    sandbox.run(&["relay", "rm", "wrok"]).assert_fails(1, &["\"wrok\": choose from work"]);
    add(&sandbox, "work", "https://b.example", &[]).assert_fails(1, &["already a relay called \"work\""]);
    add(&sandbox, "a", "https://b.example", &[]).assert_fails(1, &["left as it was", "\"relay:a\""]);
    add(&sandbox, "my relay", "https://b.example", &[]).assert_fails(1, &["a relay's name"]);
    assert_eq!(sandbox.read(FILE), before);
}

#[test]
fn each_api_gets_its_version_once_and_keeps_the_prefix() {
    let bases = |url: &str, more: &[&str]| {
        let relay = add(&Sandbox::new(), "work", url, &[more, &["--json"]].concat()).json();
        ["anthropic_url", "openai_url"].map(|field| relay[field].as_str().unwrap().to_owned())
    };
    for base in
        ["https://a.example", "https://a.example:8443/team/api", "https://v1", "https://a.example/dev1"]
    {
        for ending in ["", "/", "/v1", "/v1/"] {
            assert_eq!(bases(&format!("{base}{ending}"), &[]), [base.to_owned(), format!("{base}/v1")]);
        }
    }
    let own = ["--anthropic-url", "https://b.example/a/v1", "--openai-url", "https://c.example/paas/v4/"];
    assert_eq!(bases("https://a.example", &own), ["https://b.example/a", "https://c.example/paas/v4"]);
}

#[test]
fn plain_http_goes_only_to_loopback_unless_it_is_allowed() {
    for url in ["http://localhost:4000", "http://127.0.0.2", "http://[::1]:4000"] {
        add(&Sandbox::new(), "work", url, &[]).ok();
    }
    for url in ["http://relay.example", "http://localhost.example", "http://127.0.0.1.example"] {
        let sandbox = Sandbox::new();
        add(&sandbox, "work", url, &[]).assert_fails(1, &["--url", "--allow-http"]);
        add(&sandbox, "work", url, &["--allow-http"]).ok();
        assert_eq!(column(&sandbox.json(&["relay", "ls"]), "url"), [url]);
    }
}

#[test]
fn a_key_given_as_a_variables_name_or_in_a_url_is_refused_unseen() {
    let sandbox = Sandbox::new();
    for (url, variable, reason) in [
        ("https://a.example", "sk-hush", "looks like a key"),
        ("https://a.example", "AIzaSyhush0123456789abcdefgh", "looks like a key"),
        ("https://a.example", "KEY=hush", "a variable's name"),
        ("https://me:hush@a.example", "KEY", "password"),
        ("https://a.example/?key=hush", "KEY", "query"),
        ("https://a.example/#hush", "KEY", "fragment"),
        ("hush", "KEY", "must be a URL"),
    ] {
        let ran = sandbox.run(&["relay", "add", "work", "--url", url, "--key-env", variable]);
        ran.assert_fails(1, &[reason]);
        assert!(!ran.err.contains("hush") && files(&sandbox.home).is_empty(), "{ran:?}");
    }
}

#[test]
fn a_check_sends_the_key_and_no_body_to_each_api_and_not_through_a_proxy() {
    let (server, proxy) = (Server::answering(200, 400), Server::answering(502, 502));
    let sandbox = with_relay(&format!("{}/team/v1/", server.url));
    let proxies = ["HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &proxy.url));
    let report = run(sandbox.command(&["relay", "check"]).env("WORK_KEY", KEY).envs(proxies)).ok();
    assert_eq!(report, "work\n  messages   ok\n  responses  ok\n  chat       ok\n");
    let requests = server.requests();
    let mut targets: Vec<&str> = requests.iter().map(|head| head.split(" http/").next().unwrap()).collect();
    targets.sort();
    targets.dedup();
    let expected = ["post /team/v1/chat/completions", "post /team/v1/messages", "post /team/v1/responses"];
    assert_eq!(targets, [&["get /team/v1/models"], &expected[..]].concat());
    for head in &requests {
        assert!(head.contains(&format!("authorization: bearer {KEY}")), "{head}");
        assert!(head.starts_with("get") || head.contains("content-length: 0"), "{head}");
    }
    assert_eq!(proxy.requests(), [""; 0]);
}

#[test]
fn a_relay_passes_without_a_model_list_and_however_it_refuses_an_empty_body() {
    for (get, post) in [(404, 400), (405, 422), (PAGE, 400), (DROP, 400), (200, 500), (200, DROP)] {
        let ran = check(&with_relay(&Server::answering(get, post).url), &["work"]);
        assert_eq!(ran.code, Some(0), "{get} {post}: {ran:?}");
    }
}

#[test]
fn a_failed_check_gives_the_cause_and_follows_no_redirect() {
    for (get, post, cause) in [
        (401, 400, "refused the key (401"),
        (200, 403, "refused the key (403"),
        (200, 407, "proxy"),
        (429, 400, "limit (429"),
        (200, 502, "down (502"),
        (504, 400, "down (504"),
        (302, 400, "never follows (302"),
        (200, 307, "never follows (307"),
        (200, 404, "no such endpoint"),
        (200, 405, "no such endpoint"),
        (PAGE, PAGE, "web page"),
        (404, DROP, "closed the connection"),
    ] {
        let server = Server::answering(get, post);
        let ran = check(&with_relay(&server.url), &[]);
        ran.assert_fails(1, &["no API works at work"]);
        assert_eq!(ran.out.matches(cause).count(), 3, "{get} {post}: {ran:?}");
        assert!(server.requests().iter().all(|head| !head.contains("/moved")));
    }
}

#[test]
fn one_api_that_works_is_enough_and_each_is_reported() {
    let server = Server::start(|line| if line.contains("/chat/") { 400 } else { 404 });
    let report = check(&with_relay(&server.url), &["--json"]).json();
    let apis = report[0]["apis"].as_array().unwrap();
    let worked: Vec<Value> = apis.iter().map(|tried| json!([tried["api"], tried["ok"]])).collect();
    assert_eq!(json!(worked), json!([["messages", false], ["responses", false], ["chat", true]]));
    assert_eq!(report[0]["ok"], true);
}

#[test]
fn a_relay_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let ran = check(&with_relay(&format!("http://{}", silent.local_addr().unwrap())), &[]);
    assert!(ran.code == Some(1) && ran.out.contains("no answer in 10 seconds"), "{ran:?}");
}

#[test]
fn with_no_key_no_request_is_made() {
    let server = Server::answering(200, 400);
    for (option, source, cause) in [
        ("--key-env", "OTHER_KEY", "OTHER_KEY is not set"),
        ("--key-command", "echo $WORK_KEY; echo $WORK_KEY >&2; exit 3", "failed (exit status: 3)"),
        ("--key-command", "echo ' '", "is empty"),
        ("--key-command", "printf '%s\\033x' $WORK_KEY", "control character"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&["relay", "add", "work", "--url", &server.url, option, source]).ok();
        let ran = check(&sandbox, &[]);
        assert!(ran.code == Some(1) && ran.out.contains(cause), "{ran:?}");
    }
    assert_eq!(server.requests(), [""; 0]);
}

#[test]
fn a_commands_key_is_its_first_line_trimmed() {
    let (sandbox, server) = (Sandbox::new(), Server::answering(200, 400));
    let command = "printf ' %s \\r\\nlogin: me\\n' $WORK_KEY";
    sandbox.run(&["relay", "add", "work", "--url", &server.url, "--key-command", command]).ok();
    check(&sandbox, &[]).ok();
    let sent = format!("authorization: bearer {KEY}");
    assert!(server.requests().iter().all(|head| head.lines().any(|line| line == sent)));
}
