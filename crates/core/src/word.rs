//! Enums with one spelling in manifests, SQL, flags and JSON.

/// One of a fixed set of words.
pub trait Word: Copy + Into<&'static str> + strum::VariantArray {
    /// The word as users write it.
    fn as_str(self) -> &'static str {
        self.into()
    }

    fn parse(text: &str) -> Option<Self> {
        Self::VARIANTS
            .iter()
            .copied()
            .find(|word| word.as_str() == text)
    }

    fn all() -> impl Iterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// Like [`Word::parse`], with a message that offers the nearest word.
    fn parse_or_hint(text: &str) -> Result<Self, UnknownWord> {
        Self::parse(text).ok_or_else(|| UnknownWord {
            given: text.to_owned(),
            hint: crate::text::choose_from(text, Self::all().map(Self::as_str)),
        })
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("`{given}` is not known here: {hint}")]
pub struct UnknownWord {
    given: String,
    hint: String,
}

/// Declares a [`Word`] enum, spelled in snake case.
#[macro_export]
macro_rules! word {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($body:tt)* }) => {
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            strum::Display, strum::IntoStaticStr, strum::VariantArray,
        )]
        #[strum(serialize_all = "snake_case")]
        $(#[$meta])*
        $vis enum $name { $($body)* }

        impl $crate::Word for $name {}

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str($crate::Word::as_str(*self))
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                <Self as $crate::Word>::parse_or_hint(&text).map_err(serde::de::Error::custom)
            }
        }
    };
}
