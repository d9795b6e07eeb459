use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::units::Seconds;

fn try_rows(text: &str) -> Result<Vec<Row>> {
    static CATALOG: std::sync::LazyLock<Catalog> = std::sync::LazyLock::new(|| Catalog::builtin().unwrap());
    read(&File::new("f", text), &CATALOG)
}

fn rows(text: &str) -> Vec<Row> {
    try_rows(text).unwrap()
}

fn content(text: &str) -> (Described, Figures) {
    let [row] = &rows(text)[..] else { panic!("not one row: {text}") };
    (row.point.clone().unwrap(), row.measured)
}

fn fault(text: &str) -> String {
    try_rows(text).and_then(|rows| rows[0].point.clone()).unwrap_err().to_string()
}

fn with(mut row: Value, more: Value) -> String {
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row.to_string()
}

const HEADER: &str =
    "model,gpu,framework,precision,isl,osl,conc,tp,ep,dp_attn,spec_method,tput_per_gpu,tpot_ms,ttft_ms";
const ROW: &str = "deepseek-r1,b200,sglang,fp4,1024,512,16,4,4,1,mtp,900.5,12.5,250";

fn fixed_row() -> Value {
    json!({
        "hw": "b200", "model": "ours/checkpoint", "infmax_model_prefix": "dsr1", "framework": "sglang",
        "precision": "fp4", "spec_decoding": "mtp", "disagg": false, "isl": 1024, "osl": 512, "conc": 16,
        "tp": 4, "ep": 4, "dp_attention": "true",
        "tput_per_gpu": 900.5, "median_tpot": 0.0125, "median_itl": 0.03, "median_ttft": 0.25,
    })
}

#[test]
fn every_format_gives_the_same_point() {
    let api = json!([{
        "id": 7, "hardware": "b200", "model": "dsr1", "framework": "sglang", "precision": "fp4",
        "spec_method": "mtp", "benchmark_type": "single_turn", "offload_mode": "off", "disagg": false,
        "isl": 1024, "osl": 512, "conc": 16, "prefill_tp": 4, "prefill_ep": 4, "prefill_dp_attention": true,
        "prefill_num_workers": 0, "decode_tp": 4, "decode_num_workers": 0, "num_prefill_gpu": 4, "num_decode_gpu": 4,
        "metrics": {"tput_per_gpu": 900.5, "median_intvty": 80, "median_ttft": 0.25},
    }]);
    let dashboard = "# Exported today\nModel,ISL,OSL,Hardware,Framework,Precision,TP,Concurrency,\
        Output Throughput/Chip (tok/s),Throughput/Chip (tok/s),Median TTFT (s),Median TPOT (s),Disaggregated,\
        Spec Decoding,EP,DP Attention\nDeepSeek-R1-0528,1024,512,b200,sglang,fp4,4,16,300,900.5,0.25,0.0125,false,mtp,4,true";
    let expected = content(&format!("{HEADER}\n{ROW}"));
    assert_eq!((expected.0.lengths, expected.1.tpot), (Some((1024, 512)), Some(Seconds(0.0125))));
    for text in [&fixed_row().to_string(), &format!("[{}]", fixed_row()), &api.to_string(), dashboard] {
        assert_eq!(content(text), expected, "{text}");
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let plain = format!("{HEADER}\n{ROW}\n");
    let reversed = |line: &str| line.rsplit(',').collect::<Vec<_>>().join(", ");
    for (text, line) in [
        (plain.replace(',', ";").replace('.', ","), 2),
        (plain.replace(',', "\t"), 2),
        (plain.replace(',', "\t").replace('.', ","), 2),
        (format!("[Draft] 5\" results\nModel,R1\n\n{HEADER}\n,,,\n\n\n{ROW}\n# done\n{HEADER}\n"), 8),
        (format!("{}\n{}", reversed(HEADER).to_uppercase(), reversed(ROW)), 2),
    ] {
        assert_eq!((content(&text), rows(&text)[0].at.line), (content(&plain), line), "{text}");
    }
}

#[test]
fn an_agentic_row_prefers_full_response_itl_and_needs_a_success() {
    let agentic = |successes: u32| {
        let latency = json!({
            "ttft": {"p50": 2.0}, "itl": {"p50": 0.008, "p90": 0.009}, "full_response_itl": {"p50": 0.01, "p90": 0.02},
        });
        json!({
            "scenario_type": "agentic-coding", "hw": "cluster:b300-x", "infmax_model_prefix": "kimik3", "framework": "vllm",
            "conc": 8, "tp": 8, "dcp_size": 8, "kv_offloading": "dram", "kv_offload_backend": null,
            "num_requests_successful": successes,
            "request_metrics": {"latency": latency, "throughput": {"per_gpu": {"total_tput_tps": 5000}}},
        })
        .to_string()
    };
    let (point, measured) = content(&agentic(40));
    assert!(point.lengths.is_none() && point.offload.is_some() && !point.drafts);
    assert!(matches!(point.pools, Pools::Aggregated(Shape { tp: 8, dcp: 8, workers: 1, .. })));
    let [tpot, tpot_p90, ttft] = [0.01, 0.02, 2.0].map(|time| Some(Seconds(time)));
    assert_eq!(measured, Figures { tput_per_gpu: Some(5000.0), tpot, tpot_p90, ttft, ..Figures::default() });
    assert_eq!(fault(&agentic(0)), "f:1: no request succeeded");
}

#[test]
fn roles_decide_a_multi_node_layout_rather_than_their_sum() {
    let point = |decode_workers: u32| {
        let roles = json!({
            "disagg": true, "tp": 12, "prefill_num_workers": 3, "prefill_tp": 4, "num_prefill_gpu": 12,
            "decode_num_workers": decode_workers, "decode_tp": 8, "decode_ep": 8, "decode_dp_attention": "true",
            "num_decode_gpu": 8 * decode_workers,
        });
        content(&with(fixed_row(), roles)).0
    };
    let prefill = Shape { workers: 3, tp: 4, pp: 1, ep: 1, dcp: 1, dp_attention: false };
    let decode = Shape { workers: 2, tp: 8, ep: 8, dp_attention: true, ..prefill };
    assert_eq!((point(2).pools, point(2).gpus), (Pools::Disaggregated { prefill, decode }, Some(28)));
    assert_eq!(point(0).pools, Pools::Aggregated(prefill));
}

#[test]
fn json_rows_know_their_line_and_survive_what_is_not_a_number() {
    let text = "[\n {\"id\": \"NaN {\\\"\", \"a\": {\"b\": NaN}},\n\n {\n \"c\": -Infinity}, {}\n]\n{}";
    assert_eq!(rows(text).iter().map(|row| row.at.line).collect::<Vec<_>>(), [2, 4, 5, 7]);
    assert_eq!(rows(text)[0].id, "NaN {\"");
}

#[test]
fn what_could_be_misread_is_refused_at_its_line() {
    let table = |from: &str, to: &str| format!("{HEADER}\n{ROW}\n").replace(from, to);
    for (text, start) in [
        (table("900.5", "900,5"), "f:2: the row has more cells"),
        (table("900.5", "\"900.5"), "f:2: a quote is not closed"),
        (table(",", "\t").replace("900.5", "1,900"), "f:2: `tput_per_gpu` is `1,900`"),
        (table(",", ";").replace("12.5", "12,5").replace("900.5", "1.900"), "f:2: `tput_per_gpu` is `1.900`"),
        (table(",ep,", ",TP,"), "f:1: two columns are named `tp`"),
        (table("conc", "users"), "f:1: the table has no `conc`"),
        (with(fixed_row(), json!({"disagg": true})), "f:1: a disaggregated row needs"),
        (with(fixed_row(), json!({"conc": [1, 2]})), "f:1: `conc` is `[1,2]`"),
        ("[\n{\"a\": 1},\n{".into(), "f:3: invalid JSON"),
        ("[1]".into(), "f:1: row 1 is not"),
        ("[]".into(), "f:1: the file has no rows"),
        (String::new(), "f:1: this is neither"),
    ] {
        assert!(fault(&text).starts_with(start), "{}", fault(&text));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]
    #[test]
    fn a_damaged_file_is_read_or_refused_at_one_of_its_lines(is_json: bool, cut in 0usize..300, junk in "[\\[\\]{}\",;\n\\\\0-9µ]{0,4}") {
        let mut text = if is_json { format!("{:#}", json!([fixed_row()])) } else { format!("{HEADER}\n{ROW}") };
        text.insert_str(cut % text.len(), &junk);
        let places = try_rows(&text).map_or_else(|error| vec![error.at.unwrap()], |rows| rows.into_iter().map(|row| row.at).collect());
        prop_assert!(places.iter().all(|at| (1..=text.split('\n').count()).contains(&(at.line as usize))));
    }
}
