//! Reads the forecasts of a job into one table, and lets its layout name the columns.

use super::files::{self, File, MODEL_FROM_PATH, model_of};
use super::hub::{self, Config};
use super::library;
use crate::combine::options::{ColumnOptions, Options};
use crate::combine::schema::read_plan::read_plan;
use crate::combine::schema::vocabulary::{HUB, MODELS};
use crate::table::{Input, Source, Table, is_parquet, stack, stack_distinct};
use crate::text::{folded, inert};
use crate::{Error, Result};
use hedgerow::Monitor;

pub(crate) struct Forecasts {
    pub table: Table,
    /// The user's options, and what the layout adds.
    pub columns: ColumnOptions,
    pub hub: Option<Config>,
    /// The outcomes that were given, or else a hub's for forecasts of numbers.
    pub outcomes: Vec<Input>,
    /// Whether a folder or more than one input was named.
    pub several: bool,
}

/// What a file's header said.
struct Header {
    columns: ColumnOptions,
    /// Whether the file's name is to be a key that names the model.
    needs_key: bool,
    /// Whether its columns of forecasts belong to the model that its name gives.
    is_nameless: bool,
}

fn is_hub(table: &Table) -> bool {
    HUB.iter().all(|name| matches!(table.find(name), Ok(Some(_))))
}

pub(crate) fn read(
    inputs: &[Input],
    outcomes: Option<&Input>,
    options: &Options,
    monitor: &Monitor,
) -> Result<Forecasts> {
    let folder = inputs.iter().filter_map(Input::path).find(|path| path.is_dir());
    let config = folder.map(Config::find).transpose()?.unwrap_or_default();
    let inner = |input: &Input| {
        input
            .path()
            .filter(|path| path.is_dir())
            .map_or_else(|| input.clone(), |path| Input::Path(config.model_output(path)))
    };
    let (inputs, several) =
        (inputs.iter().map(inner).collect::<Vec<_>>(), inputs.len() > 1 || folder.is_some());
    let choose = |source: &mut Source| {
        let mut columns = options.columns.clone();
        let is_nameless = library::recognise(source, &mut columns) && several;
        source.keeps_types = options.output.as_deref().is_some_and(is_parquet);
        // Where files are models, --experts names files and not columns.
        let plan = ColumnOptions {
            experts: if is_nameless { Vec::new() } else { columns.experts.clone() },
            ..columns.clone()
        };
        let (wants, needs_key) = read_plan(&source.heading, &plan, options.keep, several);
        (wants, Header { columns, needs_key, is_nameless })
    };
    let (files, mut remarks) = files::read(&inputs, &options.read, monitor, choose)?;
    let columns = files.iter().find_map(|file| Some(file.read.as_ref().ok()?.1.columns.clone()));
    let mut columns = columns.unwrap_or_else(|| options.columns.clone());
    let mut tables = name_models(files);
    let is_hub_folder = folder.is_some() && tables.iter().flatten().any(is_hub);
    if is_hub_folder {
        hub::submissions::check(&mut tables, &config);
        if tables.iter().any(Result::is_ok) {
            remarks.extend(
                tables
                    .iter()
                    .filter_map(|table| Some(format!("left out a submission: {}", table.as_ref().err()?))),
            );
            tables.retain(Result::is_ok);
        } else if let Some(Err(error)) = tables.first() {
            return Err(Error::Input(format!(
                "every submission was left out, the first since {error}; correct it"
            )));
        }
    }
    let tables: Vec<_> = tables.into_iter().collect::<Result<_>>()?;
    // A column that takes another role than its usual one needs each file's own rows.
    let is_usual = columns.model.is_none() && columns.value.is_none() && columns.target.is_none();
    let lacks_model = tables.iter().all(|table| matches!(table.find(MODELS[0]), Ok(None)));
    let mut table = match is_hub_folder && is_usual && lacks_model {
        true => stack_distinct(tables, MODEL_FROM_PATH, HUB[2])?,
        false => stack(tables)?,
    };
    table.remarks.extend(remarks.iter().map(|remark| inert(remark)));
    let hub = is_hub(&table).then_some(config);
    let target_data = || hub.as_ref().map(|config| config.outcomes(false)).unwrap_or_default();
    let outcomes = outcomes.map_or_else(target_data, |input| vec![input.clone()]);
    if let Some(config) = hub.as_ref().filter(|_| !columns.strict) {
        hub::name_columns(&mut table, config, &mut columns, &outcomes)?;
    }
    Ok(Forecasts { table, columns, hub, outcomes, several })
}

/// Gives each table the model that only its path names.
fn name_models(files: Vec<File<Header>>) -> Vec<Result<Table>> {
    let mut models: Vec<_> =
        files.iter().map(|file| file.input.path().map(model_of).unwrap_or_default()).collect();
    let folder =
        |file: &File<Header>| Some(file.input.path()?.parent()?.file_name()?.to_string_lossy().into_owned());
    let folders: Vec<_> = files.iter().map(|file| folder(file).unwrap_or_default()).collect();
    // Where files of one name lie in several folders, the folders are the models.
    let mut homes = foldhash::HashMap::default();
    if models.iter().zip(&folders).any(|(model, folder)| *homes.entry(model).or_insert(folder) != folder) {
        models = folders;
    }
    let named = |(file, model): (File<Header>, String)| {
        let (mut table, Header { columns, needs_key, is_nameless }) = file.read?;
        let target = folded(columns.target.as_deref().unwrap_or("y"));
        if needs_key && !model.is_empty() {
            table.add_constant(MODEL_FROM_PATH, &model);
        } else if is_nameless && table.find_any(&MODELS)?.is_none() {
            let forecasts = table
                .columns
                .iter_mut()
                .filter(|own| own.slot.is_some() && own.keys.is_none() && folded(&own.name) != target);
            forecasts.for_each(|own| own.model.clone_from(&model));
        }
        Ok(table)
    };
    files.into_iter().zip(models).map(named).collect()
}
