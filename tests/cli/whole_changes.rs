//! `--fix` and `--into` change a checkout wholly or not at all, and nothing beside it.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::diagnose::died_serving;
use crate::support::{Run, assert_refused, run_in};

const MASTER: &str = "configs/nvidia-master.yaml";
const RECIPES: &str = "benchmarks/single_node/srt-slurm-recipes";
const RECIPE: &str = "benchmarks/single_node/srt-slurm-recipes/m/vllm/h200-bf16/1k1k.yaml";
const CHANGELOG: &str = "perf-changelog.yaml";
const ENTRY: &str = "\
m-bf16-h200-vllm:
  image: vllm/vllm-openai:v0.26.0
  model: Qwen/Qwen3-32B
  model-prefix: m
  runner: cluster:h200-dgxc
  precision: bf16
  framework: vllm
  multinode: false
  srt-recipe-dir: m/vllm/h200-bf16
  scenarios:
    fixed-seq-len:
    - isl: 1024
      osl: 1024
      search-space:
      - { gpus-per-worker: 2, tp: 2, conc-list: [4], srt-recipe: 1k1k.yaml }
";
const LAUNCH: &str = "\
base:
  schema: 2
  name: m-h200
  resources:
    gpu_type: h200
    gpus_per_node: 8
  frontend:
    type: vllm
  engine: vllm
  roles:
    agg:
      nodes: 1
      args:
        tensor-parallel-size: 2
        max-model-len: 4096
        gpu-memory-utilization: 0.9
override_c4:
  benchmark:
    env:
      CONC: '4'
";
const FRESH: &str = "plan --model qwen3-8b --gpu h200 --isl 1024 --osl 1024 --tp 1 --conc 4 --into .";
const LIKE: &str = "plan --like m-bf16-h200-vllm --conc 4 --into .";
const PORT: &str = "plan . --config m-bf16-h200-vllm --cluster b200-nscale --into .";

/// A checkout in `inside`, beside an empty folder `outside`.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let scene = Self(TempDir::new().unwrap());
        let log = "- config-keys:\n    - old\n  description:\n    - First.\n  pr-link: XXX\n";
        [(MASTER, ENTRY), (RECIPE, LAUNCH), (CHANGELOG, log)]
            .iter()
            .for_each(|(path, text)| scene.put(path, text));
        fs::create_dir(scene.path("../outside")).unwrap();
        scene
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join("inside").join(path)
    }

    fn put(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// Leaves a link in its place.
    fn move_out(&self, path: &str) {
        let outside = self.0.path().join("outside/moved");
        fs::rename(self.path(path), &outside).unwrap();
        symlink(outside, self.path(path)).unwrap();
    }

    fn run(&self, line: &str) -> Run {
        run_in(&self.path(""), line)
    }

    #[track_caller]
    fn run_to_no_effect(&self, line: &str) -> Run {
        let before = contents(self.0.path());
        let run = self.run(line);
        assert!(contents(self.0.path()) == before, "`{line}` left a change: {}{}", run.stdout, run.stderr);
        run
    }
}

/// Every file's bytes, and every folder and link.
fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    if let Ok(link) = path.read_link() {
        return [(path.join("->").join(link.strip_prefix("/").unwrap_or(&link)), Vec::new())].into();
    }
    let below = path.read_dir().into_iter().flatten().flat_map(|entry| contents(&entry.unwrap().path()));
    below.chain([(path.into(), fs::read(path).unwrap_or_default())]).collect()
}

#[test]
fn nothing_is_added_through_a_linked_file_or_folder() {
    for line in [FRESH, LIKE, PORT] {
        let sound = Scene::new();
        let run = sound.run(line);
        assert!(
            fs::read_to_string(sound.path(MASTER)).unwrap().len() > ENTRY.len(),
            "{}{}",
            run.stdout,
            run.stderr
        );
        for linked in [MASTER, "configs", CHANGELOG, RECIPES] {
            let scene = Scene::new();
            scene.move_out(linked);
            assert_ne!(scene.run_to_no_effect(line).status, 0, "{line} with {linked}");
        }
    }
}

#[test]
fn a_link_where_the_new_recipe_belongs_is_not_followed() {
    for (target, cause) in
        [("outside", "is not a path inside"), ("absent", "cannot write"), ("inside/.git", "git's own")]
    {
        let scene = Scene::new();
        scene.put(".git/description", "");
        symlink(scene.0.path().join(target), scene.path(&format!("{RECIPES}/m/vllm/b200-bf16"))).unwrap();
        assert_refused(&scene.run_to_no_effect(PORT), cause);
    }
}

#[test]
fn no_path_in_an_entry_leads_a_change_outside() {
    let risky = LAUNCH.replace("0.9", "0.999");
    for is_absolute in [false, true] {
        for (old, name) in [("m/vllm/h200-bf16", ""), ("1k1k.yaml", "/1k1k.yaml")] {
            let scene = Scene::new();
            scene.put("../outside/1k1k.yaml", &risky);
            let up = "../".repeat(if name.is_empty() { 4 } else { 7 });
            let start = if is_absolute { format!("{}/", scene.0.path().display()) } else { up };
            scene.put(MASTER, &ENTRY.replace(old, &format!("{start}outside{name}")));
            for line in ["check --fix", LIKE, PORT] {
                scene.run_to_no_effect(line);
            }
        }
    }
    for line in [LIKE, PORT] {
        let scene = Scene::new();
        let name = "../../../../outside/m";
        let entry = ENTRY.replace("prefix: m", &format!("prefix: {name}"));
        scene.put(MASTER, &entry.replace("m-bf16", &format!("{name}-bf16")));
        scene.run(&line.replace("m-bf16", &format!("{name}-bf16")));
        assert_eq!(
            [scene.0.path(), &scene.path("../outside")].map(|it| it.read_dir().unwrap().count()),
            [2, 0]
        );
    }
}

#[test]
fn the_figures_and_the_entry_are_written_together_or_not_at_all() {
    for line in [FRESH, LIKE] {
        let scene = Scene::new();
        scene.put("taken", "a file where a folder must go");
        assert_refused(&scene.run_to_no_effect(&format!("{line} --plots taken/figures")), "cannot write");
        assert_eq!(scene.run_to_no_effect(&format!("{line} --plots figures --dry-run")).status, 0);
    }
    let scene = Scene::new();
    scene.move_out(RECIPES);
    assert_refused(&scene.run_to_no_effect(&format!("{FRESH} --plots figures")), "is not a path inside");
}

#[test]
fn a_fix_follows_a_link_only_inside_and_leaves_it_a_link() {
    let risky = LAUNCH.replace("0.9", "0.999");
    for linked in [RECIPE, RECIPES] {
        let scene = Scene::new();
        scene.put(RECIPE, &risky);
        scene.move_out(linked);
        for target in [".", RECIPE] {
            // In a repository, no link is taken for the user's own.
            scene.put(".git/description", "");
            let run = scene.run_to_no_effect(&format!("check {target} --fix"));
            assert!((run.stdout + &run.stderr).contains("leads outside"), "{target} with {linked}");
        }
    }
    let scene = Scene::new();
    scene.put("shared.yaml", &risky);
    fs::remove_file(scene.path(RECIPE)).unwrap();
    symlink(scene.path("shared.yaml"), scene.path(RECIPE)).unwrap();
    scene.run("check --fix");
    assert!(
        scene.path(RECIPE).is_symlink() && !fs::read_to_string(scene.path(RECIPE)).unwrap().contains("0.999")
    );
}

#[test]
fn one_file_that_cannot_be_edited_stops_the_edits_of_all() {
    let compose =
        "services: {chat: {image: vllm/vllm-openai, command: Qwen/Qwen3-32B --max-model-len 50000}}\n";
    let scene = Scene::new();
    scene.put("k/a.yaml", compose);
    let wide: Vec<u8> = format!("\u{feff}{compose}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(scene.path("k/b.yaml"), wide).unwrap();
    assert_refused(&scene.run_to_no_effect("check k --gpu h200 --fix"), "`k/b.yaml`: it is not UTF-8");
    scene.put("k/b.yaml", compose);
    assert_eq!(scene.run("check k --gpu h200 --fix").status, 0);
}

#[test]
fn a_diagnosis_makes_its_edit_and_writes_its_lesson_together_or_not_at_all() {
    let scene = Scene::new();
    scene.put("job.log", &died_serving());
    scene.put(RECIPE, &LAUNCH.replace("0.9", "0.93"));
    let line = "diagnose job.log . --fix --out";
    assert_refused(&scene.run_to_no_effect(&format!("{line} job.log/c.yaml")), "cannot write");
    assert_refused(&scene.run_to_no_effect(&format!("{line} {RECIPE} --force")), "two different texts");
    scene.run(&format!("{line} c.yaml"));
    assert!(
        scene.path("c.yaml").exists() && !fs::read_to_string(scene.path(RECIPE)).unwrap().contains("0.93")
    );
}
