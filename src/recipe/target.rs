//! Decides what a path is, and reads the points it holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::{Checkout, PROJECT_FOLDER};
use super::container::{Manifests, is_manifest};
use super::{Point, master, shell, srt};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::source::{self, File, Tree, yaml};

#[derive(Clone, Default)]
pub struct Target {
    /// A checkout, a master config, a recipe, a script, or manifests. Empty means the current folder.
    pub path: PathBuf,
    /// A master config's key, or a pattern with `*` and `?`.
    pub config: Option<String>,
    /// A git revision to read in place of the files on disk.
    pub rev: Option<String>,
    /// A checkout of srt-slurm, for the recipes that live there.
    pub srt_slurm: Option<PathBuf>,
    /// The variables that a shell script or a manifest starts with.
    pub env: Vec<(String, String)>,
    /// Texts that stand in for the files of the same paths.
    pub replaced: Vec<Arc<File>>,
}

pub struct Reading {
    /// In the order of the files.
    pub points: Vec<Point>,
    /// The folder that the paths of spans start from.
    pub root: PathBuf,
    /// A checkout's list of the configs that each change reruns.
    pub changelog: Option<Arc<File>>,
}

impl Reading {
    pub fn new(points: Vec<Point>, root: &Path) -> Self {
        Self { points, root: root.into(), changelog: None }
    }
}

pub fn read(target: &Target, catalog: &Catalog) -> Result<Reading> {
    let path = target.path();
    if target.is_piped() {
        return read_piped(target);
    }
    if shell::is_script(path) {
        return read_script(target, path);
    }
    let is_folder = path.is_dir() || (target.rev.is_some() && !path.exists() && path.extension().is_none());
    if is_folder {
        read_masters(target, checkout_root(&real_path(path)?), None, catalog)
    } else {
        read_yaml_file(target, path, catalog)
    }
}

/// The points of a checkout whose files are not on disk.
pub fn read_files(files: Vec<(String, Vec<u8>)>, catalog: &Catalog) -> Result<Vec<Point>> {
    let tree = Tree::of_files(files);
    let checkout = Checkout::open(&tree, None, catalog);
    master::points(&checkout, &checkout.master_paths(), None)
}

impl Target {
    fn path(&self) -> &Path {
        if self.path.as_os_str().is_empty() { Path::new(".") } else { &self.path }
    }

    fn is_piped(&self) -> bool {
        self.path == Path::new("-")
    }

    fn refuse_env(&self) -> Result<()> {
        if self.env.is_empty() {
            return Ok(());
        }
        let path = self.path().display();
        Err(Error::new(format!("`--env` is for a shell script or a manifest, and `{path}` is not one")))
    }

    /// The target's own folder, without links.
    pub fn folder(&self) -> Result<PathBuf> {
        let path = real_path(self.path())?;
        Ok(path.parent().filter(|_| !path.is_dir()).unwrap_or(&path).into())
    }

    /// The commit at which this target's history left that of `base`.
    pub fn merge_base(&self, base: &str) -> Result<String> {
        if self.is_piped() {
            return Err(Error::new("standard input has no history, so it takes no `--base`"));
        }
        source::merge_base(Tree::repository(&self.folder()?)?, base, self.rev.as_deref().unwrap_or("HEAD"))
    }

    /// The checkout, and the one master config in it that the path names.
    pub(super) fn masters(&self) -> Result<(Tree, Option<String>)> {
        let path = real_path(&self.path)?;
        let folder = path.parent().filter(|_| !path.is_dir() && path.extension().is_some());
        let root = checkout_root(folder.map_or(&path, |folder| leave(leave(folder, "configs"), ".github")));
        Ok((self.tree(root)?, folder.map(|_| below(root, &path))))
    }

    /// This revision's copy of the changelog that another reading has.
    pub fn changelog(&self, other: &Reading) -> Option<Arc<File>> {
        self.tree(&other.root).ok()?.read(&other.changelog.as_ref()?.path).ok()
    }

    pub fn tree(&self, root: &Path) -> Result<Tree> {
        let tree = self.rev.as_ref().map_or_else(|| Tree::folder(root), |rev| Tree::revision(root, rev))?;
        self.replaced.iter().try_for_each(|file| tree.replace(file))?;
        Ok(tree)
    }
}

/// The points of one master config below `root`, or else of all.
fn read_masters(target: &Target, root: &Path, only: Option<String>, catalog: &Catalog) -> Result<Reading> {
    let tree = target.tree(root)?;
    let srt_slurm = target.srt_slurm.as_deref().map(Tree::folder).transpose()?;
    let checkout = Checkout::open(&tree, srt_slurm.as_ref(), catalog);
    let masters = only.map_or_else(|| checkout.master_paths(), |path| vec![path]);
    if masters.is_empty() {
        return read_manifests(target, &real_path(target.path())?, true);
    }
    target.refuse_env()?;
    let points = master::points(&checkout, &masters, target.config.as_deref())?;
    Ok(Reading { changelog: checkout.changelog(), ..Reading::new(points, root) })
}

fn read_script(target: &Target, path: &Path) -> Result<Reading> {
    if target.config.is_some() {
        return Err(Error::new(format!("`{}` is a script, so it has no config keys", path.display())));
    }
    let file = real_path(path)?;
    let root = source::root_of(&file);
    let mut points = shell::lone_points(&target.tree(root)?, &below(root, &file), &target.env)?;
    for point in &mut points {
        let image = point.started().find_map(|pool| pool.launch.container.image.clone());
        point.image = image.or(point.image.take());
    }
    Ok(Reading::new(points, root))
}

/// One Compose or Kubernetes file, or all below a folder.
fn read_manifests(target: &Target, path: &Path, is_folder: bool) -> Result<Reading> {
    let inside = if is_folder { path.join("file") } else { path.into() };
    let root = if target.rev.is_some() { Tree::repository(path)? } else { source::root_of(&inside) };
    let (tree, name) = (target.tree(root)?, below(root, path));
    let mut manifests = Manifests::new(&tree, &target.env);
    let points = if is_folder { manifests.folder(&name)? } else { manifests.file(&tree.read(&name)?)? };
    if points.is_empty() {
        return Err(Error::new(format!(
            "`{}` has no master config (`configs/*-master.yaml`), and no Compose or Kubernetes file that starts an engine",
            path.display()
        )));
    }
    if target.config.is_some() {
        return Err(Error::new(format!(
            "`{}` has no master config, so it has no config keys",
            path.display()
        )));
    }
    Ok(Reading::new(points, root))
}

fn read_piped(target: &Target) -> Result<Reading> {
    if target.rev.is_some() || target.config.is_some() || !target.replaced.is_empty() {
        return Err(Error::new("standard input takes no `--rev` or `--config`, and cannot be fixed"));
    }
    let points = Manifests::new(&Tree::of_files([]), &target.env).file(&source::read_standard_input()?)?;
    Ok(Reading::new(points, Path::new(".")))
}

fn read_yaml_file(target: &Target, path: &Path, catalog: &Catalog) -> Result<Reading> {
    let file = real_path(path)?;
    let folder = file.parent().unwrap_or(&file);
    // A master config finds its recipes in the checkout around it, or else beside itself.
    let root = checkout_root(leave(leave(folder, "configs"), ".github"));
    let (text, date, start) = match &target.rev {
        Some(rev) => {
            let repository = Tree::repository(folder)?;
            let tree = Tree::revision(repository, rev)?;
            (tree.read(&below(repository, &file))?, tree.date(), repository)
        }
        None => (source::read_file(path)?, Tree::folder(folder)?.date(), Path::new(".")),
    };
    let text = target.replaced.iter().find(|file| file.path == text.path).cloned().unwrap_or(text);
    let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    let is_log = path.extension().is_some_and(|ending| ending == "log");
    if is_log || (!is_yaml && crate::engine::Engine::that_logged(&text.text).is_some()) {
        return Err(Error::new(format!("`{}` is a log; give it to `sweepcast diagnose`", path.display())));
    }
    if is_manifest(&text) {
        return read_manifests(target, &file, false);
    }
    target.refuse_env()?;
    let document = yaml::parse(&text)?;
    if master::is_master(&document.root) {
        return read_masters(target, root, Some(below(root, &file)), catalog);
    }
    if !srt::is_recipe(&document.root) {
        let cause = "this is neither a master config (entries with `scenarios`) nor a recipe (`roles` or `base`), \
             nor a Compose or Kubernetes file";
        return Err(Error::at(&document.root.at, cause));
    }
    if target.config.is_some() {
        return Err(Error::new(format!("`{}` is a recipe, so it has no config keys", path.display())));
    }
    let points = srt::lone_points(&document, catalog)?.into_iter().map(|point| Point { date, ..point });
    Ok(Reading::new(points.collect(), start))
}

fn below(root: &Path, file: &Path) -> String {
    file.strip_prefix(root).unwrap_or(file).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Paths are reported from the repository's root, whichever folder was named.
fn checkout_root(folder: &Path) -> &Path {
    leave(folder, PROJECT_FOLDER)
}

/// The parent of a folder with this name; any other folder itself.
fn leave<'a>(folder: &'a Path, name: &str) -> &'a Path {
    folder.parent().filter(|_| folder.ends_with(name)).unwrap_or(folder)
}

/// Without links. The end of the path need not exist, as it may be only in an earlier commit.
fn real_path(path: &Path) -> Result<PathBuf> {
    source::check_links(path)?;
    let whole = std::path::absolute(path).ok();
    let real = whole.iter().flat_map(|whole| whole.ancestors()).find_map(|start| {
        Some(
            start.canonicalize().ok()?.join(whole.as_ref()?.strip_prefix(start).ok()?).components().collect(),
        )
    });
    real.ok_or_else(|| Error::new(format!("cannot read `{}`", path.display())))
}
