//! One point of a sweep, as its files describe it: which launches serve which load on which hardware.

use std::sync::Arc;

use super::declared::{Declared, DeclaredRecipe, RepeatedKey};
use crate::catalog::{Cluster, Curve};
use crate::deployment::{Role, Scenario};
use crate::engine::{self, Launch};
use crate::error::Error;
use crate::source::{File, Span};

/// What tells one point from another. A field is `None` where it does not apply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PointId {
    pub config: Option<String>,
    pub scenario: Option<Scenario>,
    pub isl: Option<u32>,
    pub osl: Option<u32>,
    pub conc: Option<u32>,
    /// The search-space row as written, without its concurrencies.
    pub layout: Option<Arc<serde_json::Value>>,
    /// Path from the target's root, with `:selector` for a variant.
    pub recipe: Option<String>,
}

/// Identical copies of one launch.
#[derive(Clone, Debug)]
pub struct Pool {
    pub role: Role,
    pub count: u32,
    /// GPUs of each copy; `None` when only the launch's own flags say.
    pub gpus: Option<u32>,
    pub launch: Launch,
}

#[derive(Clone, Debug)]
pub enum Status {
    Resolved(Vec<Pool>),
    /// Lives outside the target, or is of a kind that is not read. Not the recipe's fault.
    Skipped(String),
    /// The recipe is at fault: the sweep would fail too.
    Broken(Error),
}

#[derive(Clone, Debug)]
pub struct Point {
    pub id: PointId,
    /// The master row, or else the launch.
    pub at: Span,
    /// The key of its entry in a master config.
    pub entry_at: Option<Span>,
    /// The checkpoint that the master config names, which wins over the launch's own path.
    pub model: Option<String>,
    pub model_prefix: Option<String>,
    pub precision: Option<String>,
    pub framework: Option<String>,
    pub image: Option<String>,
    /// A GPU name, or a label that contains one.
    pub gpu: Option<String>,
    /// The checkout's record of the cluster, else the catalog's.
    pub cluster: Option<Cluster>,
    /// Whether the scheduler limits a worker to its GPUs' share of the node's memory.
    pub host_share_enforced: bool,
    /// The checkout's own golden curves, which win over the catalog's.
    pub curves: Arc<[Curve]>,
    /// The day of the commit that was read, as yyyymmdd.
    pub date: Option<u32>,
    pub status: Status,
    /// The launches of the eval job, where one can run and the throughput job's acceptance is synthetic.
    pub eval: Option<Vec<Pool>>,
    pub declared: Declared,
    pub repeated_keys: Vec<RepeatedKey>,
    /// What had to be assumed to read its script.
    pub guesses: Vec<String>,
}

/// What reading one point's recipe gave.
#[derive(Clone)]
pub(super) struct Outcome {
    /// With `:selector` for a variant.
    pub recipe: Option<String>,
    pub status: Status,
    pub eval: Option<Vec<Pool>>,
    pub declared: DeclaredRecipe,
    pub repeated_keys: Vec<RepeatedKey>,
    pub guesses: Vec<String>,
}

impl Outcome {
    pub fn new(recipe: Option<String>, status: Status) -> Self {
        Self {
            recipe,
            status,
            eval: None,
            declared: DeclaredRecipe::default(),
            repeated_keys: Vec::new(),
            guesses: Vec::new(),
        }
    }

    pub fn pins_acceptance(&self) -> bool {
        let pins = |pool: &Pool| {
            engine::outline(&pool.launch)
                .is_ok_and(|outline| outline.draft.is_some_and(|d| d.pinned.is_some()))
        };
        matches!(&self.status, Status::Resolved(pools) if pools.iter().any(pins))
    }

    /// An eval job that would fail breaks its point.
    pub fn set_eval(&mut self, status: Status) {
        match status {
            Status::Resolved(pools) => self.eval = Some(pools),
            Status::Skipped(_) => {}
            Status::Broken(error) => {
                self.status =
                    Status::Broken(Error { cause: format!("in the eval job, {}", error.cause), ..error });
            }
        }
    }
}

impl Status {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Resolved(_) => "ok",
            Self::Skipped(_) => "skipped",
            Self::Broken(_) => "failed",
        }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

/// A step towards a resolved point. The error is the status that the point ends with instead.
pub(super) type Resolution<T> = Result<T, Status>;

impl Point {
    /// The pools that start any worker. A point that does not resolve has none.
    pub fn started(&self) -> impl Iterator<Item = &Pool> {
        let pools = if let Status::Resolved(pools) = &self.status { pools.as_slice() } else { &[] };
        pools.iter().filter(|pool| pool.count > 0)
    }

    /// The files that set anything of this point, each once.
    pub fn files(&self) -> Vec<&Arc<File>> {
        let mut files = vec![&self.at.file];
        let launches = self.started().chain(self.eval.iter().flatten()).flat_map(|pool| pool.launch.places());
        let broken = if let Status::Broken(error) = &self.status { error.at.as_ref() } else { None };
        for at in launches.chain(broken) {
            if !files.iter().any(|file| Arc::ptr_eq(file, &at.file)) {
                files.push(&at.file);
            }
        }
        files
    }

    /// A point of which nothing else is known yet.
    pub(super) fn new(at: &Span, status: Status) -> Self {
        Self {
            id: PointId::default(),
            at: at.clone(),
            entry_at: None,
            model: None,
            model_prefix: None,
            precision: None,
            framework: None,
            image: None,
            gpu: None,
            cluster: None,
            host_share_enforced: false,
            curves: Arc::default(),
            date: None,
            status,
            eval: None,
            declared: Declared::default(),
            repeated_keys: Vec::new(),
            guesses: Vec::new(),
        }
    }

    pub(super) fn read(at: &Span, outcome: Outcome) -> Self {
        let Outcome { recipe, status, eval, declared, repeated_keys, guesses } = outcome;
        let (id, declared) =
            (PointId { recipe, ..PointId::default() }, Declared { recipe: declared, ..Declared::default() });
        Self { id, eval, declared, repeated_keys, guesses, ..Self::new(at, status) }
    }
}
