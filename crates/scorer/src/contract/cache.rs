//! Compiles each schema once, however many tasks and threads share it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use repeval_core::{Schema, json};
use serde_json::Value;

use super::{Contract, ContractError};

/// Keeps memory flat when every task has a schema of its own.
const CAPACITY: usize = 512;

#[derive(Default)]
pub struct Contracts {
    /// By a schema's hash, or by the text of one that comes without a hash.
    compiled: Mutex<HashMap<String, Arc<Contract>>>,
}

impl Contracts {
    pub fn get(&self, schema: &Arc<Schema>) -> Result<Arc<Contract>, ContractError> {
        self.get_or_compile(&schema.hash, || schema.clone())
    }

    pub(crate) fn of_value(&self, schema: &Value) -> Result<Arc<Contract>, ContractError> {
        self.get_or_compile(&json::to_text(schema), || {
            Schema::new(schema.clone()).into()
        })
    }

    fn get_or_compile(
        &self,
        key: &str,
        schema: impl FnOnce() -> Arc<Schema>,
    ) -> Result<Arc<Contract>, ContractError> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contract) = compiled.get(key) {
            return Ok(contract.clone());
        }
        if compiled.len() == CAPACITY {
            compiled.clear();
        }
        let contract = Arc::new(Contract::compile(schema())?);
        compiled.insert(key.to_owned(), contract.clone());
        Ok(contract)
    }
}
