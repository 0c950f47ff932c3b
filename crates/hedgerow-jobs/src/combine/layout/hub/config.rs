//! What a hub says of itself, in `hub-config` and `model-metadata`. The hubverse schemas define both.

use crate::text::{folded, inert};
use crate::{Error, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    /// The hub's folder, if the job was given one.
    pub root: Option<PathBuf>,
    admin: Value,
    tasks: Value,
}

fn json(path: &Path) -> Result<Value> {
    let name = inert(&path.to_string_lossy());
    match std::fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes)
            .map_err(|error| Error::Input(format!("{name}: this is not JSON ({error}); correct it"))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Value::Null),
        Err(error) => Err(Error::file(name, &error)),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Config {
    /// The configuration in a folder, or else beside it.
    pub fn find(folder: &Path) -> Result<Self> {
        let is_root = ["hub-config", "model-output"].iter().any(|inner| folder.join(inner).is_dir());
        let root = if is_root { folder.into() } else { folder.join("..") };
        let (admin, tasks) =
            (json(&root.join("hub-config/admin.json"))?, json(&root.join("hub-config/tasks.json"))?);
        Ok(Self { root: Some(root), admin, tasks })
    }

    /// Where the forecasts are, if `folder` is the whole hub.
    pub fn model_output(&self, folder: &Path) -> PathBuf {
        let inner = folder.join(self.admin["model_output_dir"].as_str().unwrap_or("model-output"));
        if inner.is_dir() { inner } else { folder.into() }
    }

    fn model_tasks(&self) -> impl Iterator<Item = &Value> {
        items(&self.tasks["rounds"]).flat_map(|round| items(&round["model_tasks"]))
    }

    /// Whether a column is one of the hub's task ids; `None` if the hub does not say.
    pub fn is_task_id(&self, name: &str) -> Option<bool> {
        self.model_tasks().map(|task| task["task_ids"].get(name).is_some()).reduce(|any, own| any || own)
    }

    /// The column that names each round.
    pub fn origin(&self) -> Option<&str> {
        items(&self.tasks["rounds"]).find(|round| round["round_id_from_variable"] == true)?["round_id"]
            .as_str()
    }

    fn of_target(&self, target: &str) -> Option<(&Value, &Value)> {
        let all = || {
            self.model_tasks()
                .flat_map(|task| items(&task["target_metadata"]).map(move |about| (task, about)))
        };
        let is_named = |own: &(&Value, &Value)| {
            own.1["target_keys"].as_object().is_some_and(|keys| keys.values().any(|key| key == target))
        };
        all().filter(is_named).last().or_else(|| all().next().filter(|_| target.is_empty()))
    }

    /// What a target's horizons count: `day`, `week` or `month`.
    pub fn time_unit(&self, target: &str) -> Option<&str> {
        self.of_target(target)?.1["time_unit"].as_str()
    }

    /// Whether a submission may hold this output type for a target.
    pub fn takes(&self, target: &str, output_type: &str) -> bool {
        self.of_target(target).is_none_or(|own| own.0["output_type"].get(output_type).is_some())
    }

    /// The nearest value that a submission may hold.
    pub fn allowed(&self, target: &str, output_type: &str, value: f64) -> f64 {
        let Some(rule) = self.of_target(target).map(|own| &own.0["output_type"][output_type]["value"]) else {
            return value;
        };
        let value = if rule["type"] == "integer" { value.round() } else { value };
        value
            .max(rule["minimum"].as_f64().unwrap_or(f64::MIN))
            .min(rule["maximum"].as_f64().unwrap_or(f64::MAX))
    }

    /// Whether a model combines the hub's other models. Without metadata, it must be named as the hub's ensemble.
    pub fn is_ensemble(&self, model: &str) -> bool {
        let Some(root) = &self.root else { return false };
        let text = |ending| {
            std::fs::read_to_string(root.join("model-metadata").join(format!("{model}.{ending}"))).ok()
        };
        // A strict YAML parser misses these fields in some real hubs' files.
        let about = text("yml").or_else(|| text("yaml")).unwrap_or_default().to_lowercase();
        let field = |key: &str| {
            let value =
                about.lines().find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
            value.split(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty())
        };
        let declared = field("ensemble_of_hub_models").map(|value| ["true", "yes"].contains(&value));
        let is_designated = field("team_model_designation") == Some("ensemble");
        let (model, hub) = (model.to_lowercase(), folded(self.admin["name"].as_str().unwrap_or_default()));
        let is_own = |(team, name): (&str, &str)| {
            name.contains("ensemble") && (model.contains("hub") || hub.split('_').any(|word| word == team))
        };
        declared.unwrap_or_else(|| is_designated || model.split_once('-').is_some_and(is_own))
    }
}
