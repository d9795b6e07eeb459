//! `docker run`, Compose and Kubernetes files, and how a launch names its model.

use serde_json::Value;

use crate::support::{Run, assert_refused, assert_says, binary, finish, run_with};

const PLAIN: &str = "--engine-version 0.26 -- vllm serve Qwen/Qwen3-32B -tp 2 --gpu-memory-utilization 0.8";

fn predict(files: &[(&str, &str)], target: &str) -> Value {
    run_with(files, &format!("predict --format json --gpu h200 {target}")).json()["points"].clone()
}

#[track_caller]
fn assert_is_the_plain_launch(files: &[(&str, &str)], targets: &[&str]) {
    let memory = |points: Value| points[0]["workers"][0]["memory"].clone();
    let expected = memory(predict(&[], PLAIN));
    assert!(expected["kv_gib"].is_number());
    for target in targets {
        assert_eq!(memory(predict(files, target)), expected, "{target}");
    }
}

fn check(text: &str) -> Run {
    run_with(&[("a.yaml", text)], "check a.yaml --gpu h200 --format json")
}

/// Seven lines that end inside the container.
fn pod(rest: &str) -> String {
    let head = "apiVersion: v1\nkind: Pod\nmetadata: {name: chat}\nspec:\n  containers:\n  - name: main\n";
    let rest: String = rest.lines().map(|line| format!("    {line}\n")).collect();
    format!("{head}    image: vllm/vllm-openai:v0.26.0\n{rest}")
}

#[test]
fn a_model_is_found_wherever_the_launch_names_it() {
    let typed = |words: &str| format!("--engine-version 0.26 {words} --gpu-memory-utilization 0.8");
    let targets = [
        "-- vllm serve -tp 2 Qwen/Qwen3-32B",
        "-- vllm serve --trust-remote-code Qwen/Qwen3-32B -tp 2",
        "-- vllm serve --config c.yaml",
        "-- vllm serve /weights --served-model-name chat Qwen/Qwen3-32B -tp 2",
        "--model Qwen/Qwen3-32B -- vllm serve /weights -tp 2",
    ]
    .map(typed);
    let files = [("c.yaml", "model: Qwen/Qwen3-32B\ntensor-parallel-size: 2\n")];
    assert_is_the_plain_launch(&files, &targets.each_ref().map(String::as_str));
    let alias = "predict --gpu h200 -- vllm serve acme/secret-7b --served-model-name Qwen/Qwen3-32B";
    assert_refused(&run_with(&[], alias), "acme/secret-7b");
}

#[test]
fn docker_run_is_the_launch_inside_it() {
    let script = "export SHARE=0.8 TP=8\nsudo docker run --rm -e SHARE --env-file vars --entrypoint bash \\\n  \
                  vllm/vllm-openai:v0.26.0 -lc 'vllm serve Qwen/Qwen3-32B -tp $TP --gpu-memory-utilization $SHARE'\n";
    assert_is_the_plain_launch(
        &[("RUN.SH", script), ("vars", "# width\nTP=2\n")],
        &[
            "RUN.SH",
            "-- podman run -itp 80:80 --gpus all -v /srv/Qwen3-32B:/m:ro vllm/vllm-openai:v0.26.0 /m -tp 2 \
             --gpu-memory-utilization 0.8",
            "-- docker run --env-file vars --entrypoint sh vllm/vllm-openai:v0.26.0 -c \
             'exec vllm serve Qwen/Qwen3-32B -tp $TP --gpu-memory-utilization 0.8'",
        ],
    );
}

#[test]
fn compose_takes_variables_from_the_options_then_the_env_file_then_defaults() {
    let compose = "x-base: &base\n  image: vllm/vllm-openai:${TAG:-v0.26.0}\nservices:\n  db: {image: redis}\n  chat:\n    \
                   <<: *base\n    command: Qwen/Qwen3-32B -tp ${TP:-8} --gpu-memory-utilization $SHARE\n";
    let files = [("compose.yml", compose), (".env", "TP=\"2\"\nSHARE=0.5\n")];
    assert_is_the_plain_launch(&files, &["compose.yml --env SHARE=0.8", ". --env SHARE=0.8"]);
    assert_says(&check(compose).json()["skipped"][0]["reason"], "--env SHARE");
}

#[test]
fn a_config_map_is_read_and_a_secret_is_unknown() {
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: sizes}\ndata: {TP: '2'}\n---\n";
    let listed = "args: [Qwen/Qwen3-32B, -tp, $(TP), --gpu-memory-utilization=0.8]";
    let scripted = "command: [sh, -c, 'vllm serve Qwen/Qwen3-32B -tp ${TP:-1} --gpu-memory-utilization 0.8']";
    for command in [listed, scripted] {
        for source in [
            "envFrom: [{configMapRef: {name: sizes}}]",
            "env: [{name: TP, valueFrom: {configMapKeyRef: {name: sizes, key: TP}}}]",
        ] {
            let pod = pod(&format!("{command}\n{source}"));
            assert_is_the_plain_launch(&[("a.yaml", &format!("{map}{pod}"))], &["a.yaml"]);
            assert_says(&check(&pod).json()["skipped"][0]["reason"], "depends on");
        }
    }
}

#[test]
fn a_finding_points_at_its_line_in_any_scalar() {
    for (rest, line) in [
        (
            "command: [bash, -c]\nargs:\n- |\n\n  vllm serve Qwen/Qwen3-32B \\\n    --max-model-len 9000000",
            13,
        ),
        (
            "command: [bash, -c]\nargs:\n- >-\n  vllm serve Qwen/Qwen3-32B\n  -tp 2\n  --max-model-len 9000000",
            13,
        ),
        ("args:\n- Qwen/Qwen3-32B\n- --max-model-len=9000000", 10),
        ("args:\n- Qwen/Qwen3-32B\n- --max-model-len 4096", 10),
    ] {
        let finding = &check(&pod(rest)).json()["findings"][0];
        assert_eq!((&finding["severity"], &finding["line"]), (&"error".into(), &line.into()), "{rest}");
    }
}

#[test]
fn a_launch_needs_as_many_gpus_as_its_group_is_given() {
    let group = |size: u32| {
        format!(
            "apiVersion: leaderworkerset.x-k8s.io/v1\nkind: LeaderWorkerSet\nspec:\n  leaderWorkerTemplate:\n    \
             size: {size}\n    workerTemplate:\n      spec:\n        nodeSelector: {{nvidia.com/gpu.product: NVIDIA-H200}}\n        \
             containers:\n        - command: [sh, -c, 'vllm serve Qwen/Qwen3-32B -tp 4 -pp 2']\n          \
             resources: {{limits: {{nvidia.com/gpu: 4}}}}\n"
        )
    };
    let checked = |size| run_with(&[("a.yaml", &group(size))], "check a.yaml --format json");
    let finding = &checked(1).json()["findings"][0];
    assert_says(&finding["message"], "needs 8 GPUs");
    assert_eq!(finding["line"], 11);
    assert_eq!((checked(2).status, checked(2).json()["checked"].as_array().map(Vec::len)), (0, Some(1)));
    let typed = "-- docker run --gpus '\"device=0\"' vllm/vllm-openai Qwen/Qwen3-32B -tp 2";
    assert_eq!(predict(&[], typed)[0]["starts"], "no");
}

#[test]
fn prefill_and_decode_services_of_a_graph_are_one_point() {
    let service = |name: &str, replicas: u32| {
        format!(
            "    {name}:\n      replicas: {replicas}\n      extraPodSpec:\n        mainContainer:\n          \
             command: [python3, -m, dynamo.vllm]\n          args: [--model, Qwen/Qwen3-32B]\n"
        )
    };
    let head = "apiVersion: nvidia.com/v1alpha1\nkind: DynamoGraphDeployment\nspec:\n  services:\n";
    let graph = format!("{head}{}{}", service("Worker", 1), service("PrefillWorker", 3));
    let points = predict(&[("a.yaml", &graph)], "a.yaml");
    let workers = points[0]["workers"].as_array().unwrap().iter();
    let roles: Vec<_> =
        workers.map(|it| (it["role"].as_str().unwrap(), it["count"].as_u64().unwrap())).collect();
    assert_eq!(roles, [("prefill", 3), ("decode", 1)]);
}

#[test]
fn a_folder_is_checked_whole_and_a_template_is_named() {
    let (plain, template) = (pod("args: [Qwen/Qwen3-32B]"), pod("args: {{ toYaml .Values.args }}"));
    let files = [("k/a.yaml", &*plain), ("k/chart/b.yaml", &*template), ("k/other.yml", "a: [")];
    let answer = run_with(&files, "check k --gpu h200 --format json").json();
    assert_eq!(answer["checked"][0]["recipe"], "k/a.yaml:chat");
    assert_eq!(answer["skipped"].as_array().unwrap().len(), 1);
    assert_says(&answer["skipped"][0]["reason"], "k/chart/b.yaml:8: this is a template");
    assert_refused(&run_with(&files, "check k/chart/b.yaml"), "helm template");
}

#[test]
fn rendered_manifests_are_read_from_standard_input() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("rendered");
    std::fs::write(&path, format!("---\n# empty\n---\n{}", pod("args: [Qwen/Qwen3-32B]"))).unwrap();
    let mut command = binary(dir.path(), "check - --gpu h200 --format json");
    let run = finish(command.stdin(std::fs::File::open(path).unwrap()));
    assert_eq!(run.json()["checked"][0]["recipe"], "standard input:chat");
}

#[test]
fn a_fix_edits_the_item_that_holds_the_value() {
    for (arguments, edited) in [
        ("args:\n- Qwen/Qwen3-32B\n- --max-model-len\n- '9000000'", "+    - '"),
        (
            "args: [Qwen/Qwen3-32B, --max-model-len, \"9000000\"]",
            "+    args: [Qwen/Qwen3-32B, --max-model-len, \"",
        ),
    ] {
        let diff = run_with(&[("a.yaml", &pod(arguments))], "check a.yaml --gpu h200 --diff").stdout;
        assert!(diff.contains(edited), "{diff}");
    }
}

#[test]
fn another_projects_tag_is_no_version_of_the_engine() {
    let assumed = |image: &str| {
        predict(&[], &format!("-- docker run {image} Qwen/Qwen3-32B"))[0]["assumptions"]
            .to_string()
            .contains("vLLM")
    };
    assert!(assumed("ghcr.io/llm-d/llm-d-cuda:v0.5.0") && assumed("lmcache/vllm-openai:v0.3.9"));
    assert!(!assumed("mirror.example/vllm/vllm-openai:v0.26.0"));
}

#[test]
fn a_report_of_a_target_takes_its_model() {
    let run =
        run_with(&[], "report --model Qwen/Qwen3-32B --gpu h200 --out out -- vllm serve /weights -tp 3");
    let plan =
        run_with(&[], "report --model Qwen/Qwen3-32B --gpu h200 --tp 2 --out out -- vllm serve /weights");
    assert!(run.status < 2, "{}", run.stderr);
    assert_refused(&plan, "--tp");
}

#[test]
fn a_later_env_file_wins_and_an_unreadable_one_is_not_taken_for_empty() {
    let typed = "-- docker run -e SHARE=0.8 --env-file a --env-file b --entrypoint sh vllm/vllm-openai:v0.26.0 -c \
                 'vllm serve Qwen/Qwen3-32B -tp $TP --gpu-memory-utilization $SHARE'";
    assert_is_the_plain_launch(&[("a", "TP=8\n"), ("b", "\u{feff}TP=2\r\nSHARE=0.5\r\n")], &[typed]);
    let compose = "services: {chat: {image: vllm/vllm-openai, command: 'Qwen/Qwen3-32B -tp ${TP:-8}'}}";
    let files = [("a.yaml", compose), (".env", "T\0P\0=\x002\0")];
    assert_refused(&run_with(&files, "check a.yaml"), ".env:1: the file holds a NUL");
}

#[test]
fn a_fix_is_left_to_the_author_where_it_would_not_reach_the_launch() {
    let command = "command: [sh, -c, 'vllm serve Qwen/Qwen3-32B --max-model-len $N']";
    for (other, reason) in
        [("9000000", "not written out"), ("max-model-len=9000000", "does not reach the launch")]
    {
        let pod =
            pod(&format!("{command}\nenv: [{{name: A, value: '{other}'}}, {{name: N, value: '9000000'}}]"));
        let answer = run_with(&[("a.yaml", &pod)], "check a.yaml --gpu h200 --diff --format json").json();
        assert_eq!(answer["diff"], "");
        assert_says(&answer["left"][0]["reason"], reason);
    }
}
