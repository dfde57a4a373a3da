//! How a figure's unit of clustering gets into JSON. A figure does not hold the name that its suite
//! has for a cluster, so that is filled in when a whole row is written.

use repeval_core::Cluster;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::statistics::Unit;

const UNNAMED_CLUSTER: &str = "cluster";

pub(super) fn serialize<S: Serializer>(
    unit: &Option<Unit>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let word = unit.map(|unit| match unit {
        Unit::Trial => "trial",
        Unit::Task => "task",
        Unit::Cluster => UNNAMED_CLUSTER,
    });
    word.serialize(serializer)
}

/// Gives every `unit` within `figures` the name `family` or `tags.NAME`, where that is meant.
pub(super) fn name_units(figures: &mut Value, cluster: &Cluster) {
    match figures {
        Value::Array(items) => items.iter_mut().for_each(|item| name_units(item, cluster)),
        Value::Object(fields) => {
            for (key, value) in fields {
                if key == "unit" && *value == UNNAMED_CLUSTER {
                    *value = Unit::Cluster.name(cluster).into();
                }
                name_units(value, cluster);
            }
        }
        _ => {}
    }
}
