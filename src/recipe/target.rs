//! Decides what a path is, and reads the points it holds.

use std::path::{Path, PathBuf};

use super::checkout::{Checkout, PROJECT_FOLDER};
use super::{Point, master, srt};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::source::{self, Tree, yaml};

#[derive(Debug, Default)]
pub struct Target {
    /// A checkout, a master config or an srt-slurm recipe. Empty means the current folder.
    pub path: PathBuf,
    /// A master config's key, or a pattern with `*` and `?`.
    pub config: Option<String>,
}

/// Every point of the target, in the order of its files.
pub fn read(target: &Target, catalog: &Catalog) -> Result<Vec<Point>> {
    let path = if target.path.as_os_str().is_empty() { Path::new(".") } else { &target.path };
    let config = target.config.as_deref();
    if path.is_dir() { read_folder(path, config, catalog) } else { read_yaml_file(path, config, catalog) }
}

fn read_folder(path: &Path, config: Option<&str>, catalog: &Catalog) -> Result<Vec<Point>> {
    let tree = Tree::folder(checkout_root(&real_path(path)?))?;
    let checkout = Checkout::open(&tree, catalog)?;
    let masters = checkout.master_paths();
    if masters.is_empty() {
        return Err(Error::new(format!(
            "`{}` has no master config (`configs/*-master.yaml`); name a checkout, a master config or a recipe",
            path.display()
        )));
    }
    master::points(&checkout, &masters, config)
}

fn read_yaml_file(path: &Path, config: Option<&str>, catalog: &Catalog) -> Result<Vec<Point>> {
    let root = yaml::parse(&source::read_file(path)?)?.root;
    if master::is_master(&root) {
        return read_master(&real_path(path)?, config, catalog);
    }
    if !srt::is_recipe(&root) {
        let cause =
            "this is neither a master config (entries with `scenarios`) nor a recipe (`roles` or `base`)";
        return Err(Error::at(&root.at, cause));
    }
    match config {
        Some(_) => Err(Error::new(format!("`{}` is a recipe, so it has no config keys", path.display()))),
        None => srt::lone_points(&root, catalog),
    }
}

/// A master config finds its recipes in the checkout around it, or else beside itself.
fn read_master(file: &Path, config: Option<&str>, catalog: &Catalog) -> Result<Vec<Point>> {
    let folder = file.parent().unwrap_or(file);
    let root = checkout_root(leave(leave(folder, "configs"), ".github"));
    let name =
        file.strip_prefix(root).unwrap_or(file).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let tree = Tree::folder(root)?;
    master::points(&Checkout::open(&tree, catalog)?, &[name], config)
}

/// Paths are reported from the repository's root, whichever folder was named.
fn checkout_root(folder: &Path) -> &Path {
    leave(folder, PROJECT_FOLDER)
}

/// The parent of a folder with this name; any other folder itself.
fn leave<'a>(folder: &'a Path, name: &str) -> &'a Path {
    folder.parent().filter(|_| folder.ends_with(name)).unwrap_or(folder)
}

fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|cause| Error::new(format!("cannot read `{}`: {cause}", path.display())))
}
