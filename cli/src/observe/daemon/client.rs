//! Talking to the daemon, and starting and stopping it.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use semver::Version;

use super::{Greeting, LOCK, LOG, Question, Reply, Request, SOCKET, VERSION};
use crate::folders::Folders;
use crate::observe::{Admission, Amendment, Known};

/// All that the daemon inherits, so that it holds nobody's keys.
const INHERITED: &[&str] =
    &["HOME", "PATH", "LANG", "LC_ALL", "TMPDIR", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
const PATIENCE: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_millis(3);
const LOG_LIMIT: u64 = 1 << 20;

pub struct Client {
    stream: BufReader<UnixStream>,
    pub greeting: Greeting,
}

impl Client {
    /// The daemon, if one is running. One that is older than this program is replaced.
    pub fn running(folders: &Folders) -> Result<Option<Client>> {
        Client::connect(folders)?.map(|_| Client::start(folders)).transpose()
    }

    /// The daemon, of whatever version, if one is running.
    pub fn connect(folders: &Folders) -> Result<Option<Client>> {
        let Ok(stream) = dial(folders) else { return Ok(None) };
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut stream = BufReader::new(stream);
        let line = match read_line(&mut stream) {
            // It is on its way out.
            Err(error)
                if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset) =>
            {
                return Ok(None);
            }
            line => line.with_context(|| no_answer(folders))?,
        };
        Ok(Some(Client { stream, greeting: serde_json::from_str(&line)? }))
    }

    /// The daemon, which is started if it is missing and replaced if it is older than this program.
    pub fn start(folders: &Folders) -> Result<Client> {
        if let Some(client) = Client::connect(folders)? {
            if Version::parse(&client.greeting.version)? >= Version::parse(VERSION)? {
                return Ok(client);
            }
            client.stop(folders)?;
        }
        let deadline = Instant::now() + PATIENCE;
        let mut daemon = None;
        while Instant::now() < deadline {
            if let Some(client) = Client::connect(folders)? {
                return Ok(client);
            }
            match daemon.as_mut().map(std::process::Child::try_wait).transpose()? {
                Some(Some(status)) if !status.success() => {
                    bail!("the daemon did not start: {}", last_words(folders))
                }
                // One that finds the lock taken leaves, and the holder may yet do so too.
                None | Some(Some(_)) if !is_locked(folders)? => daemon = Some(spawn(folders)?),
                _ => std::thread::sleep(RETRY),
            }
        }
        bail!(no_answer(folders))
    }

    pub fn agents(self, all: bool) -> Result<Vec<Known>> {
        self.ask(Question::Agents { all })
    }

    /// One agent, after a fresh look at it.
    pub fn agent(self, id: &str) -> Result<Known> {
        self.ask(Question::Agent { id: id.to_owned() })?.pop().context("the agent is gone")
    }

    /// Those of `agents` that are still known, once there is news of any. `None` after `patience`, or if the daemon stops.
    pub fn await_news(mut self, agents: &[&Known], patience: Duration) -> Result<Option<Vec<Known>>> {
        let seen = agents.iter().map(|known| (known.agent.id.clone(), known.revision)).collect();
        self.stream.get_ref().set_read_timeout(Some(patience.max(RETRY)))?;
        let line = self
            .send(&Request::Ask(Question::News(seen)))
            .ok()
            .and_then(|()| read_line(&mut self.stream).ok());
        line.map(|line| answer_in(&line)).transpose()
    }

    pub fn mark_seen(self, session: &str) -> Result<()> {
        self.ask(Question::Seen { session: session.to_owned() }).map(drop)
    }

    pub fn admit(self, admission: Admission) -> Result<Known> {
        self.ask(Question::Admit(admission.into()))?.pop().context("the agent is gone")
    }

    pub fn amend(self, id: &str, amendment: Amendment) -> Result<()> {
        self.ask(Question::Amend { id: id.to_owned(), amendment }).map(drop)
    }

    /// Returns once the daemon has gone.
    pub fn stop(mut self, folders: &Folders) -> Result<()> {
        self.send(&Request::Stop)?;
        match read_line(&mut self.stream) {
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                bail!(no_answer(folders))
            }
            _ => Ok(()),
        }
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        let line = serde_json::to_string(request)? + "\n";
        self.stream
            .get_mut()
            .write_all(line.as_bytes())
            .map_err(|error| anyhow!("the daemon has gone: {error}"))
    }

    fn ask(mut self, question: Question) -> Result<Vec<Known>> {
        self.send(&Request::Ask(question))?;
        let line =
            read_line(&mut self.stream).context("the daemon did not answer; see `paddock daemon status`")?;
        answer_in(&line)
    }
}

fn answer_in(line: &str) -> Result<Vec<Known>> {
    serde_json::from_str::<Reply>(line)?.map_err(|reason| anyhow!(reason))
}

/// Waits for new events. Followers read the store themselves, so a slow one costs the daemon nothing.
pub struct Subscription {
    folders: Folders,
    client: Option<Client>,
}

impl Subscription {
    pub fn start(folders: &Folders) -> Result<Subscription> {
        let mut client = Client::start(folders)?;
        client.send(&Request::Subscribe)?;
        Ok(Subscription { folders: folders.clone(), client: Some(client) })
    }

    /// Returns when there may be new events. A daemon that the user stopped is waited for, not restarted.
    pub fn wait(&mut self) -> Result<()> {
        if let Some(client) = &mut self.client {
            client.stream.get_ref().set_read_timeout(None)?;
            if read_line(&mut client.stream).is_err() {
                crate::ui::hint("The daemon has stopped. Following resumes when it is started again.");
                self.client = None;
            }
        } else {
            std::thread::sleep(Duration::from_millis(250));
            self.client = Client::connect(&self.folders)?;
            self.client.take_if(|client| client.send(&Request::Subscribe).is_err());
        }
        Ok(())
    }
}

fn dial(folders: &Folders) -> io::Result<UnixStream> {
    match UnixStream::connect(folders.state.join(SOCKET)) {
        // A socket's address holds about a hundred bytes, so a longer one is reached from its folder.
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            static MOVING: Mutex<()> = Mutex::new(());
            let _one_at_a_time = MOVING.lock();
            let back = std::env::current_dir();
            std::env::set_current_dir(&folders.state)?;
            let stream = UnixStream::connect(SOCKET);
            back.map_or(Ok(()), std::env::set_current_dir).and(stream)
        }
        stream => stream,
    }
}

fn is_locked(folders: &Folders) -> Result<bool> {
    Ok(folders.open(LOCK)?.try_lock_shared().is_err())
}

fn spawn(folders: &Folders) -> Result<std::process::Child> {
    let log = folders.open(LOG)?;
    if log.metadata()?.len() > LOG_LIMIT {
        log.set_len(0)?;
    }
    let env = paddock_engines::Env::current();
    let mut daemon = Command::new(crate::child::own_program()?);
    daemon
        .args(["daemon", "run", "--detach"])
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log);
    daemon.envs(INHERITED.iter().filter_map(|name| Some((name, env.get(name)?))));
    daemon.envs(env.path("PADDOCK_HOME").map(|home| ("PADDOCK_HOME", home)));
    daemon.spawn().context("cannot start the daemon")
}

/// Starts `paddock ARGS` in the background, with its errors going to the daemon's log.
pub fn spawn_logged(folders: &Folders, args: &[&str]) -> Result<()> {
    let mut child = crate::child::detach(args, "", Some(folders.open(LOG)?))?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

fn read_line(stream: &mut BufReader<UnixStream>) -> io::Result<String> {
    let mut line = String::new();
    if stream.read_line(&mut line)? == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(line) }
}

fn last_words(folders: &Folders) -> String {
    let log = std::fs::read_to_string(folders.state.join(LOG)).unwrap_or_default();
    log.rsplit("error: ").next().unwrap_or_default().trim().to_owned()
}

fn no_answer(folders: &Folders) -> String {
    format!("the daemon does not answer; see {}", folders.state.join(LOG).display())
}
