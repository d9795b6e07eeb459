//! The containers of any Kubernetes object, found by their shape and not by the object's kind.

use indexmap::IndexMap;

use super::Container;
use super::manifest::{Member, Server, check_count};
use super::words::{self, WORD_BYTES, name_at};
use crate::deployment::Role;
use crate::engine::Word;
use crate::error::Result;
use crate::recipe::MOST_GPUS;
use crate::recipe::budget::Budget;
use crate::source::Span;
use crate::source::yaml::Node;

const GPU_RESOURCES: [&str; 3] = ["nvidia.com/gpu", "amd.com/gpu", "gpu"];
/// How the node labels that name a GPU end.
const GPU_LABELS: [&str; 7] = [
    "gpu.product",
    "gpu.product-name",
    "accelerator",
    "gpu-name",
    "gpu-type",
    "nvidia.com/class",
    "nvidia.com/model",
];
/// Keys for further pods of a server, whose number and GPUs an operator settles: KubeRay's and KServe's.
const FURTHER_PODS: [&str; 3] = ["workerGroupSpecs", "workerSpec", "worker"];

pub fn is_object(root: &Node) -> bool {
    root.get("kind").is_some() && root.get("apiVersion").is_some()
}

/// One for each object. What was `given` fills `${NAME}`, as `envsubst` would.
pub fn servers(roots: &[&Node], given: &IndexMap<String, Word>, budget: &Budget) -> Result<Vec<Server>> {
    let objects = roots.iter().flat_map(|root| match root.get("items").and_then(Node::as_list) {
        Some(items) => items,
        None => std::slice::from_ref(*root),
    });
    let objects: Vec<&Node> = objects.collect();
    let is_config_map = |object: &&&Node| object.get("kind").and_then(Node::as_str) == Some("ConfigMap");
    let config_maps =
        objects.iter().filter(is_config_map).filter_map(|it| Some((name_of(it), it.get("data")?)));
    let reader = Reader { config_maps: config_maps.collect(), given, budget };
    let mut count = 0;
    let server = |object: &&Node| {
        let mut found = Vec::new();
        find(object, Around { replicas: 1, pods: Some(1), ..Around::default() }, &mut found);
        count += found.len();
        check_count(count, &object.at)?;
        let members = found.iter().map(|(node, around)| reader.member(node, around)).collect();
        budget.check().map_err(|error| error.or_at(&object.at))?;
        let uri = object.find(&["spec", "model", "uri"]).and_then(Node::as_str);
        let model = uri.and_then(|uri| uri.strip_prefix("hf://")).map(String::from);
        Ok(Server { name: name_of(object), at: object.at.clone(), model, members })
    };
    objects.iter().map(server).collect()
}

fn name_of(object: &Node) -> String {
    object.find(&["metadata", "name"]).or(object.get("kind")).map(Node::to_text).unwrap_or_default()
}

/// What the mappings above a container say of it.
#[derive(Clone, Default)]
struct Around<'a> {
    replicas: u32,
    /// Of one server; `None` if the object does not say.
    pods: Option<u32>,
    role: Option<Role>,
    resources: Option<&'a Node>,
    /// Dynamo's lists of variables, the outermost first.
    envs: Vec<&'a Node>,
    /// The mapping that holds the container.
    pod: Option<&'a Node>,
    /// The label of the GPU that the pod asks for.
    gpu: Option<&'a Node>,
}

fn find<'a>(node: &'a Node, mut around: Around<'a>, found: &mut Vec<(&'a Node, Around<'a>)>) {
    node.as_list().unwrap_or_default().iter().for_each(|item| find(item, around.clone(), found));
    let Some(map) = node.as_map() else { return };
    let count = |node: &Node| node.within("", 1, MOST_GPUS).ok();
    around.replicas = node.get("replicas").and_then(count).unwrap_or(around.replicas);
    if let Some(size) =
        node.find(&["leaderWorkerTemplate", "size"]).or(node.find(&["multinode", "nodeCount"]))
    {
        around.pods = count(size);
    }
    if FURTHER_PODS.iter().any(|key| node.get(key).is_some()) && node.get("services").is_none() {
        around.pods = None;
    }
    let labels = ["subComponentType", "componentType", "name"].into_iter().filter_map(|key| node.get(key));
    around.role = labels.filter_map(Node::as_str).find_map(role_in).or(around.role);
    around.resources = node.get("resources").or(around.resources);
    around.envs.extend(node.get("envs"));
    around.pod = Some(node);
    for (key, entry) in map {
        match key.as_str() {
            "containers" | "mainContainer" | "container" => {
                let containers = entry.node.as_list().unwrap_or(std::slice::from_ref(&entry.node));
                let around = Around { gpu: selected_gpu(node), ..around.clone() };
                found.extend(containers.iter().map(|container| (container, around.clone())));
            }
            // The leader's launch describes the whole group.
            "workerTemplate" if node.get("leaderTemplate").is_some() => {}
            "metadata" | "status" | "initContainers" | "workerGroupSpecs" | "workerSpec" => {}
            _ => find(&entry.node, Around { role: role_in(key).or(around.role), ..around.clone() }, found),
        }
    }
}

fn role_in(name: &str) -> Option<Role> {
    let name = name.to_lowercase();
    [Role::Prefill, Role::Decode].into_iter().find(|role| name.contains(role.name()))
}

fn list(node: Option<&Node>) -> &[Node] {
    node.and_then(Node::as_list).unwrap_or_default()
}

struct Reader<'a> {
    /// The data of those in the same file.
    config_maps: IndexMap<String, &'a Node>,
    given: &'a IndexMap<String, Word>,
    budget: &'a Budget,
}

impl Reader<'_> {
    fn member(&self, node: &Node, around: &Around) -> Result<Member> {
        let mut container = Container::new(&node.at);
        container.env.clone_from(self.given);
        // LeaderWorkerSet gives these to each pod.
        if let Some(pods) = around.pods {
            for (name, value) in [("LWS_GROUP_SIZE", pods), ("LWS_WORKER_INDEX", 0)] {
                if mentions(node, name) {
                    container.env.insert(name.into(), Word::new(value.to_string(), &node.at));
                }
            }
        }
        if mentions(node, "LWS_LEADER_ADDRESS") {
            container.env.insert("LWS_LEADER_ADDRESS".into(), Word::new("leader", &node.at));
        }
        list(node.get("envFrom")).iter().try_for_each(|source| self.take_all(&mut container, source))?;
        for variable in around.envs.iter().copied().chain(node.get("env")).flat_map(|it| list(Some(it))) {
            self.set(&mut container, variable)?;
        }
        container.image = node.get("image").map(|image| self.word(&mut container, image)).transpose()?;
        let mut words = |key: &str| {
            let items = node.optional(key, Node::list)?;
            items.map(|items| items.iter().map(|item| self.word(&mut container, item)).collect()).transpose()
        };
        let (command, arguments): (Option<Vec<Word>>, _) = (words("command")?, words("args")?);
        (container.entry_point, container.arguments) = (command, arguments.unwrap_or_default());
        let volumes = list(around.pod.and_then(|pod| pod.get("volumes"))).iter();
        self.budget.keep_bytes(WORD_BYTES * volumes.len(), &node.at)?;
        let mounted = volumes.filter_map(|volume| self.config_map(volume.get("configMap")?)?.as_map());
        for (name, entry) in mounted.flatten() {
            let file = self.copy(name, entry.node.to_text(), &words::start_of(&entry.node))?;
            container.files.insert(name.clone(), file);
        }
        let gpus = node.get("resources").and_then(gpus_in).or_else(|| gpus_in(around.resources?));
        if let (Some(gpus), Some(pods)) = (gpus, around.pods) {
            container.limit_gpus(gpus.whole("").ok(), pods, &gpus.at);
        }
        let gpu = around.gpu.map(|label| self.copy("", label.to_text(), &label.at)).transpose()?;
        Ok(Member { container, role: around.role, replicas: around.replicas, gpu: gpu.map(|it| it.text) })
    }

    /// Counted each time, since any number of containers and variables may take one large value.
    fn copy(&self, name: &str, text: String, at: &Span) -> Result<Word> {
        self.budget.keep_bytes(name.len() + text.len() + WORD_BYTES, at)?;
        Ok(Word::new(text, at))
    }

    fn config_map(&self, reference: &Node) -> Option<&Node> {
        self.config_maps.get(reference.get("name")?.as_str()?).copied()
    }

    fn take_all(&self, container: &mut Container, source: &Node) -> Result<()> {
        let Some(data) = source.get("configMapRef").and_then(|it| self.config_map(it)?.as_map()) else {
            container.unread_source = Some("a secret or config map under `envFrom`".into());
            return Ok(());
        };
        let prefix = source.get("prefix").map(Node::to_text).unwrap_or_default();
        for (name, entry) in data {
            let name = format!("{prefix}{name}");
            let value = self.copy(&name, entry.node.to_text(), &entry.node.at)?;
            container.env.insert(name, value);
        }
        Ok(())
    }

    fn set(&self, container: &mut Container, variable: &Node) -> Result<()> {
        let name = variable.required("name", Node::text)?;
        self.budget.keep_bytes(name.len() + WORD_BYTES, &variable.at)?;
        let value = match (variable.get("value"), variable.get("valueFrom")) {
            (Some(value), _) => self.word(container, value)?,
            (None, None) => Word::new("", &variable.at),
            (None, Some(source)) => {
                let reference = source.get("configMapKeyRef");
                let stored = reference.and_then(|it| self.config_map(it)?.get(it.get("key")?.as_str()?));
                let stored = stored.map(|value| self.copy("", value.to_text(), &value.at)).transpose()?;
                stored.or_else(|| self.given.get(&name).cloned()).unwrap_or_else(|| {
                    let text =
                        container.doubt(&name, format!("{name}, which the cluster sets (give `--env`)"));
                    container.word(text, &variable.at)
                })
            }
        };
        container.env.insert(name, value);
        Ok(())
    }

    /// Fills in `$(NAME)`. A word that is left with a placeholder of any template is unknown.
    fn word(&self, container: &mut Container, node: &Node) -> Result<Word> {
        let text = words::substitute(&node.to_text(), &node.at, |rest| {
            let name = name_at(rest.get(1..).unwrap_or_default());
            let value = if rest.starts_with(&format!("({name})")) {
                let known = container.env.get(name).map(|word| word.text.clone());
                // In a script, a name in small letters is a command.
                let source = container.unread_source.clone().filter(|_| !name.contains(char::is_lowercase));
                known.or_else(|| Some(container.doubt(name, source?)))
            } else if rest.starts_with(&format!("{{{name}}}")) {
                self.given.get(name).map(|word| word.text.clone())
            } else {
                None
            };
            Ok(value.map(|value| (value, name.len() + 2)))
        })?;
        self.budget.keep_bytes(text.len() + WORD_BYTES, &node.at)?;
        let mut word = container.word(text, &words::start_of(node));
        let is_script = word.text.trim().contains([' ', '\n']) && !word.text.starts_with(['{', '-']);
        if !is_script && ["${", "$(", "{{"].iter().any(|mark| word.text.contains(mark)) {
            let why = format!("the placeholder in `{:.60}`", word.text);
            word.unknown.get_or_insert_with(|| why.into());
        }
        Ok(word)
    }
}

fn mentions(container: &Node, name: &str) -> bool {
    ["command", "args", "env"]
        .iter()
        .filter_map(|key| container.get(key))
        .any(|it| it.to_text().contains(name))
}

fn gpus_in(resources: &Node) -> Option<&Node> {
    let mut amounts = ["limits", "requests"].into_iter().filter_map(|key| resources.get(key));
    amounts.find_map(|amounts| GPU_RESOURCES.iter().find_map(|name| amounts.get(name)))
}

/// The GPU that a pod's node selector names, or its required affinity if that allows only one.
fn selected_gpu(pod: &Node) -> Option<&Node> {
    let names_gpu = |label: &str| GPU_LABELS.iter().any(|end| label.ends_with(end));
    let mut selector = pod.get("nodeSelector").and_then(Node::as_map).into_iter().flatten();
    if let Some((_, entry)) = selector.find(|(label, _)| names_gpu(label)) {
        return Some(&entry.node);
    }
    let required =
        pod.find(&["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"])?;
    let [term] = list(required.get("nodeSelectorTerms")) else { return None };
    list(term.get("matchExpressions")).iter().find_map(|test| {
        let [value] = list(test.get("values")) else { return None };
        (names_gpu(test.get("key")?.as_str()?) && test.get("operator")?.as_str()? == "In").then_some(value)
    })
}
