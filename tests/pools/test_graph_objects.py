"""Stand-ins with the attributes of PyG and networkx, which are no dependencies."""

from types import SimpleNamespace

import numpy as np
import pytest

import boundlab as bl
from tests.pools.tensors import Tensor

X, ENDS = np.arange(8.0).reshape(4, 2), np.array([[0, 1, 1, 2], [1, 0, 2, 1]])
PATH_AND_LONE_NODE = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]


class Data(SimpleNamespace):
    def detach(self):
        raise AssertionError("PyG would change every attribute in place")


def data(**arrays):
    given = {name: Tensor(values) for name, values in arrays.items()}
    return Data(**{"edge_attr": None, "x": None, "num_nodes": 4, "keys": lambda: list(given)} | given)


class Network:
    adj = None

    def __init__(self, nodes, edges):
        self.nodes, self.edges = (lambda data: nodes.items()), (lambda data: edges)


def test_a_data_object_gives_features_graph_labels_and_splits():
    pool = bl.load(data(x=X, y=[0, 1, 1, 0], edge_index=ENDS, train_mask=[True, False, True, False], year=[1, 2, 3, 4]))
    assert (pool.X.tolist(), pool.y.tolist(), pool.splits["train"].tolist()) == (X.tolist(), [0, 1, 1, 0], [0, 2])
    assert pool.graph.toarray().tolist() == PATH_AND_LONE_NODE
    assert "left out 'year'" in str(pool)
    assert bl.load(data(edge_index=ENDS, y=[0, 1, 1, 0], year=[1, 2, 3, 3]), label="year").y.tolist() == [1, 2, 3, 3]


def test_only_one_number_for_each_edge_is_a_weight():
    assert bl.load(data(edge_index=ENDS, edge_attr=[[2], [2], [5], [5]])).graph[1, 2] == 5
    assert bl.load(data(edge_index=ENDS, edge_attr=np.full((4, 3), 7))).graph[1, 2] == 1
    assert bl.load(data(edge_index=ENDS, edge_attr=[7] * 4, edge_weight=[3] * 4)).graph[1, 2] == 3


def test_node_zero_of_a_data_object_is_row_zero_even_without_an_edge():
    assert bl.load(data(edge_index=ENDS + 1)).graph.sum(axis=0).tolist() == [0, 1, 2, 1]


def test_an_object_without_one_edge_index_is_refused():
    for source in (SimpleNamespace(edge_types=["cites"]), SimpleNamespace(edge_index=None)):
        with pytest.raises(bl.InputError, match="needs one edge_index"):
            bl.load(source)


class Unreadable(Tensor):
    def detach(self):
        raise MemoryError


def test_attributes_that_are_left_out_are_not_converted():
    graph = data(edge_index=ENDS, y=[0, 1, 1, 0], diffusion=[0], paths=[0])
    graph.diffusion, graph.paths, graph.edge_attr = Unreadable([0]), [[0], [0, 1]], Unreadable(np.ones((4, 3)))
    graph.x = Unreadable(X)
    pool = bl.load(graph, ignore="x")
    assert pool.graph.toarray().tolist() == PATH_AND_LONE_NODE
    assert "left out 'x', 'edge_attr', 'diffusion', 'paths'" in pool.notes


class Dataset(list):
    """Like PyG's, it shows the attributes of its graphs as they are stored."""

    def __getattr__(self, name):
        return getattr(next(iter(self)), name) if name != "keys" else object.__getattribute__(self, name)

    def __getitem__(self, place):
        return self.transform(super().__getitem__(place))

    def transform(self, graph):
        return data(x=2 * graph.x.values, edge_index=ENDS)


def test_a_dataset_is_read_through_its_transform():
    graph = data(x=X, edge_index=ENDS)
    assert bl.load(Dataset([graph])).X.tolist() == (2 * X).tolist()
    with pytest.raises(bl.InputError, match=r"has 2\. .*dataset\[0\]"):
        bl.load(Dataset([graph, graph]))


def test_a_network_keeps_its_order_its_names_and_its_lone_nodes():
    nodes = {"c": {"label": "u"}, "a": {}, (1, 2): {"label": "v"}, "lone": {"label": "v"}}
    nodes = {node: own | {"x": row, "age": 3} for (node, own), row in zip(nodes.items(), X, strict=True)}
    network = Network(nodes, [("c", "a", {}), ((1, 2), "a", {"weight": 4, "length": 9})])
    pool = bl.load(network)
    assert (pool.ids.tolist(), pool.y.tolist(), pool.X.tolist()) == (list(nodes), ["u", None, "v", "v"], X.tolist())
    assert (pool.graph[0, 1], pool.graph[1, 2], pool.graph.nnz) == (1, 4, 4)
    assert bl.load(network, weight="length").graph[1, 2] == 9
    assert bl.load(network, weight="none").graph.toarray().tolist() == PATH_AND_LONE_NODE
    assert bl.load(network, keep=["age", "x"]).X.tolist() == np.c_[[3] * 4, X].tolist()


def test_labels_for_a_network_go_by_node():
    network = Network({2: {"club": 1}, 0: {"club": 0}, 1: {}}, [(2, 0, {}), (0, 1, {})])
    assert bl.load(network, label="club").y.tolist() == [1, 0, None]
    assert bl.load(network, labels={0: "a", 1: "b"}).y.tolist() == [None, "a", "b"]
    with pytest.raises(bl.InputError, match="may follow either order"):
        bl.load(network, labels=["a", "b", "b"])
