//! Finds the keys that an object gives more than once, which a parsed value no longer shows.

use std::collections::HashSet;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::pointer;

/// Their pointers, each once.
pub(super) fn find(text: &str) -> serde_json::Result<Vec<String>> {
    let mut found = Vec::new();
    let finder = DuplicateFinder {
        path: String::new(),
        found: &mut found,
    };
    finder.deserialize(&mut serde_json::Deserializer::from_str(text))?;
    Ok(found)
}

struct DuplicateFinder<'a> {
    path: String,
    found: &'a mut Vec<String>,
}

impl<'de> DeserializeSeed<'de> for DuplicateFinder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for DuplicateFinder<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    pass_over!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for index in 0_usize.. {
            let item = DuplicateFinder {
                path: pointer::child(&self.path, index),
                found: self.found,
            };
            if items.next_element_seed(item)?.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let mut seen = HashSet::new();
        let mut reported = HashSet::new();
        while let Some(key) = fields.next_key::<String>()? {
            let path = pointer::child(&self.path, &key);
            if !seen.contains(&key) {
                seen.insert(key);
            } else if !reported.contains(&key) {
                reported.insert(key);
                self.found.push(path.clone());
            }
            fields.next_value_seed(DuplicateFinder {
                path,
                found: self.found,
            })?;
        }
        Ok(())
    }
}
