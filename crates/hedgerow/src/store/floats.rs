//! A list of floats as one string of little-endian bytes, which is quicker to encode than each apart.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;

pub(crate) struct Floats<'a>(pub Cow<'a, [f64]>);

impl<'a> From<&'a Vec<f64>> for Floats<'a> {
    fn from(values: &'a Vec<f64>) -> Self {
        Self(values.into())
    }
}

impl From<Vec<f64>> for Floats<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self(values.into())
    }
}

impl From<Floats<'_>> for Vec<f64> {
    fn from(values: Floats) -> Self {
        values.0.into_owned()
    }
}

impl Serialize for Floats<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(
            self.0.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().as_flattened(),
        )
    }
}

impl<'de> Deserialize<'de> for Floats<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = <&[u8]>::deserialize(deserializer)?.as_chunks().0;
        Ok(Self(values.iter().copied().map(f64::from_le_bytes).collect()))
    }
}
