//! `identities.yaml`, where one bad identity fails every look-up of a golden curve.

use super::audit::Audit;
use crate::recipe::checkout::Checkout;
use crate::recipe::declared::Subject;
use crate::recipe::{Point, Status};
use crate::source::yaml::{Entry, Node};

const SETTINGS: &str =
    "draft_sample verify adaptive topology draft_precision draft_kv_cache_dtype kv_cache_dtype";

pub fn audits(checkout: &Checkout, points: &[Point]) -> Vec<Audit> {
    let index = checkout.golden.index.as_ref().and_then(|path| checkout.tree.yaml(path).ok());
    let identities = index.iter().filter_map(|document| document.root.as_map()).flatten();
    identities.map(|(name, identity)| audit(checkout, points, name, identity)).collect()
}

fn audit(checkout: &Checkout, points: &[Point], name: &str, Entry { key_at, node }: &Entry) -> Audit {
    let mut audit = Audit::new(Subject::Identity);
    for key in ["select", "collection"] {
        let at = if node.as_map().is_some() { &node.at } else { key_at };
        audit.demand(
            node.get(key).is_some(),
            at,
            &format!("the identity lacks `{key}`"),
            &format!("add `{key}`"),
        );
    }
    if let Some(collection) = node.get("collection") {
        audit.keys("`collection`", collection, &format!("engine draft {SETTINGS}"), "");
        for setting in SETTINGS.split(' ').filter_map(|key| collection.get(key)) {
            let holds = setting
                .as_map()
                .is_some_and(|pair| pair.contains_key("value") && pair.contains_key("source"));
            let message = "a setting of `collection` is not a value with its source";
            audit.demand(holds, &setting.at, message, "write `{value: ..., source: ...}`");
        }
    }
    let method = node.find(&["select", "method"]).and_then(Node::as_str);
    let is_well_named = match name.split("__").collect::<Vec<_>>()[..] {
        [_, named, _, sampling] => method.is_none_or(|method| method == named) && sampling.contains('-'),
        _ => false,
    };
    let fix = "name it and its file `<model>__<method>__<draft>__<sampler>-<verifier>`";
    audit.demand(is_well_named, key_at, "the curve's name is not of the usual form", fix);

    let path = key_at.file.path.replace("identities.yaml", &format!("{name}.yaml"));
    let says_so =
        |point: &Point| matches!(&point.status, Status::Broken(error) if error.cause.contains(&path));
    let holds = checkout.tree.exists(&path) || points.iter().any(says_so);
    audit.demand(
        holds,
        key_at,
        "the identity has no curve file of its name",
        "add the file, or remove the identity",
    );
    audit
}
