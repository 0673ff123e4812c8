//! Cost, working time, limits and alerts.

use std::fs;
use std::process::Stdio;

use paddock_engines::Time;
use serde_json::{Value, json};

use crate::records::{Claude, codex, codex_turn, text};
use crate::sandbox::{Sandbox, column, run};

const CONFIG: &str = ".config/paddock/config.toml";
/// A turn then costs a dollar and ten cents.
const PRICE: &str = "[prices.small]\ninput = 10000\noutput = 10000.0\n";

fn with_turn(session: Claude) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(session.file(), session.turn(0));
    sandbox
}

#[test]
fn an_unknown_model_is_unpriced_until_it_is_given_a_price() {
    let sandbox = with_turn(Claude::old("a"));
    let total = sandbox.total();
    assert_eq!(
        [&total["cost_usd"], &total["unpriced_requests"], &total["input"]],
        [&Value::Null, &json!(1), &json!(100)]
    );
    assert!(sandbox.run(&["usage"]).ok().contains("unpriced"));

    let entry = json!({"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 0.001, "output_cost_per_token": 0.002});
    sandbox.write("list.json", json!({"small": entry}).to_string());
    sandbox.run(&["usage", "--update-prices", "list.json"]).ok();
    sandbox.write("list.json", "<html>");
    sandbox.run(&["usage", "--update-prices", "list.json"]).assert_fails(1, &["stay as they are"]);
    assert_eq!(sandbox.total()["cost_usd"], 0.12);
    sandbox.write(CONFIG, PRICE);
    assert_eq!(sandbox.total()["cost_usd"], 1.1);
    sandbox.write(CONFIG, "[prices.small]\ninput = \"$3\"");
    sandbox.run(&["usage"]).assert_fails(1, &["line 2", "a number"]);
}

#[test]
fn days_and_weeks_are_local() {
    let monday_morning = "2027-01-25T04:08:00Z".parse::<jiff::Timestamp>().unwrap().into();
    let sandbox = with_turn(Claude { at: monday_morning, ..Claude::old("a") });
    let label = |zone, by| {
        column(&run(sandbox.command(&["usage", "--json", "--by", by]).env("TZ", zone)).json()["rows"], by)
            .concat()
    };
    assert_eq!([label("UTC0", "day"), label("UTC0", "week")], ["2027-01-25", "2027-01-25"]);
    assert_eq!(
        [label("PST8", "day"), label("PST8", "week"), label("PST8", "month")],
        ["2027-01-24", "2027-01-18", "2027-01"]
    );
}

#[test]
fn working_time_leaves_out_the_wait_for_an_answer_and_the_time_between_turns() {
    let (sandbox, start) = (Sandbox::new(), Claude::old("a"));
    let ask = json!({"id": "m", "content": [{"type": "tool_use", "id": "q", "name": "AskUserQuestion", "input": {}}]});
    let records = [
        start.prompt(0, "Go"),
        start.seconds_later(10).record("assistant", "ask", ask),
        start.seconds_later(610).record(
            "user",
            "answer",
            json!({"content": [{"type": "tool_result", "tool_use_id": "q", "content": "Red"}]}),
        ),
        start.seconds_later(615).block(0, text("Done"), 10),
        start.days_later(1).prompt(1, "Again"),
        start.days_later(1).seconds_later(5).block(1, text("Done"), 10),
    ];
    // Read piece by piece, as the daemon would.
    sandbox.write(start.file(), "");
    for record in records {
        sandbox.append(start.file(), record);
        sandbox.total();
    }
    assert_eq!(sandbox.total()["working_seconds"], 20.0);
}

#[test]
fn a_worktree_counts_for_its_repository_also_once_it_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("app/.git/HEAD", "ref: refs/heads/main\n");
    for (id, folder) in [("a", "app/src"), ("b", "app.worktrees/gone")] {
        let cwd = sandbox.path(folder).display().to_string();
        sandbox.write(Claude::old(id).file(), Claude { cwd: &cwd, ..Claude::old(id) }.turn(0));
    }
    assert_eq!(
        column(&sandbox.json(&["usage", "--by", "project"])["rows"], "project"),
        [sandbox.path("app").display().to_string()]
    );
    assert_eq!(sandbox.json(&["usage", "--project", "app"])["total"]["requests"], 2);
}

#[test]
fn text_stays_text_in_csv() {
    let (sandbox, session) = (Sandbox::new(), Claude::old("a"));
    sandbox
        .write(session.file(), session.prompt(0, "=1+1, \"x\"\x1b[2J") + &session.block(0, text("Ok"), 10));
    let expected = "session,engine,title,requests,input,cache_read,cache_write,output,cost_usd,unpriced_requests,working_seconds\n\
                    a,claude,\"'=1+1, \"\"x\"\"\",1,100,0,0,10,,1,0.0\n";
    assert_eq!(sandbox.run(&["usage", "--by", "session", "--csv"]).ok(), expected);
}

#[test]
fn limits_are_the_vendors_own_and_go_when_they_reset() {
    let (sandbox, now) = (with_turn(Claude::old("a").now()), Time::now());
    let window = |minutes, used, reset: i64| json!({"window_minutes": minutes, "used_percent": used, "resets_at": now.0 / 1000 + reset});
    let limits = json!({"primary": window(300, 99.0, -5), "secondary": window(10_080, 85.0, 500)});
    let count = json!({"timestamp": now, "type": "event_msg", "payload": {"type": "token_count", "rate_limits": limits}});
    let rollout = codex(0, "session_meta", json!({"id": "c", "cwd": "/p"}))
        + &codex_turn(1, 0).replace("2024-03-01T12:00:01.000Z", &now.to_string());
    sandbox.write(".codex/sessions/2024/03/01/rollout-c.jsonl", format!("{rollout}{count}\n"));
    sandbox.write(CONFIG, format!("{PRICE}[alerts]\nday_usd = 1\nsession_usd = 2\nlimit_percent = 80"));
    let report = sandbox.json(&["usage"]);
    assert_eq!(
        (report["limits"].as_array().unwrap().len(), &report["limits"][0]["used_percent"]),
        (1, &json!(85.0))
    );
    assert_eq!(
        report["alerts"],
        json!(["today has cost $1.10+, past $1.00", "codex has used 85% of its weekly limit"])
    );
    assert!(sandbox.run(&["ls"]).err.contains("weekly limit"));
}

#[test]
fn the_status_line_is_heard_and_the_users_own_command_goes_on_working() {
    const SETTINGS: &str = ".claude/settings.json";
    let sandbox = Sandbox::new();
    let own = "{\n  \"statusLine\": {\"type\": \"command\", \"command\": \"wc -c # it's mine\"}\n}\n";
    sandbox.write(SETTINGS, own);
    sandbox.run(&["setup", "--yes"]).ok();
    assert!(sandbox.read(SETTINGS).contains("\"wc -c #"), "set-up alone leaves it alone");
    let changes = [0, 1].map(|_| sandbox.json(&["hooks", "install", "--status-line"])[0]["changed"].take());
    assert_eq!(changes, [true, false]);

    let settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    let command = settings["statusLine"]["command"].as_str().unwrap();
    let reset = Time::now().0 / 1000 + 500;
    let shown = |command: &str, used: u8| {
        let input = json!({"session_id": "a", "rate_limits": {"five_hour": {"used_percentage": used, "resets_at": reset}}}).to_string();
        let stdin = Stdio::from(fs::File::open(sandbox.write("input", &input)).unwrap());
        let printed =
            run(sandbox.program("/bin/sh", &["-c", command]).env("PATH", "/usr/bin:/bin").stdin(stdin)).ok();
        assert_eq!(printed.trim(), input.len().to_string());
    };
    shown(command, 40);
    shown(command, 30);
    shown(&command.replace(crate::sandbox::PADDOCK, "/removed"), 90);
    let limits = sandbox.json(&["usage"])["limits"].take();
    assert_eq!([&limits[0]["minutes"], &limits[0]["used_percent"]], [&json!(300), &json!(40.0)]);
    sandbox.run(&["hooks", "uninstall"]).ok();
    assert_eq!(sandbox.read(SETTINGS), own);
}
