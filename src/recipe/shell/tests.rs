use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::error::Result;

fn evaluate(files: &[(&str, &str)], env: &[(&str, &str)]) -> Result<Vec<Launch>> {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("root")).unwrap();
    for (path, text) in files {
        fs::write(dir.path().join("root").join(path), text).unwrap();
    }
    let at = Span::command_line("env");
    let env = env.iter().map(|(name, value)| (name.to_string(), Word::new(*value, &at))).collect();
    Scripts::new(&Tree::folder(&dir.path().join("root")).unwrap())
        .launches(files[0].0, &env, &Budget::default())
        .map(|found| found.launches)
        .map_err(|(Failure::Damaged(error) | Failure::Hidden(error) | Failure::Unread(error))| error)
}

fn launch(script: &str) -> Launch {
    evaluate(&[("run.sh", script)], &[("CONC", "12")]).unwrap().remove(0)
}

fn failure(script: &str) -> String {
    evaluate(&[("run.sh", script)], &[]).unwrap_err().to_string()
}

/// The value of `$X` after the script, or `None` if it is unknown.
fn x_after(script: &str) -> Option<String> {
    let value = launch(&format!("{script}\nvllm serve m --x=\"$X\"")).flags[0].values[0].clone();
    value.unknown.is_none().then_some(value.text)
}

#[test]
fn values_are_those_that_bash_gives() {
    for (script, expected) in [
        ("X=$((CONC > 8 ? CONC * 3 / 2 : 1))", "18"),
        ("X=${UNSET:-$((CONC + 1))}${CONC:+!}", "13!"),
        (
            "p=org/a.b.c; X=\"${p##*/} ${p%.*} ${p%%.*} ${p//./-} ${p:4:3} ${#p}\"",
            "a.b.c org/a.b org/a org/a-b-c a.b 9",
        ),
        ("a=(1 '2 3'); a+=(4); X=\"${#a[@]} ${a[1]} ${a[-1]} ${a[*]:1}\"", "3 2 3 4 2 3 4"),
        ("declare -A m=([a]=1 [b]=2); X=${m[b]}", "2"),
        ("for ((i = 1; i < 20; i *= 3)); do X+=${X:+,}$i; done", "1,3,9"),
        ("for i in {1..5}; do [ $i = 2 ] && continue; [ $i = 4 ] && break; X+=$i; done", "13"),
        ("for a in 1 2; do for b in 1 2; do X+=$a$b; continue 2; done; done", "1121"),
        ("case b200 in h*) X=h;; a1|b?00) X=b;; *) X=no;; esac", "b"),
        ("[[ v1.25 =~ ^v([0-9]+)\\.([0-9]+)$ ]] && X=${BASH_REMATCH[2]}", "25"),
        ("X=1; f() { local X=2; return 3; }; f; X+=$?; (X=9)", "13"),
        ("X=$(printf '%s\\n' 16 2 16 8 | sort -n -u | paste -sd, -)", "2,8,16"),
        ("X=$(seq -s, 2 2 7)$(echo A | tr A-Z a-z)", "2,4,6a"),
        ("X=$(awk -v n=3 'BEGIN { print (3.5 - 1) / n }')", "0.833333"),
        ("IFS=, read -r a X <<< 1,2,3", "2,3"),
        ("if [ '' -gt 1 ]; then X=a; else X=b; fi", "b"),
        ("a=xY; X=${a^^}${a,,}${a^}", "XYxyXY"),
        ("n=CONC; X=${!n}", "12"),
        ("for v in 1 2; do echo \"X+=$v\" > s.sh; source s.sh; done", "12"),
        ("A=1; export B=2; X=$(bash -c 'echo $A$B')$A", "21"),
        ("p=a.b+c; for g in 'a?b*' '*.*+?' 'a.b' '[ab]*'; do [[ $p == $g ]] && X+=y || X+=n; done", "yyny"),
    ] {
        assert_eq!(x_after(script).as_deref(), Some(expected), "{script}");
    }
}

#[test]
fn what_only_the_host_knows_is_never_guessed() {
    for script in [
        "X=$(($(nproc) * 2))",
        "if [ -d /data ]; then X=1; else X=2; fi",
        "X=1; probe && X=2",
        "X=1; case $(hostname) in a*) X=2;; esac",
        "X=0; while probe; do X=$((X + 1)); done",
        "for d in a b c; do if probe $d; then X=$d; break; fi; done",
        "has() { probe || return 1; return 0; }; if has; then X=1; else X=2; fi",
        "f() { X=1; probe && return; X=2; }; f",
        "echo 1 > f; sed -i s/1/2/ f; X=$(cat f)",
    ] {
        assert_eq!(x_after(script), None, "{script}");
    }
    let launch = launch("a=(--one 1); probe && a+=(--two); vllm serve m \"${a[@]}\"");
    assert!(launch.flags[0].values[0].unknown.is_none());
    assert_eq!(launch.flags[1].values[0].unknown.as_deref(), Some("the output of `probe`"));
    assert!(failure("if probe; then vllm serve m --a; else vllm serve m --b; fi").contains("depends on"));
    assert!(failure("probe && exec vllm serve m --a\nvllm serve m --b").contains("depends on"));
}

#[test]
fn checks_of_the_host_are_got_past() {
    for script in [
        "X=1; [ -f /weights ] || { X=2; exit 1; }",
        "set -e; f() { if ! probe; then return 1; fi; X=1; }; f",
        "X=1; until probe; do kill -0 $! || exit 1; sleep 1; done",
        "X=1; while true; do probe && break; done",
        "if probe; then X=1; else X=1; fi",
    ] {
        assert_eq!(x_after(script).as_deref(), Some("1"), "{script}");
    }
}

#[test]
fn a_value_points_at_the_line_that_set_it() {
    let launch = launch(
        "SHARE=0.9\nSEQS=$((CONC * 2))\nCOPY=$SHARE\ncat > o.yaml <<END\na: 1\nb: $SEQS\nEND\n\
         echo 'c: 3' >> o.yaml\nARGS=(\n  --fixed 7\n  --share \"$COPY\"\n)\n\
         vllm serve m \"${ARGS[@]}\" \\\n  --seqs $SEQS \\\n  --config o.yaml",
    );
    let lines: Vec<_> = launch.flags.iter().map(|flag| flag.value_at().line).collect();
    assert_eq!(lines, [10, 1, 2, 15]);
    let file = &launch.files["o.yaml"];
    assert_eq!(file.text, "a: 1\nb: 24\nc: 3\n");
    assert_eq!(file.lines.iter().map(|at| at.line).collect::<Vec<_>>(), [5, 2, 8]);
}

#[test]
fn a_launch_has_its_variables_and_companions() {
    let launch = launch("export A=1; B=2; cache --size 4 &\nC=3 env D=4 vllm serve m > log 2>&1 &");
    assert_eq!(launch.env.keys().collect::<Vec<_>>(), ["A", "C", "D"]);
    assert_eq!(launch.companions[0][2].text, "4");
}

#[test]
fn servers_started_in_a_row_are_all_found() {
    let script = "source \"$(dirname \"$0\")/lib.sh\"\nfor n in 1 2; do start $n; done\nvllm serve m --n 3";
    let launches =
        evaluate(&[("run.sh", script), ("lib.sh", "start() { vllm serve m --n $1 & }")], &[]).unwrap();
    assert_eq!(launches.iter().map(|launch| launch.flags[0].text()).collect::<Vec<_>>(), ["1", "2", "3"]);
}

#[test]
fn a_script_that_starts_nothing_says_where_and_why() {
    let message = failure("true\n[ -n \"$TP\" ] || { echo 'TP is needed' >&2; exit 1; }\nvllm serve m");
    assert!(message.starts_with("run.sh:2:") && message.ends_with("TP is needed"), "{message}");
    assert!(failure("set -u\nvllm serve $MODEL").starts_with("run.sh:2: the script stops here: `MODEL`"));
    assert!(failure("true\nfi\n").starts_with("run.sh:2: cannot parse"));
    assert!(failure("echo vllm serve m").contains("without starting"));
}

#[test]
fn nothing_outside_the_tree_is_read() {
    let files = [("run.sh", "source ../beside.sh"), ("../beside.sh", "vllm serve m")];
    assert!(evaluate(&files, &[]).unwrap_err().cause.contains("not in the target"));
}

#[test]
fn runaway_scripts_meet_a_limit() {
    let nest = |open: &str, close: &str| format!("{}:{}", open.repeat(2000), close.repeat(2000));
    for script in [
        "while :; do :; done".into(),
        "f() { f; }; f".into(),
        "source run.sh".into(),
        "a=a; echo $((a))".into(),
        "x=ab; while :; do x=$x$x; done".into(),
        "a=(1); while :; do a+=(\"${a[@]}\"); done".into(),
        "echo {1..999}{1..999}{1..999}".into(),
        nest("if :; then ", "; fi"),
        nest("case a in a) ", "\nesac"),
        nest("echo $(", ")"),
        nest("echo ${a:-", "}"),
    ] {
        let message = failure(&script);
        assert!(message.contains(" too "), "{script:.40}: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_launch_or_a_place(pieces in prop::collection::vec(prop_oneof![
        6 => prop::sample::select(vec![
            " ", " ", "\n", "\n", ";", "a", "a=", "é", "$a", "${a", "}", "{", "$(", "$((", "(", ")", "))", "\"", "'", "[ ",
            " ]", "[[ ", " ]]", "&&", "|", "<<a", ">", "%", "#", "/", ":", "-1", "[@]", "..", "9223372036854775807",
            "if probe; then ", "fi", "printf ", "seq ", "read ", "eval ", "break", "vllm serve m ",
        ]).prop_map(String::from),
        1 => ".{0,3}",
    ], 0..14)) {
        match evaluate(&[("run.sh", &pieces.concat())], &[("a", "é1")]) {
            Ok(launches) => prop_assert!(!launches.is_empty()),
            Err(error) => prop_assert!(error.to_string().contains("run.sh"), "{}", error),
        }
    }
}
