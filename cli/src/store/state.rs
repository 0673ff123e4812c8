//! `state.db`.

use std::path::Path;

use anyhow::Result;
use paddock_engines::{Engine, Home, Receipt, Time};
use rusqlite::{Connection, OptionalExtension, params};
use rusqlite_migration::M;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{StoredSession, path_at, path_bytes};
use crate::folders::Folders;
use crate::hook_log::Cursor;

pub struct StateStore {
    db: Connection,
}

#[derive(Clone)]
pub struct KnownHome {
    pub engine: &'static dyn Engine,
    pub home: Home,
    pub since: Time,
}

/// What is known of the hooks in one settings folder.
#[derive(Default)]
pub struct Install {
    pub receipt: Receipt,
    pub installed_at: Option<Time>,
    pub heard_at: Option<Time>,
}

impl StateStore {
    pub fn open(folders: &Folders) -> Result<StateStore> {
        let migrations = [include_str!("state-1.sql"), include_str!("state-2.sql")];
        Ok(StateStore { db: super::open(folders, "state.db", migrations.map(M::up).into())? })
    }

    /// Returns whether it is new.
    pub fn remember_home(&self, engine: &dyn Engine, home: &Home, since: Time) -> Result<bool> {
        let (name, config, data) = (engine.name(), path_bytes(&home.config), path_bytes(&home.data));
        let mut known =
            self.db.prepare_cached("SELECT 1 FROM homes WHERE engine = ? AND config = ? AND data = ?")?;
        Ok(!known.exists(params![name, config, data])?
            && self.db.execute(
                "INSERT OR IGNORE INTO homes VALUES (?, ?, ?, ?)",
                params![name, config, data, since.0],
            )? > 0)
    }

    pub fn homes(&self) -> Result<Vec<KnownHome>> {
        let mut query =
            self.db.prepare_cached("SELECT engine, config, data, since FROM homes ORDER BY rowid")?;
        let homes = query.query_map([], |row| {
            let (home, since) =
                (Home { config: path_at(row, 1)?, data: path_at(row, 2)? }, Time(row.get(3)?));
            Ok(paddock_engines::engine(row.get_ref(0)?.as_str()?).map(|engine| KnownHome {
                engine,
                home,
                since,
            }))
        })?;
        Ok(homes.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    pub fn install(&self, engine: &str, config: &Path) -> Result<Install> {
        let sql = "SELECT receipt, installed_at, heard_at FROM installs WHERE engine = ? AND config = ?";
        let row: Option<(Option<String>, Option<i64>, Option<i64>)> =
            self.db.query_row(sql, params![engine, path_bytes(config)], |row| row.try_into()).optional()?;
        let (receipt, installed_at, heard_at) = row.unwrap_or_default();
        Ok(Install {
            receipt: receipt.map(|receipt| serde_json::from_str(&receipt)).transpose()?.unwrap_or_default(),
            installed_at: installed_at.map(Time),
            heard_at: heard_at.map(Time),
        })
    }

    /// Without a `receipt`, the earlier one stands.
    pub fn record_install(&self, engine: &str, config: &Path, receipt: Option<&Receipt>) -> Result<()> {
        self.db.execute(
            "INSERT INTO installs (engine, config, receipt, installed_at) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET receipt = ifnull(?3, receipt), installed_at = ?4",
            params![
                engine,
                path_bytes(config),
                receipt.map(serde_json::to_string).transpose()?,
                Time::now().0
            ],
        )?;
        Ok(())
    }

    pub fn record_heard(&self, engine: &str, config: &Path, at: Time) -> Result<()> {
        let sql = "INSERT INTO installs (engine, config, heard_at) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET heard_at = ?3";
        self.db.prepare_cached(sql)?.execute(params![engine, path_bytes(config), at.0])?;
        Ok(())
    }

    pub fn agents<A: DeserializeOwned>(&self) -> Result<Vec<A>> {
        let mut query = self.db.prepare("SELECT data FROM agents ORDER BY rowid")?;
        query.query_and_then([], |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?))?.collect()
    }

    /// The name of the agent that last ran a session, and how it did.
    pub fn launch<L: DeserializeOwned>(&self, engine: &str, session: &str) -> Result<Option<(String, L)>> {
        let sql = "SELECT name, data FROM launches WHERE engine = ? AND session = ?";
        let row: Option<(String, String)> =
            self.db.query_row(sql, [engine, session], |row| row.try_into()).optional()?;
        row.map(|(name, data)| Ok((name, serde_json::from_str(&data)?))).transpose()
    }

    pub fn record_launch(
        &self,
        engine: &str,
        session: &str,
        name: &str,
        launch: &impl Serialize,
    ) -> Result<()> {
        let sql = "INSERT INTO launches VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET name = ?3, data = ?4 WHERE name != ?3 OR data != ?4";
        self.db.prepare_cached(sql)?.execute([engine, session, name, &serde_json::to_string(launch)?])?;
        Ok(())
    }

    /// Removes how `sessions` were run, and all trace of earlier rows.
    pub(super) fn forget(&mut self, sessions: &[StoredSession], for_good: bool) -> Result<()> {
        let transaction = self.db.transaction()?;
        for StoredSession { engine, id, .. } in sessions {
            transaction.execute("DELETE FROM launches WHERE engine = ? AND session = ?", [engine, id])?;
            if for_good {
                transaction.execute("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", [engine, id])?;
            }
        }
        transaction.commit()?;
        super::forget::scrub(&self.db)
    }

    pub(super) fn forgotten(&self) -> Result<Vec<(String, String)>> {
        let mut query = self.db.prepare("SELECT engine, session FROM forgotten")?;
        Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    pub fn mark<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let data: Option<String> = self
            .db
            .query_row("SELECT data FROM marks WHERE name = ?", [name], |row| row.get(0))
            .optional()?;
        Ok(data.map(|data| serde_json::from_str(&data)).transpose()?)
    }

    pub fn set_mark(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.db
            .execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", [name, &serde_json::to_string(value)?])?;
        Ok(())
    }

    pub fn hook_cursor(&self) -> Result<Cursor> {
        Ok(serde_json::from_str(
            &self.db.query_row("SELECT data FROM hook_cursor", [], |row| row.get::<_, String>(0))?,
        )?)
    }

    /// Saves the agents, by id, together with the place in the hook log that they reflect. `None` deletes one.
    pub fn save(&mut self, agents: &[(String, Option<String>)], cursor: &Cursor) -> Result<()> {
        let transaction = self.db.transaction()?;
        transaction.execute("UPDATE hook_cursor SET data = ?", [serde_json::to_string(cursor)?])?;
        for (id, data) in agents {
            match data {
                Some(data) => transaction.execute(
                    "INSERT INTO agents VALUES (?1, ?2) ON CONFLICT DO UPDATE SET data = ?2",
                    [id, data],
                )?,
                None => transaction.execute("DELETE FROM agents WHERE id = ?", [id])?,
            };
        }
        Ok(transaction.commit()?)
    }
}
