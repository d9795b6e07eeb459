use proptest::prelude::*;
use proptest::sample::subsequence;
use serde_json::json;

use super::*;
use crate::recipe::shell::lone_points;
use crate::source::{File, Tree};

const IMAGE: &str = "vllm/vllm-openai:v0.27.0";
const NAMES: [&str; 5] = ["max-num-seqs", "served-model-name", "api-key", "compilation-config", "seed"];

/// Each way to start a container with these arguments, and the name of its file.
fn spellings(words: &[String]) -> Vec<(&'static str, String)> {
    let line = shlex::try_join(words.iter().map(String::as_str)).unwrap();
    // To Compose and to Kubernetes, `$$` is one `$`.
    let escaped: Vec<String> = words.iter().map(|word| word.replace('$', "$$")).collect();
    let (escaped_line, script) = (line.replace('$', "$$"), format!("vllm serve {line}").replace('$', "$$"));
    let service = |command| json!({"services": {"chat": {"image": IMAGE, "command": command}}});
    let pod = |container| json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container]}});
    let documents = [
        service(json!(escaped)),
        service(json!(escaped_line)),
        pod(json!({"image": IMAGE, "args": escaped})),
        pod(json!({"command": ["bash", "-c"], "args": [script]})),
    ];
    let texts = documents.iter().flat_map(|it| [it.to_string(), serde_yaml::to_string(it).unwrap()]);
    let typed = ("run.sh", format!("docker run --rm -p 80:80 {IMAGE} {line}\n"));
    texts.map(|text| ("a.yaml", text)).chain([typed]).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(60))]
    #[test]
    fn every_kind_of_container_starts_the_launch_that_was_typed(
        names in subsequence(NAMES.to_vec(), 1..=NAMES.len()),
        values in prop::collection::vec(r#"[a-z0-9][a-z0-9 $#:,'"=*µ]{0,8}|\{"a": \[1, 2\]\}"#, NAMES.len()),
        is_joined in any::<bool>(),
    ) {
        let typed: Vec<(String, String)> = names.into_iter().map(String::from).zip(values).collect();
        let mut words = vec!["Qwen/Qwen3-32B".to_owned()];
        for (name, value) in &typed {
            let apart = vec![format!("--{name}"), value.clone()];
            words.extend(if is_joined { vec![apart.join("=")] } else { apart });
        }
        for (name, text) in spellings(&words) {
            let tree = Tree::of_files([(name.to_owned(), text.clone().into_bytes())]);
            let points = match name {
                "run.sh" => lone_points(&tree, name, &[]),
                _ => Manifests::new(&tree, &[]).file(&File::new(name, text.as_str())),
            };
            let points = points.unwrap();
            let flags = points.iter().flat_map(|point| point.started()).flat_map(|pool| &pool.launch.flags);
            let read: Vec<_> = flags.map(|flag| (flag.name.clone(), flag.text())).collect();
            prop_assert_eq!(&read, &typed, "{}", text);
        }
    }
}
