//! `import`: a new model's catalog file from its Hugging Face config.

use std::path::{Path, PathBuf};

use super::{Format, Outcome};
use crate::catalog::{Catalog, hugging_face};
use crate::cost::weights::checkpoint_size;
use crate::error::{Error, Result};
use crate::report::import::Summary;
use crate::report::{import, output};
use crate::units::Bytes;

#[derive(clap::Args)]
pub struct Args {
    /// A config.json, or the folder that holds it
    config: PathBuf,
    /// A similar model, which lends its draft if the config has none
    #[arg(long, value_name = "MODEL")]
    like: Option<String>,
    /// The checkpoint's published size, such as 1561GB, to test the shapes against
    #[arg(long)]
    size: Option<Bytes>,
    /// The model's name in the catalog [default: that of the config's folder]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// The YAML file to write; `--catalog` takes its folder
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let is_yaml = args.out.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    let Some(file_name) = args.out.file_name().and_then(|name| name.to_str()).filter(|_| is_yaml) else {
        return Err(Error::new("`--out` must name a file that ends in .yaml"));
    };
    let like = args.like.as_ref().map(|name| catalog.model(name)).transpose()?;
    let path = hugging_face::config_at(&args.config).unwrap_or(args.config.clone());
    let mut imported = hugging_face::import(&path, args.name.as_deref(), like.map(|like| &**like))?;
    let model = &mut imported.model;
    catalog.check_names(model).map_err(|cause| Error::new(format!("{cause}; give another `--name`")))?;
    model.checkpoints.iter_mut().for_each(|checkpoint| checkpoint.size_gib = args.size.map(Bytes::gib));
    let size = model.checkpoints.first().map(|first| checkpoint_size(model, first)).unwrap_or_default();
    let folder = args.out.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    output::write_all(folder, &[(file_name.into(), import::catalog_file(model)?.into())], args.force)?;
    let summary = Summary {
        imported: &imported,
        file: &args.out,
        size,
        against_published: args.size.map(|published| size / published - 1.0),
    };
    Ok(Outcome::done(match args.format {
        Format::Text => import::text(&summary),
        Format::Json => import::json(&summary),
    }))
}
