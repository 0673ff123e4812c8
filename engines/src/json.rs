//! Borrowing building blocks for vendors' records.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A JSON string. JavaScript vendors cut strings between the halves of a surrogate pair, which `str` refuses.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Text<'a>(Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Content::<de::IgnoredAny>::deserialize(from)? {
            Content::Text(text) => Ok(text),
            Content::Blocks(_) => Err(de::Error::custom("expected a string")),
        }
    }
}

/// A message's content: a string, or a list of blocks. Unlike `#[serde(untagged)]`, it buffers nothing.
pub(crate) enum Content<'a, B> {
    Text(Text<'a>),
    Blocks(Vec<B>),
}

impl<B> Default for Content<'_, B> {
    fn default() -> Self {
        Content::Blocks(Vec::new())
    }
}

impl<B> Content<'_, B> {
    pub fn blocks(&self) -> &[B] {
        match self {
            Content::Text(_) => &[],
            Content::Blocks(blocks) => blocks,
        }
    }

    /// The string, or the pieces that `piece` finds in the blocks, one to a line.
    pub fn text<'s>(&'s self, piece: impl Fn(&'s B) -> Option<&'s str>) -> Cow<'s, str> {
        match self {
            Content::Text(text) => Cow::Borrowed(text),
            Content::Blocks(blocks) => blocks.iter().filter_map(piece).collect::<Vec<_>>().join("\n").into(),
        }
    }
}

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Content<'a, B> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor<B>(PhantomData<B>);
        impl<'de, B: Deserialize<'de>> de::Visitor<'de> for Visitor<B> {
            type Value = Content<'de, B>;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or a list")
            }
            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(Text(lossy(bytes))))
            }
            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(Text(lossy(bytes).into_owned().into())))
            }
            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Content::Blocks)
            }
        }
        from.deserialize_bytes(Visitor(PhantomData))
    }
}

/// Half a surrogate pair comes as three bytes, and is one lost character.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let begins_character = |invalid: &[u8]| invalid.first().is_some_and(|byte| byte & 0xc0 != 0x80);
        let mark = |invalid| if begins_character(invalid) { "\u{fffd}" } else { "" };
        bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), mark(chunk.invalid())]).collect()
    })
}

/// A block of which only the text matters.
#[derive(Deserialize)]
pub(crate) struct TextBlock<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
}

/// Parses a value that was set aside, if it has the expected shape.
pub(crate) fn parse<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// The text of a value that was set aside: a string, or a list of text blocks.
pub(crate) fn text_of(raw: Option<&RawValue>) -> String {
    let content = parse::<Content<TextBlock>>(raw).unwrap_or_default();
    content.text(|block| block.text.as_deref()).into_owned()
}
