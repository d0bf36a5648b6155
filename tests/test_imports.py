from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Lazy imports and those for type checking count, as do circles through a package's `__init__`."""
    graph = grimp.build_graph("clinsts", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "clinsts.models.onnx_engine" in imports["clinsts.models.inference"]  # a lazy one
    TopologicalSorter(imports).prepare()  # raises, with the modules of a circle
