use serde_json::json;

use super::*;
use crate::catalog::Catalog;

/// Qwen3.5-397B's published dimensions.
fn hybrid() -> Value {
    json!({"model_type": "qwen3_5_moe", "text_config": {
        "num_hidden_layers": 60, "hidden_size": 4096, "vocab_size": 248320, "max_position_embeddings": 262144,
        "num_attention_heads": 32, "num_key_value_heads": 2, "head_dim": 256, "attn_output_gate": true,
        "full_attention_interval": 4, "linear_num_key_heads": 16, "linear_num_value_heads": 64,
        "linear_value_head_dim": 128, "linear_conv_kernel_dim": 4, "num_experts": 512, "num_experts_per_tok": 10,
        "moe_intermediate_size": 1024, "shared_expert_intermediate_size": 1024, "mtp_num_hidden_layers": 1,
        "lookup_tables": 3, "rms_norm_eps": 1e-5, "quantization_config": {"quant_method": "fp8"},
    }})
}

fn imported(config: &Value) -> Result<Imported> {
    read(&File::new("config.json", format!("{config:#}")), None, "newcomer", None)
}

#[test]
fn a_config_gives_the_shapes_that_were_written_by_hand_and_names_the_rest() {
    let catalog = Catalog::builtin().unwrap();
    let known = catalog.model("qwen3.5").unwrap();
    let Imported { model, not_understood } = imported(&hybrid()).unwrap();
    assert!(model.has_shape_of(known) && model.drafts == known.drafts);
    assert_eq!(
        model.checkpoints,
        [Checkpoint { id: "newcomer".into(), size_gib: None, ..known.checkpoints[0].clone() }]
    );
    assert_eq!(not_understood, ["lookup_tables"]);
}

#[test]
fn exceptions_in_the_first_and_draft_layers_do_not_decide_a_format() {
    let spared = ["model.layers.0.self_attn*", "model.layers.5.self_attn.q_b_proj", "model.layers.10*"];
    let found = formats::checkpoint(&json!({"quant_algo": "NVFP4", "exclude_modules": spared}), 10).unwrap();
    assert_eq!((found.attention, found.attention_output), (Format::Bf16, Some(Format::Nvfp4)));
    assert_eq!((found.shared, found.draft), (Format::Nvfp4, Some(Format::Bf16)));
}

#[test]
fn any_field_of_any_wrong_value_gives_a_sound_model_or_a_located_error() {
    let names: Vec<String> = hybrid()["text_config"].as_object().unwrap().keys().cloned().collect();
    let wrong =
        [json!(null), json!(0), json!(-1), json!(1 << 24), json!(u64::MAX), json!("7"), json!([]), json!({})];
    for (name, value) in names.iter().flat_map(|name| wrong.iter().map(move |value| (name, value))) {
        let mut config = hybrid();
        config["text_config"][name] = value.clone();
        match imported(&config) {
            Ok(found) => assert_eq!(json!(found.model.layers()), config["text_config"]["num_hidden_layers"]),
            Err(error) => assert!(error.to_string().starts_with("config.json:"), "{name}: {error}"),
        }
    }
}
