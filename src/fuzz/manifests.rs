//! A container's launch does not depend on where in its file it stands, or on how that file was saved.

use super::{CATALOG, clean, folder, judge, parts, with_mark_and_crlf};
use crate::engine::Flag;
use crate::recipe::{self, Point, Target};

/// Compose, Kubernetes objects or a `docker run` line; the `.env` beside them; and a `config.yaml` to mount.
pub fn manifests(input: &[u8]) -> usize {
    let [manifest, variables, config] = parts(input);
    let name = if manifest.starts_with(b"docker") { "run.sh" } else { "a.yaml" };
    let read = |manifest: &[u8]| {
        let dir = folder(&[(name, manifest), (".env", variables), ("config.yaml", config)]);
        let env = vec![("GIVEN".into(), "2".into())];
        let target = Target { path: dir.path().join(name), env, ..Target::default() };
        recipe::read(&target, &CATALOG).map(|reading| reading.points).unwrap_or_default()
    };
    if let Some(text) = clean(manifest) {
        let moved = with_mark_and_crlf(&format!("#\n\n# µ\n{text}"));
        assert_eq!(launches(&read(format!("#\n{text}").as_bytes())), launches(&read(moved.as_bytes())));
    }
    let on_gpu = |point: Point| Point { gpu: point.gpu.clone().or(Some("h200".into())), ..point };
    judge(read(manifest).into_iter().map(on_gpu), &CATALOG, input)
}

/// Without what only the host knows, which may be named by its line.
fn launches(points: &[Point]) -> Vec<Vec<String>> {
    let known = |flag: &Flag| {
        let values = flag.values.iter().filter(|word| word.unknown.is_none());
        format!("{} {:?}", flag.name, Vec::from_iter(values.map(|word| &word.text)))
    };
    let flags = |point: &Point| point.started().flat_map(|pool| &pool.launch.flags).map(known).collect();
    points.iter().map(flags).collect()
}
