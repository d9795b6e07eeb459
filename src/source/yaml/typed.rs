//! From a document to a serde type. The type says what each scalar is, so quotes change nothing.

use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::{Entry, Node, Value, scalar};
use crate::error::{Error, Result};

const MAX_ITEMS: usize = 1000;

impl Node {
    /// For a tree from [`parse_unresolved`](super::parse_unresolved).
    pub fn to_typed<T: DeserializeOwned>(&self) -> Result<T> {
        Named { node: self, name: "the file" }.read(std::marker::PhantomData).map_err(|Fault(error)| error)
    }
}

#[derive(Debug)]
struct Fault(Error);

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self(Error::new(format!("{:.1000}", cause.to_string())))
    }
}

type Read<T> = std::result::Result<T, Fault>;

/// A value, and the key that an error calls it by.
#[derive(Clone, Copy)]
struct Named<'a> {
    node: &'a Node,
    name: &'a str,
}

impl<'a> Named<'a> {
    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        seed.deserialize(self).map_err(|Fault(error)| Fault(error.or_at(&self.node.at)))
    }

    fn text(self) -> Read<&'a str> {
        self.node.as_str().ok_or_else(|| self.expected("text"))
    }

    fn whole<N: TryFrom<i64>>(self, most: impl fmt::Display) -> Read<N> {
        let number = self.node.as_str().and_then(integer).and_then(|number| number.try_into().ok());
        number.ok_or_else(|| self.expected(&format!("a whole number from 0 to {most}")))
    }

    fn expected(self, kind: &str) -> Fault {
        Fault(self.node.expected(self.name, kind))
    }
}

/// Leading zeros do not make it octal.
fn integer(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| if let Value::Int(n) = scalar::resolve(text) { Some(n) } else { None })
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| integer(text).map(|n| n as f64)).filter(|number| number.is_finite())
}

impl<'de> de::Deserializer<'de> for Named<'_> {
    type Error = Fault;

    /// Inside a tagged enum no type is known yet, so a scalar is what it looks like.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match &self.node.value {
            Value::Map(_) => self.deserialize_map(visitor),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Text(text) => match (integer(text), scalar::resolve(text)) {
                (Some(number), _) => visitor.visit_i64(number),
                (_, Value::Bool(on)) => visitor.visit_bool(on),
                _ => visitor.visit_str(text),
            },
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_bool(self.node.switch(self.name).map_err(Fault)?)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_u16(self.whole(u16::MAX)?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_u32(self.whole(u32::MAX)?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_u64(self.whole(i64::MAX)?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_f64(self.node.as_str().and_then(finite).ok_or_else(|| self.expected("a number"))?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let items = if self.node.is_null() { &[] } else { self.node.list(self.name).map_err(Fault)? };
        if items.len() > MAX_ITEMS {
            return Err(Fault(Error::new(format!("`{}` has more than {MAX_ITEMS} items", self.name))));
        }
        visitor.visit_seq(Items { items: items.iter(), name: self.name })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_map(Entries { entries: self.node.map(self.name).map_err(Fault)?.iter(), value: self })
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        visitor.visit_enum(self.text()?.into_deserializer())
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 f32 char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct ignored_any
    }
}

struct Items<'a> {
    items: std::slice::Iter<'a, Node>,
    name: &'a str,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.items.next().map(|node| Named { node, name: self.name }.read(seed)).transpose()
    }
}

struct Entries<'a> {
    entries: indexmap::map::Iter<'a, String, Entry>,
    /// That of the key last read.
    value: Named<'a>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some((name, Entry { key_at, node })) = self.entries.next() else { return Ok(None) };
        self.value = Named { node, name };
        let key = Node { value: Value::Text(name.as_str().into()), at: key_at.clone() };
        Named { node: &key, name: "a key" }.read(seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        self.value.read(seed)
    }
}
