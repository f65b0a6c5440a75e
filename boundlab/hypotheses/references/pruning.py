"""Inner loops that find, for each split, the labelings of clusters that are nearest to a fit."""

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled


@compiled
def count_labels(cluster_of: Array, train: Array, y: Array, labels: Array, on_train: Array, on_test: Array) -> None:
    """Add to (B, clusters, classes) counts of the training labels, and of the fit's labels on the test rows."""
    for split in range(len(train)):
        for point in range(len(cluster_of)):
            on_test[split, cluster_of[point], np.uint32(labels[split, point])] += 1
        for place in range(train.shape[1]):
            point = train[split, place]
            on_test[split, cluster_of[point], labels[split, point]] -= 1
            on_train[split, cluster_of[point], y[split, place]] += 1


@compiled
def best_prunings(
    children: Array, to_split: Array, to_stop: Array, on_train: Array, on_test: Array, weights: Array, prices: Array
) -> Array:
    """The prunings that minimize weight * training errors + disagreements + price * length, by one pass up the tree.

    The counts are (B, nodes, classes), filled in for the leaves. `prices` has a row for each weight. The result is
    (B, weights, prices, 4): training errors, disagreements, length and parts.
    """
    splits, nodes, classes = on_train.shape
    found = np.empty((splits, *prices.shape, 4))
    wrong, differing = np.empty(nodes), np.empty(nodes)
    cost, is_split, reached = np.empty(nodes), np.zeros(nodes, np.bool_), np.empty(nodes, np.int64)
    for split in range(splits):
        train, test = on_train[split], on_test[split]
        for node in range(len(children) - 1, -1, -1):
            left, right = children[node, 0], children[node, 1]
            for label in range(classes):
                train[node, label] = train[left, label] + train[right, label]
                test[node, label] = test[left, label] + test[right, label]
        for row, weight in enumerate(weights):
            for node in range(nodes):
                best, most, labeled, tested = 0, -1.0, 0, 0
                for label in range(classes):
                    votes = weight * train[node, label] + test[node, label]
                    best, most = (label, votes) if votes > most else (best, most)
                    labeled += train[node, label]
                    tested += test[node, label]
                wrong[node], differing[node] = labeled - train[node, best], tested - test[node, best]
            for column, price in enumerate(prices[row]):
                for node in range(nodes - 1, -1, -1):
                    cost[node] = weight * wrong[node] + differing[node] + price * to_stop[node]
                    if node < len(children):
                        divided = price * to_split[node] + cost[children[node, 0]] + cost[children[node, 1]]
                        is_split[node], cost[node] = divided < cost[node], min(divided, cost[node])
                errors, disagreements, length, parts = 0.0, 0.0, 0.0, 0
                reached[0], waiting = 0, 1
                while waiting:
                    waiting -= 1
                    node = reached[waiting]
                    if is_split[node]:
                        length += to_split[node]
                        reached[waiting], reached[waiting + 1] = children[node, 0], children[node, 1]
                        waiting += 2
                    else:
                        errors, disagreements = errors + wrong[node], disagreements + differing[node]
                        length, parts = length + to_stop[node], parts + 1
                totals = found[split, row, column]
                totals[0], totals[1], totals[2], totals[3] = errors, disagreements, length, parts
    return found
