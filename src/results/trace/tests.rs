use serde_json::{Value, json};

use super::*;

/// Two seconds long, with ten tokens a block and five more.
fn request(t: f64, hashes: &[u64]) -> Value {
    json!({"type": "n", "t": t, "api_time": 2.0, "in": 10 * hashes.len() + 5, "out": 7, "hash_ids": hashes})
}

fn subagent(t: f64, requests: &[Value]) -> Value {
    json!({"type": "subagent", "t": t, "requests": requests})
}

fn trace(requests: &[Value]) -> String {
    json!({"block_size": 10, "requests": requests}).to_string()
}

fn read(text: &str) -> Result<Vec<Conversation>> {
    parse(Path::new("f"), text.as_bytes(), &mut 0)
}

fn outline(conversation: &Conversation) -> Vec<(f64, u32, u32, usize)> {
    conversation.turns.iter().map(|turn| (turn.gap, turn.input, turn.reused, turn.subagents.len())).collect()
}

#[test]
fn an_interleaved_context_becomes_a_subagent_of_the_turn_before_it() {
    let list = [
        request(0.0, &[1, 2, 3]),
        request(3.0, &[1, 8]),
        request(6.0, &[1, 2, 3, 4]),
        request(7.0, &[1, 8, 9]),
        request(7.5, &[1, 2, 3, 5]),
    ];
    let main = &read(&trace(&list)).unwrap()[0];
    assert_eq!(outline(main), [(0.0, 35, 0, 1), (4.0, 45, 30, 0), (0.0, 45, 30, 0)]);
    assert_eq!(outline(&main.turns[0].subagents[0]), [(1.0, 25, 0, 0), (2.0, 35, 20, 0)]);
}

#[test]
fn a_compacted_context_continues_the_conversation() {
    let list = [request(0.0, &[1, 2, 3, 4]), request(5.0, &[1, 9]), request(8.0, &[1, 9, 10])];
    let main = &read(&trace(&list)).unwrap()[0];
    assert_eq!(outline(main), [(0.0, 45, 0, 0), (3.0, 25, 10, 0), (1.0, 35, 20, 0)]);
}

#[test]
fn relative_and_absolute_times_give_the_same_conversation() {
    let written = |outer: f64, inner: f64| {
        let deepest = subagent(outer + 4.0, &[request(inner, &[7])]);
        let nested = subagent(20.0, &[request(outer, &[5]), deepest, request(outer + 9.0, &[5, 6])]);
        read(&trace(&[request(0.0, &[1]), request(15.0, &[1, 2]), nested])).unwrap()
    };
    let absolute = written(20.0, 24.0);
    assert_eq!(absolute, written(0.0, 0.0));
    let child = &absolute[0].turns[1].subagents[0];
    assert_eq!(outline(child), [(3.0, 15, 0, 1), (7.0, 25, 10, 0)]);
    assert_eq!(outline(&child.turns[0].subagents[0]), [(2.0, 15, 0, 0)]);
}

#[test]
fn a_fault_names_its_line() {
    let good = trace(&[request(0.0, &[1])]);
    assert_eq!(read(&format!("{good}\n{good}\n")).unwrap().len(), 2);
    let deep = (0..9).fold(request(0.0, &[1]), |inner, _| subagent(0.0, &[inner]));
    for (bad, cause) in [
        (good.replace("\"out\"", "\"output\""), "a request has no `out`"),
        (good.replace("15", "20000000"), "`in` is more than"),
        (trace(&[request(-1.0, &[1])]), "`t` must be between"),
        (trace(&[]), "the trace has no request"),
        (trace(&[deep]), "subagents are nested"),
        ("{\"requests\": [".into(), "invalid JSON: EOF"),
    ] {
        let error = read(&format!("{good}\n{bad}")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("f:2: {cause}")), "{error}");
    }
}
