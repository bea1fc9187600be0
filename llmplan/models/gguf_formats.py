"""The formats of llama.cpp and Ollama, and the bits that each gives to each part of a model.

A format such as q4_k_m is a recipe. It stores most matrices in one type of block, and those that
matter most in a larger type. The recipes follow `llama_tensor_get_type_impl` in llama.cpp's
src/llama-quant.cpp, and `scripts/check_llama_cpp.py` compares them with the files that it makes.
"""

from typing import NamedTuple

from llmplan.catalogue.architecture import Architecture

SUPER_BLOCK = 256  # the weights in a block of the `_k` types. The simpler types have 32.


class BlockType(NamedTuple):
    """The bits a weight in one type of block, with its scales."""

    bits: float
    fallback_bits: float  # of the simpler type that stands in where a row is no whole super-blocks

    def bits_in_rows_of(self, length: int) -> float:
        """Return the bits a weight in a matrix whose rows are this long."""
        return self.fallback_bits if length % SUPER_BLOCK else self.bits


Q2_K = BlockType(2.625, 4.5)
Q3_K = BlockType(3.4375, 4.5)
IQ4_XS = BlockType(4.25, 4.5)
Q4_0 = BlockType(4.5, 4.5)
Q4_K = BlockType(4.5, 5.5)
Q4_1 = BlockType(5, 5)
Q5_0 = BlockType(5.5, 5.5)
Q5_K = BlockType(5.5, 6)
Q5_1 = BlockType(6, 6)
Q6_K = BlockType(6.5625, 8.5)
Q8_0 = BlockType(8.5, 8.5)


class Recipe(NamedTuple):
    """The types of block that one format gives to a model's matrices."""

    average_bits: float  # over all of Llama 3's 8B, from llama.cpp's tools/quantize
    usual: BlockType
    # The larger types, if any, for attention's values and output and for the MLP's last matrix.
    values: BlockType | None = None
    output: BlockType | None = None
    down: BlockType | None = None
    share_larger: float = 1  # of the layers; the others have the usual type throughout


GGUF_FORMATS = {
    "q8_0": Recipe(8.5, Q8_0),
    "q6_k": Recipe(6.56, Q6_K),
    "q5_1": Recipe(6.04, Q5_1),
    "q5_k_m": Recipe(5.7, Q5_K, values=Q6_K, down=Q6_K, share_larger=1 / 2),
    "q5_k_s": Recipe(5.57, Q5_K),
    "q5_0": Recipe(5.57, Q5_0),
    "q4_1": Recipe(5.11, Q4_1),
    "q4_k_m": Recipe(4.89, Q4_K, values=Q6_K, down=Q6_K, share_larger=1 / 2),
    "q4_k_s": Recipe(4.67, Q4_K, values=Q5_K, down=Q5_K, share_larger=1 / 8),
    "q4_0": Recipe(4.64, Q4_0),
    "iq4_xs": Recipe(4.46, IQ4_XS, values=Q5_K, down=Q5_K, share_larger=1 / 8),
    "q3_k_l": Recipe(4.3, Q3_K, values=Q5_K, output=Q5_K, down=Q5_K),
    "q3_k_m": Recipe(4.0, Q3_K, values=Q4_K, output=Q4_K, down=Q4_K),
    "q3_k_s": Recipe(3.64, Q3_K),
    "q2_k": Recipe(3.16, Q2_K, values=Q4_K, output=Q3_K, down=Q3_K),
}


def head_bits(architecture: Architecture, recipe: Recipe) -> float:
    """Return the bits a weight in the output head, which is in q6_k or better in every format."""
    return max(Q6_K, recipe.usual).bits_in_rows_of(architecture.hidden)


def body_bits(architecture: Architecture, recipe: Recipe) -> float:
    """Return the average bits a weight in the text layers."""
    hidden = architecture.hidden
    values = 0
    output = 0
    for group in architecture.layers:
        if group.kind == "latent" or group.shared:
            continue
        matrix_per_head = hidden * (group.value_size or group.head_size)
        values += group.count * (group.kv_heads or group.heads) * matrix_per_head
        output += group.count * group.heads * matrix_per_head
    down, down_row = _down_matrices(architecture)
    rest = architecture.body_parameters - values - output - down

    def bits(larger: BlockType | None, row: int) -> float:
        usual_bits = recipe.usual.bits_in_rows_of(row)
        larger_bits = (larger or recipe.usual).bits_in_rows_of(row)
        return usual_bits + recipe.share_larger * (larger_bits - usual_bits)

    total_bits = (
        values * bits(recipe.values, hidden)
        + output * bits(recipe.output, hidden)
        + down * bits(recipe.down, down_row)
        + rest * bits(None, hidden)
    )
    return total_bits / architecture.body_parameters


def _down_matrices(architecture: Architecture) -> tuple[int, int]:
    """Return the parameters in the last matrices of all MLPs, and the length of their rows."""
    experts = architecture.experts
    if not experts:
        width = architecture.mlp_width
        return architecture.depth * architecture.hidden * width // architecture.passes, width
    parameters = experts.parameters // (3 if architecture.gated else 2)
    width, remainder = divmod(parameters, architecture.depth * architecture.hidden * experts.count)
    # That is an expert's width if every layer has experts. If not, it is taken to be a round one.
    return parameters, SUPER_BLOCK if remainder else width
