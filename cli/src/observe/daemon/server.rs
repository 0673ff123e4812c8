//! The daemon's socket.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use paddock_engines::Env;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};

use super::work::{Wake, Work};
use super::{Greeting, LOCK, Reply, Request, SOCKET, VERSION};
use crate::folders::Folders;

const REQUEST_LIMIT: u64 = 4 << 20;
/// How often the daemon checks that its state folder has not been deleted under it.
const SOCKET_CHECK: Duration = Duration::from_secs(5);

/// Runs the daemon until it is stopped. Returns false at once if another is running.
pub fn run(folders: &Folders, env: &Env) -> Result<bool> {
    let lock = folders.open(LOCK)?;
    if lock.try_lock().is_err() {
        return Ok(false);
    }
    std::env::set_current_dir(&folders.state)?;
    let (wakes, woken) = mpsc::channel();
    let (news, subscribed) = watch::channel(0);
    let work = Work::open(folders, env, wakes.clone(), news)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (listener, ours) = {
        let _context = runtime.enter();
        // Whoever holds the lock owns the name, so a socket that is there was left by a crash.
        let _ = fs::remove_file(SOCKET);
        let listener = UnixListener::bind(SOCKET).context("cannot open the daemon's socket")?;
        fs::set_permissions(SOCKET, Permissions::from_mode(0o600))?;
        (listener, fs::metadata(SOCKET)?.ino())
    };
    let socket = folders.state.join(SOCKET);
    let is_ours = || socket.metadata().is_ok_and(|facts| facts.ino() == ours);

    let (is_working, work_ended) = oneshot::channel::<()>();
    let worker = std::thread::spawn(move || {
        work.run(&woken);
        drop(is_working);
    });
    let served = runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut check = tokio::time::interval(SOCKET_CHECK);
        tokio::pin!(work_ended);
        loop {
            tokio::select! {
                Ok((stream, _)) = listener.accept() => drop(tokio::spawn(serve(stream, wakes.clone(), subscribed.clone()))),
                _ = check.tick() => if !is_ours() { break },
                _ = &mut work_ended => break,
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        anyhow::Ok(true)
    });
    let _ = wakes.send(Wake::Stop);
    let _ = worker.join();
    if is_ours() {
        fs::remove_file(SOCKET)?;
    }
    // Connections close last, so a client that asked for a stop can start a successor at once.
    drop(lock);
    drop(runtime);
    served
}

async fn serve(stream: UnixStream, wakes: mpsc::Sender<Wake>, mut news: watch::Receiver<u64>) -> Result<()> {
    let mut stream = BufReader::new(stream);
    send(&mut stream, &Greeting { version: VERSION.to_owned(), pid: std::process::id() }).await?;
    let mut line = String::new();
    (&mut stream).take(REQUEST_LIMIT).read_line(&mut line).await?;
    let (reply, replied) = oneshot::channel::<Reply>();
    wakes.send(match serde_json::from_str(&line)? {
        Request::Ask(question) => Wake::Asked(question, reply),
        Request::Stop => {
            wakes.send(Wake::Stop)?;
            return std::future::pending().await;
        }
        Request::Subscribe => loop {
            let seq = *news.borrow_and_update();
            send(&mut stream, &seq).await?;
            tokio::select! {
                changed = news.changed() => changed?,
                _ = stream.read_u8() => return Ok(()),
            }
        },
    })?;
    tokio::select! {
        reply = replied => send(&mut stream, &reply?).await,
        _ = stream.read_u8() => Ok(()),
    }
}

async fn send(stream: &mut BufReader<UnixStream>, message: &impl Serialize) -> Result<()> {
    Ok(stream.write_all((serde_json::to_string(message)? + "\n").as_bytes()).await?)
}
