"""What a config does not say about its model, by family: that is, by its `model_type`.

Keys do not tell whether an MLP is gated, or what else the model's code does. So a family is sized
only if it is in `READABLE`, and is there only if `scripts/check_configs.py` agrees with PyTorch.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


DECODERS = _names("""
    afmoe apertus arcee bamba biogpt bitnet bloom codegen cohere cohere2 cohere2_moe cwm dbrx
    deepseek_v2 deepseek_v3 deepseek_v32 deepseek_v4 dots1 ernie4_5 ernie4_5_moe exaone exaone4
    exaone_moe falcon falcon_h1 falcon_mamba flex_olmo gemma gemma2 gemma3_text gemma3n_text
    gemma4_text gemma4_unified_text glm glm4 glm4_moe glm4_moe_lite glm_moe_dsa gpt2 gpt_bigcode
    gpt_neo gpt_neox gpt_oss gptj granite granite_swa granitemoe granitemoe_swa granitemoehybrid
    granitemoeshared hunyuan_v1_dense hunyuan_v1_moe hy_v3 hyperclovax internlm3 jais2 jamba
    kimi_linear lfm2 lfm2_moe llama llama4_text mamba mamba2 mellum mimo_v2_flash minicpm3 minimax
    minimax_m2 ministral ministral3 mistral mistral4 mixtral mllama_text_model mpt nemotron
    nemotron_h olmo olmo2 olmo3 olmo_hybrid olmoe opt persimmon phi phi3 phimoe qwen2
    qwen2_5_vl_text qwen2_moe qwen2_vl_text qwen3 qwen3_5_moe_text qwen3_5_text qwen3_moe qwen3_next
    qwen3_vl_moe_text qwen3_vl_text sarvam_mla sarvam_moe seed_oss smollm3 solar_open stablelm
    starcoder2 vaultgemma xglm youtu
""")
ENCODERS = _names("""
    albert bert big_bird camembert data2vec-text deberta deberta-v2 distilbert electra ernie
    eurobert longformer megatron-bert modernbert mpnet nomic_bert roberta roberta-prelayernorm
    roformer xlm-roberta xlm-roberta-xl
""")
ENCODER_DECODERS = _names("bart longt5 m2m_100 marian mbart mt5 pegasus plbart t5 umt5")
# These hold a text model under `text_config`, beside towers for images or sound.
WRAPPERS = _names("""
    aya_vision cohere2_vision exaone4_5 gemma3 gemma3n gemma4 gemma4_unified idefics3
    kimi_k25 lfm2_vl llama4 llava llava_next llava_onevision mistral3 mllama paligemma qwen2_5_vl
    qwen2_vl qwen3_5 qwen3_5_moe qwen3_vl qwen3_vl_moe smolvlm
""")
TEXT_MODELS = DECODERS | ENCODERS | ENCODER_DECODERS
READABLE = TEXT_MODELS | WRAPPERS

# A gated MLP has three matrices and a plain one two. Decoders are gated unless they are listed,
# and encoders and towers only if they are.
UNGATED_DECODERS = _names("""
    apertus arcee biogpt bloom codegen falcon gpt2 gpt_bigcode gpt_neo gpt_neox gptj jais2 mpt
    nemotron nemotron_h opt persimmon phi starcoder2 xglm
""")
GATED_ENCODERS = _names("eurobert modernbert nomic_bert")
GATED_TOWERS = _names("gemma4_vision pixtral qwen2_5_vl qwen2_5_vl_vision")
# These have a gate on attention's output, as large as the query matrix.
GATED_ATTENTION = _names("afmoe qwen3_5_moe_text qwen3_5_text qwen3_next")
# For these, transformers has no fused attention without further packages.
UNFUSED_ATTENTION = _names("""
    bloom codegen deberta deberta-v2 gemma2 gpt_neo gpt_oss gptj granite_swa granitemoe_swa
    longformer megatron-bert mimo_v2_flash mpnet mpt roformer vaultgemma xglm
""")
# These learn a vector for each position.
POSITION_TABLES = (ENCODERS - GATED_ENCODERS - {"roformer"}) | _names(
    "bart biogpt gpt2 gpt_bigcode gpt_neo mbart opt plbart"
)
# These number positions from after the padding index, 1, so positions 0 and 1 hold no token:
# RoBERTa's 514 positions are a window of 512. Not all of them can be sized.
OFFSET_POSITIONS = _names("""
    camembert data2vec-text ibert layoutlmv3 lilt longformer luke markuplm mpnet roberta
    roberta-prelayernorm xlm-roberta xlm-roberta-xl xmod
""")
# The config classes of these have no default number of positions.
WITHOUT_POSITIONS = _names("bloom falcon_mamba longt5 mamba mamba2 mt5 t5 umt5")
# In these, a block holds an MLP or else an attention or recurrent layer, never both.
SINGLE_BLOCKS = _names("falcon_mamba mamba mamba2 nemotron_h")
# Without `layer_types`, a `sliding_window` applies to every layer of these, and to none of others.
ALL_SLIDING = _names("ministral3 mistral mixtral phi3 phimoe qwen3_moe starcoder2")

# An encoder-decoder's class that ends in one of these holds only the encoder.
ENCODER_HALVES = ("EncoderModel", "ForTokenClassification")


def has_encoder_layers(family: str, *, wrapper: str, bidirectional: object) -> bool:
    """Return whether every token attends to the tokens after it, as well as to those before.

    `family` is the text model's and `wrapper` the whole model's. `bidirectional` is the setting
    `use_bidirectional_attention`, which makes an encoder of a decoder.
    """
    if wrapper == "paligemma":  # it reads only its prompt both ways, and then writes an answer
        return False
    return family in ENCODERS or bidirectional in (True, "all")
