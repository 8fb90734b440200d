"""Builds an int8 ONNX graph for a BERT-style encoder straight from its weights.

The graph encodes one unpadded sequence. It takes word vectors instead of ids, so that the word
table, which is most of a multilingual model, can stay on disk.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

type Weights = Callable[[str], NDArray[np.float32]]

_FUSED = "com.microsoft"
# Seven bits: with eight, processors without VNNI overflow when they add pairs of products.
_WEIGHT_RANGE = 63


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa's positions start after the padding id; BERT's at zero."""
    return 0 if config["model_type"] == "bert" else int(config["pad_token_id"]) + 1


def build(
    config: Mapping[str, Any], weights: Weights, head: tuple[str, str] | None, *, first_only: bool
) -> ModelProto:
    """The encoder's graph. It gives token states, or one score if `head` names two dense layers.

    If only the first token's state is used, the last layer works out no other.
    """
    graph = _Graph(weights, float(config["layer_norm_eps"]))
    positions = weights("embeddings.position_embeddings.weight")[first_position(config) :]
    segments = weights("embeddings.token_type_embeddings.weight")
    offsets = graph.node(
        "Add",
        graph.node("Gather", graph.constant(positions), "positions"),
        graph.node("Gather", graph.constant(segments), "segments"),
    )
    states = graph.normalise("words", offsets, "embeddings.LayerNorm")
    for index in range(layers := config["num_hidden_layers"]):
        wanted = states
        if first_only and index == layers - 1:
            wanted = graph.node("Gather", states, graph.constant(np.array([0])), axis=1)
        states = graph.layer(
            wanted, states, f"encoder.layer.{index}", config["num_attention_heads"]
        )
    if head:
        first = graph.node("Gather", states, graph.constant(np.array(0)), axis=1)
        states = graph.exact(graph.node("Tanh", graph.exact(first, head[0])), head[1])

    inputs = [
        helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "n", config["hidden_size"]]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, [1, "n"]),
        helper.make_tensor_value_info("segments", TensorProto.INT64, [1, "n"]),
    ]
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, None)
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=9,
    )


class _Graph:
    """Collects nodes. Each method returns the name of the value that it adds."""

    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.weights = weights
        self.epsilon = epsilon
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def parameters(self, name: str) -> tuple[str, str]:
        weight, bias = self.weights(f"{name}.weight"), self.weights(f"{name}.bias")
        return self.constant(weight), self.constant(bias)

    def exact(self, value: str, name: str) -> str:
        return self.node("Gemm", value, *self.parameters(name), transB=1)

    def quantised(self, value: str, name: str) -> str:
        weight = self.weights(f"{name}.weight").T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-8) / _WEIGHT_RANGE
        return self.node(
            "DynamicQuantizeMatMul",
            value,
            self.constant(np.round(weight / scale).astype(np.int8)),
            self.constant(scale),
            "",
            self.constant(self.weights(f"{name}.bias")),
            domain=_FUSED,
        )

    def normalise(self, value: str, residual: str, name: str) -> str:
        # The runtime would fuse an `Add` into SkipLayerNormalization, which is many times slower.
        summed = self.node("Sum", value, residual)
        return self.node("LayerNormalization", summed, *self.parameters(name), epsilon=self.epsilon)

    def layer(self, states: str, context: str, name: str, heads: int) -> str:
        parts = [
            self.quantised(given, f"{name}.attention.self.{part}")
            for part, given in (("query", states), ("key", context), ("value", context))
        ]
        attended = self.node("MultiHeadAttention", *parts, num_heads=heads, domain=_FUSED)
        attended = self.quantised(attended, f"{name}.attention.output.dense")
        states = self.normalise(attended, states, f"{name}.attention.output.LayerNorm")
        wide = self.quantised(states, f"{name}.intermediate.dense")
        narrow = self.quantised(self.node("Gelu", wide, domain=_FUSED), f"{name}.output.dense")
        return self.normalise(narrow, states, f"{name}.output.LayerNorm")
