//! A scratch git repository that holds a small checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Run, run_in};

pub const MASTER_PATH: &str = "configs/test-master.yaml";

/// Two entries on one recipe, with a variant each.
pub const MASTER: &str = "\
small: &entry
  model: Qwen/Qwen3-32B
  image: vllm/vllm-openai:v0.27.0
  runner: h200
  framework: vllm
  multinode: true
  scenarios:
    fixed-seq-len:
    - isl: 1024
      osl: 1024
      search-space:
      - {srt-recipe: 'recipe.yaml:override_small', conc-list: [4, 8], worker: {tp: 2}}
large:
  <<: *entry
  scenarios:
    fixed-seq-len:
    - isl: 1024
      osl: 1024
      search-space:
      - {srt-recipe: 'recipe.yaml:override_large', conc-list: [16], worker: {tp: 4}}
";

pub const RECIPE: &str = "\
base:
  engine: vllm
  resources: {gpu_type: h200, gpus_per_node: 8}
  roles:
    agg:
      args:
        max-model-len: 4096
        max-num-seqs: 64
override_small:
  roles:
    agg:
      args:
        tensor-parallel-size: 2
        gpu-memory-utilization: 0.9
override_large:
  roles:
    agg:
      args:
        tensor-parallel-size: 4
        gpu-memory-utilization: 0.85
";

pub struct Repository(TempDir);

impl Repository {
    /// With one commit on `main`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repository = Self(TempDir::new().unwrap());
        repository.git("init -q -b main");
        files.iter().for_each(|(path, text)| repository.write(path, text));
        repository.commit();
        repository
    }

    pub fn checkout() -> Self {
        Self::new(&[(MASTER_PATH, MASTER), ("recipe.yaml", RECIPE)])
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn git(&self, words: &str) {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ]);
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        let output = git.args(shlex::split(words).unwrap()).current_dir(self.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn edit(&self, path: &str, before: &str, after: &str) {
        let text = fs::read_to_string(self.path().join(path)).unwrap();
        assert!(text.contains(before), "{path} lacks `{before}`");
        self.write(path, &text.replacen(before, after, 1));
    }

    /// Line 14 of the recipe, for the points of `small`.
    pub fn starve(&self) {
        self.edit("recipe.yaml", "utilization: 0.9\n", "utilization: 0.995\n");
    }

    pub fn run(&self, line: &str) -> Run {
        run_in(self.path(), line)
    }
}
