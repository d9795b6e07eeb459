//! From Compose and Kubernetes files, or a folder of them, to points.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Container, compose, file_name, kubernetes, words};
use crate::deployment::Role;
use crate::engine::{self, Attachment, Engine, Launch, Word};
use crate::error::{Error, Result};
use crate::recipe::budget::Budget;
use crate::recipe::shell::Scripts;
use crate::recipe::{Point, Pool, Status};
use crate::source::yaml::{self, Node};
use crate::source::{File, Span, Tree};

const MAX_PATHS: usize = 200_000;
const MAX_FOLDER_DEPTH: usize = 16;
const MAX_CONTAINERS: usize = 2_000;
const HELM: &str = "this is a template, such as Helm's; pipe `helm template` to `sweepcast check -`";

/// A Compose service or a Kubernetes object.
pub struct Server {
    pub name: String,
    pub at: Span,
    /// A model that is named outside the containers.
    pub model: Option<String>,
    pub members: Result<Vec<Member>>,
}

impl Server {
    fn containers(&self) -> usize {
        self.members.as_ref().map_or(1, Vec::len)
    }
}

pub fn check_count(containers: usize, at: &Span) -> Result<()> {
    if containers > MAX_CONTAINERS {
        return Err(Error::at(at, format!("the target has more than {MAX_CONTAINERS} containers")));
    }
    Ok(())
}

pub struct Member {
    pub container: Container,
    pub role: Option<Role>,
    pub replicas: u32,
    /// The label of its node's GPU.
    pub gpu: Option<String>,
}

impl Member {
    pub fn alone(container: Container) -> Self {
        Self { container, role: None, replicas: 1, gpu: None }
    }
}

/// Whether a file is Compose, Kubernetes objects or a template of those.
pub fn is_manifest(file: &Arc<File>) -> bool {
    if !["services", "apiVersion"].iter().any(|key| file.text.contains(key)) {
        return false;
    }
    match yaml::parse_all(file) {
        Ok(roots) => roots.iter().any(|root| kubernetes::is_object(root) || compose::is_compose(root)),
        Err(_) => has_key(file, "apiVersion:") || file.text.lines().any(|line| line == "services:"),
    }
}

fn has_key(file: &File, key: &str) -> bool {
    file.text.lines().any(|line| line.trim_start_matches([' ', '-']).starts_with(key))
}

/// The line of a file's first template action.
fn template_line(file: &Arc<File>) -> Option<Span> {
    let is_action = |line: &str| !line.trim_start().starts_with('#') && line.contains("{{");
    words::lines_of(file).into_iter().find(|line| is_action(&line.text)).map(|line| line.at)
}

/// The manifests of one tree.
pub struct Manifests<'a> {
    tree: &'a Tree,
    given: IndexMap<String, Word>,
    budget: Budget,
    containers: usize,
}

impl<'a> Manifests<'a> {
    pub fn new(tree: &'a Tree, env: &[(String, String)]) -> Self {
        let located = |(name, value): &(String, String)| {
            (name.clone(), Word::new(value, &Span::command_line(&format!("--env {name}={value}"))))
        };
        Self { tree, given: env.iter().map(located).collect(), budget: Budget::default(), containers: 0 }
    }

    /// The points of a file that was named. There is at least one.
    pub fn file(&mut self, file: &Arc<File>) -> Result<Vec<Point>> {
        let roots = yaml::parse_all(file)
            .map_err(|error| template_line(file).map_or(error, |at| Error::at(&at, HELM)))?;
        let points = self.points(file, &roots)?;
        if points.is_empty() {
            let cause = format!("no container starts a known engine; expected {}", Engine::commands());
            return Err(Error::at(&Span::new(file, 1), cause));
        }
        Ok(points)
    }

    /// The points of every manifest below a folder. Other files are passed over.
    pub fn folder(&mut self, folder: &str) -> Result<Vec<Point>> {
        let mut points = Vec::new();
        for path in self.yaml_paths(folder)? {
            let file = self.tree.read(&path);
            self.tree.check_total()?;
            let Some(file) = file.ok().filter(|file| is_manifest(file) && has_containers(file)) else {
                continue;
            };
            match yaml::parse_all(&file) {
                Ok(roots) => points.extend(self.points(&file, &roots)?),
                Err(error) => {
                    let mut point = match template_line(&file) {
                        Some(at) => skipped(&Error::at(&at, HELM), &at),
                        None => skipped(&error, &Span::new(&file, 1)),
                    };
                    point.id.recipe = Some(path);
                    points.push(point);
                }
            }
        }
        Ok(points)
    }

    fn yaml_paths(&self, folder: &str) -> Result<Vec<String>> {
        let (mut found, mut waiting, mut seen) = (Vec::new(), vec![(folder.to_owned(), 0)], 0);
        while let Some((folder, depth)) = waiting.pop() {
            for path in self.tree.list(&folder) {
                seen += 1;
                let name = file_name(&path).to_lowercase();
                if seen > MAX_PATHS {
                    return Err(Error::new(format!("the folder holds more than {MAX_PATHS} files")));
                } else if name.ends_with(".yaml") || name.ends_with(".yml") {
                    found.push(path);
                } else if depth < MAX_FOLDER_DEPTH && !name.starts_with('.') && name != "node_modules" {
                    waiting.push((path, depth + 1));
                }
            }
        }
        found.sort();
        Ok(found)
    }

    fn points(&mut self, file: &Arc<File>, roots: &[Node]) -> Result<Vec<Point>> {
        let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let (objects, others): (Vec<_>, Vec<_>) = roots.iter().partition(|root| kubernetes::is_object(root));
        let mut servers = kubernetes::servers(&objects, &self.given, &self.budget)?;
        servers.retain(|server| server.containers() > 0);
        for root in others.into_iter().filter(|root| compose::is_compose(root)) {
            servers.extend(compose::servers(root, self.tree, folder, &self.given, &self.budget)?);
            check_count(servers.iter().map(Server::containers).sum(), &root.at)?;
        }
        let mut points = Vec::new();
        for server in servers {
            self.containers += server.containers();
            check_count(self.containers, &server.at)?;
            for (index, mut point) in self.served(&server, folder).into_iter().enumerate() {
                let copy = if index == 0 { String::new() } else { format!("[{index}]") };
                point.id.recipe = Some(format!("{}:{}{copy}", file.path, server.name));
                (point.model, point.date) = (server.model.clone(), self.tree.date());
                self.budget.keep(&point, 0)?;
                points.push(point);
            }
        }
        Ok(points)
    }

    /// Prefill and decode workers of one object are one point. Any other launch is its own.
    fn served(&self, server: &Server, folder: &str) -> Vec<Point> {
        let members = match &server.members {
            Ok(members) => members,
            Err(error) => return vec![skipped(error, &server.at)],
        };
        let (mut started, mut points) = (Vec::new(), Vec::new());
        for member in members {
            let container = &member.container;
            match self.launches(container, folder) {
                Ok(launches) => started.extend(launches.into_iter().map(|launch| (member, launch))),
                Err(error) if may_serve(container) => points.push(skipped(&error, &container.at)),
                Err(_) => {}
            }
        }
        let prefills = started.iter().filter(|(member, _)| member.role == Some(Role::Prefill)).count();
        if prefills > 0 && prefills < started.len() && points.is_empty() {
            started.sort_by_key(|(member, _)| member.role != Some(Role::Prefill));
            return point(&started, |member| member.role.unwrap_or(Role::Decode)).into_iter().collect();
        }
        started.chunks(1).filter_map(|alone| point(alone, |_| Role::Aggregated)).chain(points).collect()
    }

    /// There is at least one.
    fn launches(&self, container: &Container, folder: &str) -> Result<Vec<Launch>> {
        self.budget.check()?;
        let mut launches = Scripts::new(self.tree).contained(container, &self.budget)?;
        if launches.is_empty() {
            return Err(Error::at(&container.at, "the container's command starts no known engine"));
        }
        let mut meter = self.budget.meter();
        for launch in &mut launches {
            words::unfold(launch, &mut meter)?;
            for path in engine::attachment_paths(launch) {
                if let Some(file) = self.mounted(container, folder, &path) {
                    self.budget
                        .keep_bytes(file.text.len() + words::WORD_BYTES * file.lines.len(), &launch.at)?;
                    launch.files.entry(file_name(&path).into()).or_insert(file);
                }
            }
        }
        Ok(launches)
    }

    /// A file of a config map, or of the tree through a volume.
    fn mounted(&self, container: &Container, folder: &str, path: &str) -> Option<Attachment> {
        if let Some(Word { text, at, .. }) = container.files.get(file_name(path)) {
            return Some(Attachment::starting_at(text, at));
        }
        let file = self.tree.read(&Tree::join(folder, &container.on_host(path)?).ok()?).ok()?;
        Some(Attachment::starting_at(&file.text, &Span::new(&file, 1)))
    }
}

fn has_containers(file: &File) -> bool {
    ["containers", "mainContainer", "container:", "services:"].iter().any(|key| file.text.contains(key))
}

/// Whether it has GPUs or names an engine, unlike a proxy or a database.
fn may_serve(container: &Container) -> bool {
    let script = container.script().map(|(script, _)| script.text).unwrap_or_default();
    let words = script.split_whitespace().map(|text| Word::new(text, &container.at));
    container.gpus.is_some()
        || Launch::from_command(&words.chain(container.command()).collect::<Vec<_>>()).is_some()
}

fn skipped(error: &Error, at: &Span) -> Point {
    Point::new(at, Status::Skipped(error.to_string()))
}

fn point(started: &[(&Member, Launch)], role: impl Fn(&Member) -> Role) -> Option<Point> {
    let (member, first) = started.first()?;
    let pool = |(member, launch): &(&Member, Launch)| {
        words::check_spacing(launch)?;
        Ok(Pool { role: role(member), count: member.replicas, gpus: None, launch: launch.clone() })
    };
    let status =
        started.iter().map(pool).collect::<Result<_>>().map_or_else(Status::Broken, Status::Resolved);
    Some(Point {
        image: first.container.image.clone(),
        gpu: member.gpu.clone(),
        ..Point::new(&first.at, status)
    })
}
