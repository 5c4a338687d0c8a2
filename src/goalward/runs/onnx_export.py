"""A policy as an ONNX graph, with its input and output scaling inside."""

from pathlib import Path
from typing import Any

import numpy as np

from goalward.envs.layout import Entry
from goalward.envs.rotations import RELATIVE_ROTATION
from goalward.errors import import_extra
from goalward.files import StrPath, replace_file
from goalward.networks.policy import Policy
from goalward.networks.scaling import STANDARD_LIMIT
from goalward.runs.folder import load

# ONNX Runtime refuses files that are newer than itself, so these stay old enough for any in use.
_OPSET, _IR_VERSION = 17, 8


class _Graph:
    """Nodes and constants. Values are referred to by name."""

    def __init__(self, onnx: Any) -> None:
        self._onnx = onnx
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operation: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"/{operation}{len(self.nodes)}"
        self.nodes.append(self._onnx.helper.make_node(operation, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(self._onnx.numpy_helper.from_array(array, f"/constant{len(self.constants)}"))
        return self.constants[-1].name

    def joined(self, entries: tuple[Entry, ...]) -> str:
        return self.add("Concat", *(self.add("Flatten", entry.name) for entry in entries), axis=1)


def export(run: StrPath, out: StrPath) -> Path:
    """Write a run's best policy as ONNX: a float32 input for each observation key, batch first."""
    policy, onnx = load(run), import_extra("onnx", "onnx")
    layout, graph = policy.layout, _Graph(onnx)
    entries = {entry.name: entry for entry in (*layout.state, *layout.achieved, *layout.goal)}
    output = "policy_action" if "action" in entries else "action"
    x = _inputs(graph, policy)
    for i, (weight, bias) in enumerate(policy.layers, 1):
        x = graph.add("Relu" if i < len(policy.layers) else "Tanh", graph.add("Gemm", x, weight, bias))
    low, high = np.array([layout.low, layout.high])
    x = graph.add("Add", graph.add("Mul", x, (high - low) / 2), (high + low) / 2)
    graph.add(
        "Reshape", graph.add("Max", graph.add("Min", x, high), low), [-1, *layout.action_shape], output=output
    )

    def described(name: str, shape: tuple[int, ...]) -> Any:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])

    inputs = [described(name, entry.shape) for name, entry in entries.items()]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(
            graph.nodes, "policy", inputs, [described(output, layout.action_shape)], graph.constants
        ),
        opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="goalward",
    )
    onnx.checker.check_model(model)
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    replace_file(Path(out), model.SerializeToString())
    return Path(out)


def _inputs(graph: _Graph, policy: Policy) -> str:
    layout, scaling = policy.layout, policy.scaling
    x = graph.joined(layout.state + layout.goal)
    if scaling.relative is not None:
        parts = _relative(graph, scaling.relative, graph.joined(layout.achieved), graph.joined(layout.goal))
        x = graph.add("Concat", x, *parts, axis=1)
    if scaling.limit is not None:
        x = graph.add("Clip", x, -scaling.limit, scaling.limit)
    if not scaling.standardise:
        return x
    # The mean goes in two float32 parts, since rounding it would show where it is many deviations from 0.
    rounded = scaling.mean.astype(np.float32)
    x = graph.add("Sub", graph.add("Sub", x, rounded), scaling.mean - rounded)
    return graph.add("Clip", graph.add("Div", x, scaling.std), -STANDARD_LIMIT, STANDARD_LIMIT)


def _relative(graph: _Graph, kind: str, achieved: str, goal: str) -> list[str]:
    difference = graph.add("Sub", goal, achieved)
    if kind == "difference":
        return [difference]
    p = graph.add("Gather", goal, np.repeat([3, 4, 5, 6], 4), axis=1)
    q = graph.add("Gather", achieved, np.tile([3, 4, 5, 6], 4), axis=1)
    rotation = graph.add("MatMul", graph.add("Mul", p, q), RELATIVE_ROTATION.reshape(16, 4))
    return [graph.add("Gather", difference, [0, 1, 2], axis=1), rotation]
