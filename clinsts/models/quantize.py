"""Rewrites an ONNX graph's linear layers to int8, with a scale for each token.

ONNX Runtime's own dynamic quantiser gives a whole input one scale. A few tokens hold huge activations, which then
round all others to nothing: DeBERTa's entailment log-odds move ten times as far that way.
"""

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import NameFixPass, RemoveUnusedNodesPass

# Without VNNI, x86 adds two uint8 x int8 products in 16 bits; 2 * 255 * 64 is the most that cannot saturate.
_LARGEST_WEIGHT = 64


def quantize(model: ir.Model) -> None:
    graph = model.graph
    graph.opset_imports["com.microsoft"] = 1
    last_axis = _constant(graph, "last_axis", np.array([-1]))
    floor = _constant(graph, "smallest_scale", np.array(1e-12, np.float32))
    weights: dict[ir.Value, tuple[ir.Value, ir.Value]] = {}  # ALBERT uses each in every layer
    scaled: dict[ir.Value, tuple[ir.Value, ir.Value]] = {}  # query, key and value share their input
    for node, states, weight in _linear_layers(graph):
        tape = ir.tape.Tape()
        if weight not in weights:
            weights[weight] = _int8_weight(graph, weight)
        if states not in scaled:
            scale = tape.op("Max", [tape.op("ReduceMax", [tape.op("Abs", [states]), last_axis]), floor])
            scaled[states] = tape.op("Div", [states, scale]), scale
        unit_states, scale = scaled[states]
        product = tape.op("DynamicQuantizeMatMul", [unit_states, *weights[weight]], domain="com.microsoft")
        result = tape.op("Mul", [product, scale])
        ir.convenience.replace_nodes_and_values(graph, node, [node], tape.nodes, node.outputs, [result])
    RemoveUnusedNodesPass()(model)
    NameFixPass()(model)


def _linear_layers(graph: ir.Graph) -> list[tuple[ir.Node, ir.Value, ir.Value]]:
    """Products of an input-dependent value and a weight matrix. The runtime folds the others when it loads."""
    layers = []
    varying = set(graph.inputs)
    for node in graph:
        if varying.isdisjoint(node.inputs):
            continue
        varying.update(node.outputs)
        if node.op_type == "MatMul":
            states, weight = node.inputs
            if states and weight and weight.const_value is not None and len(weight.const_value.shape) == 2:
                layers.append((node, states, weight))
    return layers


def _int8_weight(graph: ir.Graph, weight: ir.Value) -> tuple[ir.Value, ir.Value]:
    assert weight.const_value is not None
    matrix = weight.const_value.numpy()
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST_WEIGHT
    rounded = np.round(matrix / scales).astype(np.int8)
    return _constant(graph, f"{weight.name}_int8", rounded), _constant(graph, f"{weight.name}_scales", scales)


def _constant(graph: ir.Graph, name: str, array: np.ndarray) -> ir.Value:
    value = ir.val(name, const_value=ir.tensor(array, name=name))
    graph.register_initializer(value)
    return value
