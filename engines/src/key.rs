//! Stable identities for events.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Names one fact. It is a hash of the vendor's own ids, so every read of a record gives the same key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u64);

impl Key {
    /// The key of a top-level name.
    pub fn of(name: impl AsRef<[u8]>) -> Key {
        Key::default().child(name)
    }

    /// The key of `name` within this key.
    pub fn child(self, name: impl AsRef<[u8]>) -> Key {
        Key(xxh3_64_with_seed(name.as_ref(), self.0))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() { to.collect_str(self) } else { to.serialize_u64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            u64::from_str_radix(&String::deserialize(from)?, 16).map(Key).map_err(de::Error::custom)
        } else {
            u64::deserialize(from).map(Key)
        }
    }
}
