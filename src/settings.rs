//! `sweepcast.yaml`: a repository's rule levels, cluster facts, catalog files and calibration.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::catalog::{self, Calibration, Catalog, Cluster};
use crate::check::{Level, Levels};
use crate::error::{Error, Result};
use crate::recipe::Target;
use crate::source::{File, Tree};

const NAME: &str = "sweepcast.yaml";
const MAX_CATALOG_MIB: usize = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stated {
    #[serde(rename = "schema")]
    _schema: u32,
    #[serde(default)]
    rules: IndexMap<String, Level>,
    #[serde(default)]
    clusters: Vec<Cluster>,
    #[serde(default)]
    catalog: Vec<String>,
    calibration: Option<String>,
}

/// A settings file, and the tree that its paths cannot leave: it may come from a stranger's pull request.
pub struct Settings {
    tree: Tree,
    file: Arc<File>,
}

impl Settings {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let tree = Tree::folder(folder)?;
        Ok(Self { file: tree.read(&path.file_name().unwrap_or_default().to_string_lossy())?, tree })
    }

    /// The nearest to the target, in its revision. Outside a repository the search ends at the current folder.
    pub fn find(target: &Target) -> Result<Option<Self>> {
        let folder = target.folder()?;
        let current = Path::new(".").canonicalize().ok().filter(|current| folder.starts_with(current));
        let root = Tree::repository(&folder).ok().or(current.as_deref()).unwrap_or(&folder);
        // Reading the target says why it cannot be read.
        let Ok(tree) = target.tree(root) else { return Ok(None) };
        let folders = folder.strip_prefix(root).into_iter().flat_map(Path::ancestors);
        let mut paths = folders.map(|folder| folder.join(NAME).to_string_lossy().replace('\\', "/"));
        let file = paths.find(|path| tree.exists(path)).map(|path| tree.read(&path)).transpose()?;
        Ok(file.map(|file| Self { tree, file }))
    }

    /// Extends the catalog, and gives the rules' levels.
    pub fn apply(&self, catalog: &mut Catalog) -> Result<Levels> {
        let stated: Stated = catalog::parse(&self.file)?;
        let on = |words: &str, error: Error| error.or_at(&catalog::line_with(&self.file, words));
        let mut files = Vec::new();
        for path in &stated.catalog {
            files.extend(self.catalog_files(path).map_err(|error| on(path, error))?);
            if files.iter().map(|file| file.text.len()).sum::<usize>() > MAX_CATALOG_MIB << 20 {
                let cause = format!("the catalog files are larger than {MAX_CATALOG_MIB} MiB together");
                return Err(on(path, Error::new(cause)));
            }
        }
        catalog.add_files(files)?;
        for cluster in stated.clusters {
            let name = cluster.name.clone();
            catalog.state_cluster(cluster).map_err(|error| on(&name, error))?;
        }
        if let Some(path) = &stated.calibration {
            let file =
                self.beside(path).and_then(|path| self.tree.read(&path)).map_err(|error| on(path, error))?;
            catalog.calibrate(Calibration::read(&file, &catalog.calibration)?);
        }
        let mut levels = Levels::default();
        for (name, level) in &stated.rules {
            levels.set(name, *level).map_err(|error| on(&format!("{name}:"), error))?;
        }
        Ok(levels)
    }

    fn beside(&self, path: &str) -> Result<String> {
        Tree::join(self.file.path.rsplit_once('/').map_or("", |(folder, _)| folder), path)
    }

    /// One file, or the YAML files of a folder.
    fn catalog_files(&self, path: &str) -> Result<Vec<Arc<File>>> {
        let path = self.beside(path)?;
        let mut paths = self.tree.list(&path);
        paths.retain(|path| (path.ends_with(".yaml") || path.ends_with(".yml")) && *path != self.file.path);
        if paths.is_empty() {
            paths.push(path);
        }
        paths.iter().map(|path| self.tree.read(path)).collect()
    }
}
