//! Compiles each schema once, however many tasks and threads share it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use repeval_core::Schema;

use super::{Contract, ContractError};

/// Keeps memory flat when every task has a schema of its own.
const CAPACITY: usize = 512;

#[derive(Default)]
pub struct Contracts {
    by_hash: Mutex<HashMap<String, Arc<Contract>>>,
}

impl Contracts {
    pub fn get(&self, schema: &Arc<Schema>) -> Result<Arc<Contract>, ContractError> {
        let mut by_hash = self.by_hash.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contract) = by_hash.get(&schema.hash) {
            return Ok(contract.clone());
        }
        if by_hash.len() == CAPACITY {
            by_hash.clear();
        }
        let contract = Arc::new(Contract::compile(schema.clone())?);
        by_hash.insert(schema.hash.clone(), contract.clone());
        Ok(contract)
    }
}
