//! What is known, and how a model is added: `list`, `explain` and `import`.

use std::path::{Path, PathBuf};

use super::Sweepcast;
use super::options::{invalid, parsed};
use crate::catalog::hugging_face;
use crate::check::Rule;
use crate::cost::weights::checkpoint_size;
use crate::document::{Clusters, Explanation, Gpus, Import, Models, Rules};
use crate::error::{Error, Result};
use crate::source::output;
use crate::units::Bytes;

/// The options of `import`.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct ImportOptions {
    /// A config.json, the folder that holds it, or a Hugging Face id to download it from
    pub config: PathBuf,
    /// A similar model, which lends its draft if the config has none
    #[cfg_attr(feature = "cli", arg(long, value_name = "MODEL"))]
    pub like: Option<String>,
    /// The checkpoint's published size, such as 1561GB, to test the shapes against. By default, its index's
    #[cfg_attr(feature = "cli", arg(long))]
    pub size: Option<String>,
    /// The model's name in the catalog. By default, that of the id or of the config's folder
    #[cfg_attr(feature = "cli", arg(long))]
    pub name: Option<String>,
    /// The YAML file to write; `--catalog` takes its folder
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub out: PathBuf,
    /// Replace the file if it exists
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
}

impl Sweepcast {
    /// What `list models` prints.
    pub fn models(&self) -> Models {
        Models::new(&self.catalog)
    }

    /// What `list gpus` prints.
    pub fn gpus(&self) -> Gpus {
        Gpus::new(&self.catalog)
    }

    /// What `list clusters` prints.
    pub fn clusters(&self) -> Clusters {
        Clusters::new(&self.catalog)
    }

    /// What `list rules` prints.
    pub fn rules(&self) -> Rules {
        Rules::all()
    }

    /// What `explain` prints.
    pub fn explain(&self, rule: &str) -> Result<Explanation> {
        Rule::named(rule).map(Explanation::new)
    }

    /// Writes a new model's catalog file from its Hugging Face config, as `import` does.
    pub fn import(&self, options: &ImportOptions) -> Result<Import> {
        let ImportOptions { config, like, size, name, out, force } = options;
        let published: Option<Bytes> = parsed("size", size.as_ref())?;
        if name.as_deref() == Some("") {
            return Err(invalid("name", "", "a value is required"));
        }
        let is_yaml = out.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
        let (true, Some(file_name)) = (is_yaml, out.file_name().and_then(|name| name.to_str())) else {
            return Err(Error::new("`--out` must name a file that ends in .yaml"));
        };
        let like = like.as_ref().map(|name| self.catalog.model(name)).transpose()?;
        let on_disk = hugging_face::config_at(config).or_else(|| config.exists().then(|| config.clone()));
        let id = config.to_str().filter(|id| on_disk.is_none() && hugging_face::is_id(id));
        let path = id.map(hugging_face::download).transpose()?.or(on_disk).unwrap_or(config.clone());
        let name = name.clone().or_else(|| Some(id?.rsplit('/').next()?.to_lowercase()));
        let mut imported = hugging_face::import(&path, name.as_deref(), like.map(|like| &**like))?;
        let published = if published.is_some() { published } else { hugging_face::indexed_size(&path)? };
        let model = &mut imported.model;
        if let Some(id) = id {
            model.source = format!("config.json of {id}");
            model.checkpoints.iter_mut().for_each(|checkpoint| checkpoint.id = id.into());
        }
        self.catalog
            .check_names(model)
            .map_err(|cause| Error::new(format!("{cause}; give another `--name`")))?;
        model.checkpoints.iter_mut().for_each(|checkpoint| checkpoint.size_gib = published.map(Bytes::gib));
        let size = model.checkpoints.first().map(|first| checkpoint_size(model, first)).unwrap_or_default();
        let text = serde_yaml::to_string(model).map_err(|error| Error::new(error.to_string()))?;
        let folder = out.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        output::write_all(folder, &[(file_name.into(), text.into())], *force)?;
        Ok(Import::new(imported, out, size, published))
    }
}
