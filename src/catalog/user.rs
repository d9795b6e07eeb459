//! What a user adds to the catalog: a folder of catalog files, or a model's own config.

use std::path::Path;
use std::sync::Arc;

use super::hugging_face::{self, Imported};
use super::{Catalog, Checkpoint, Cluster, Weights, file, upsert};
use crate::error::{Error, Result};
use crate::source::{self, File};

impl Catalog {
    /// Adds the folder's YAML files in the order of their names.
    pub fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> =
            entries.map_err(|cause| Error::new(format!("cannot read `{}`: {cause}", folder.display())))?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
        paths.sort();
        if paths.is_empty() {
            return Err(Error::new(format!("`{}` holds no YAML file", folder.display())));
        }
        self.add_files(paths.iter().map(|path| source::read_file(path)).collect::<Result<_>>()?)
    }

    pub fn add_files(&mut self, files: Vec<Arc<File>>) -> Result<()> {
        let mut models = Vec::new();
        for file in files {
            let root = file::root(&file)?;
            match root.get("name").or(root.get("model_type")).is_some() {
                true => models.push(file),
                false => self.add_lists(&file)?,
            }
        }
        // Last, since a model names its workload.
        models.iter().try_for_each(|file| self.add_model(file))
    }

    /// Facts about a cluster that win over every other record of it.
    pub fn state_cluster(&mut self, cluster: Cluster) -> Result<()> {
        cluster.validate().map_err(Error::new)?;
        let cluster = Cluster { gpu: self.gpu(&cluster.gpu)?.name.clone(), ..cluster };
        upsert(&mut self.clusters, vec![cluster.clone()], |cluster| &cluster.name);
        upsert(&mut self.stated_clusters, vec![cluster], |cluster| &cluster.name);
        Ok(())
    }

    /// Makes `typed` a model's name if it is the path of a config. Only for what the user typed:
    /// a recipe must not make us read files outside its tree.
    pub fn add_config(&mut self, typed: &str) -> Result<()> {
        let Some(path) = hugging_face::config_at(Path::new(typed)) else { return Ok(()) };
        let Imported { model, not_understood } = hugging_face::import(&path, None, None)?;
        let formats = model.checkpoints.first().cloned().unwrap_or_default();
        let folder = path.parent().filter(|folder| path.ends_with("config.json") && *folder != Path::new(""));
        let checkpoint =
            Checkpoint { id: folder.map_or(typed.into(), |f| f.display().to_string()), ..formats };
        // A listed model of the same shape brings its drafts and curves.
        let twins = self.models.iter().filter(|known| known.has_shape_of(&model));
        let named = self.model(typed).ok().filter(|known| known.has_shape_of(&model));
        let (model, guess) = match named.or(twins.min_by_key(|known| known.name.len())) {
            Some(twin) => {
                (Arc::clone(twin), Some(format!("{typed} has the shape and drafts of {}", twin.name)))
            }
            None => {
                let ignored = format!("these fields of {typed} do not matter: {}", not_understood.join(", "));
                (Arc::new(model), (!not_understood.is_empty()).then_some(ignored))
            }
        };
        self.configs.push((typed.into(), Weights { model, checkpoint, guess }));
        Ok(())
    }
}
