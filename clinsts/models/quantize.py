"""Rewrites an ONNX graph's linear layers to int8, with a scale for each token.

ONNX Runtime's own dynamic quantiser gives a whole input one scale. A few tokens hold huge activations, which then
round all others to nothing: DeBERTa's entailment log-odds move ten times as far that way.
"""

from typing import NamedTuple

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import NameFixPass, RemoveUnusedNodesPass

# Without VNNI, x86 adds two uint8 x int8 products in 16 bits; 2 * 255 * 64 is the most that cannot saturate.
_LARGEST_WEIGHT = 64
_SMALLEST_SCALE = 1e-12


class _Weight(NamedTuple):
    name: str
    matrix: np.ndarray


def quantize(model: ir.Model) -> None:
    graph = model.graph
    graph.opset_imports["com.microsoft"] = 1
    last_axis = _constant(graph, "last_axis", np.array([-1]))
    floor = _constant(graph, "smallest_scale", np.array(_SMALLEST_SCALE, np.float32))
    weights: dict[str, tuple[ir.Value, ir.Value]] = {}  # ALBERT uses each in every layer
    scaled: dict[ir.Value, tuple[ir.Value, ir.Value]] = {}  # query, key and value share their input
    for node, states, weight in _linear_layers(graph):
        tape = ir.tape.Tape()
        if weight.name not in weights:
            weights[weight.name] = _to_int8(graph, weight)
        if states not in scaled:
            scale = tape.op("Max", [tape.op("ReduceMax", [tape.op("Abs", [states]), last_axis]), floor])
            scaled[states] = tape.op("Div", [states, scale]), scale
        unit_states, scale = scaled[states]
        product = tape.op("DynamicQuantizeMatMul", [unit_states, *weights[weight.name]], domain="com.microsoft")
        result = tape.op("Mul", [product, scale])
        ir.convenience.replace_nodes_and_values(graph, node, [node], tape.nodes, node.outputs, [result])
    RemoveUnusedNodesPass()(model)
    NameFixPass()(model)


def _linear_layers(graph: ir.Graph) -> list[tuple[ir.Node, ir.Value, _Weight]]:
    """Products of an input-dependent value and a weight matrix. The runtime folds the others when it loads."""
    layers = []
    varying = set(graph.inputs)
    for node in graph:
        if varying.isdisjoint(node.inputs):
            continue
        varying.update(node.outputs)
        if node.op_type == "MatMul" and (states := node.inputs[0]) and (weight := _as_weight(node.inputs[1])):
            layers.append((node, states, weight))
    return layers


def _as_weight(value: ir.Value | None) -> _Weight | None:
    # The exporter folds the transpose of a matrix only if nothing else reads the matrix.
    source = value.producer() if value else None
    transposed = source is not None and source.op_type == "Transpose"
    stored = source.inputs[0] if source and transposed else value
    if stored is None or stored.const_value is None or len(stored.const_value.shape) != 2:
        return None
    return _Weight(str(stored.name), stored.const_value.numpy().T if transposed else stored.const_value.numpy())


def _to_int8(graph: ir.Graph, weight: _Weight) -> tuple[ir.Value, ir.Value]:
    """The rounded matrix, and a scale for each output."""
    scales = np.maximum(np.abs(weight.matrix).max(axis=0), _SMALLEST_SCALE) / _LARGEST_WEIGHT
    rounded = np.round(weight.matrix / scales).astype(np.int8, order="C")
    return _constant(graph, f"{weight.name}_int8", rounded), _constant(graph, f"{weight.name}_scales", scales)


def _constant(graph: ir.Graph, name: str, array: np.ndarray) -> ir.Value:
    value = ir.val(name, const_value=ir.tensor(array, name=name))
    graph.register_initializer(value)
    return value
