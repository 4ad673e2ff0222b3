//! A prior that the user fixes, read field by field so that each error names its field.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Error, Result};

pub struct FixedPrior<'a>(&'a Map<String, Value>);

impl<'a> FixedPrior<'a> {
    pub fn new(json: &'a Value) -> Result<Self> {
        json.as_object().map(Self).ok_or_else(|| Error::Prior("it must be a JSON object".into()))
    }

    pub fn refuse(field: &str, problem: &str) -> Error {
        Error::Prior(format!("`{field}` {problem}"))
    }

    /// Refuses any field but `alpha` and these, so that a misspelt one is not ignored.
    pub fn allow_only(&self, fields: &[&str]) -> Result<()> {
        match self.0.keys().find(|key| *key != "alpha" && !fields.contains(&key.as_str())) {
            Some(key) => {
                let problem =
                    format!("is not a field of this family's prior: alpha, {}", fields.join(", "));
                Err(Self::refuse(key, &problem))
            }
            None => Ok(()),
        }
    }

    pub fn has(&self, field: &str) -> bool {
        self.0.contains_key(field)
    }

    /// A field that must be of type `T` and `valid`, which `wanted` puts in words.
    pub fn get<T: DeserializeOwned>(
        &self,
        field: &str,
        wanted: &str,
        valid: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let missing = || Self::refuse(field, &format!("is missing; it must be {wanted}"));
        let value = T::deserialize(self.0.get(field).ok_or_else(missing)?).ok().filter(valid);
        value.ok_or_else(|| Self::refuse(field, &format!("must be {wanted}")))
    }
}
