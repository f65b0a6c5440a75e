"""Per-split counts from a batch of predicted classes."""

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled


@compiled
def count_errors(labels: Array, codes: Array, train: Array, first_scored: int) -> tuple[Array, Array]:
    """Errors on train[:, first_scored:], and on the rows outside train."""
    on_train, on_test = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
    for split in range(len(labels)):
        total = np.int32(0)
        for point in range(len(codes)):
            total = np.int32(total + (labels[split, point] != codes[point]))
        on_test[split] = total
        for place in range(train.shape[1]):
            wrong = labels[split, train[split, place]] != codes[train[split, place]]
            on_test[split] -= wrong
            on_train[split] += wrong and place >= first_scored
    return on_train, on_test


@compiled
def count_missing_classes(y_train: Array, n_classes: int) -> Array:
    missing, last_seen = np.zeros(len(y_train), np.int32), np.zeros(n_classes, np.int32)
    for split in range(len(y_train)):
        for place in range(y_train.shape[1]):
            missing[split] -= last_seen[y_train[split, place]] != split + 1
            last_seen[y_train[split, place]] = split + 1
        missing[split] += n_classes
    return missing


@compiled
def gives_one_class(labels: Array, train: Array) -> Array:
    """1 for each split whose test rows, two or more, all have the same label."""
    alike, last_labeled = np.zeros(len(labels), np.int32), np.zeros(labels.shape[1], np.int32)
    for split in range(len(labels)):
        for row in train[split]:
            last_labeled[row] = split + 1
        first, alike[split] = -1, labels.shape[1] - train.shape[1] > 1
        for point in range(labels.shape[1]):
            is_test = last_labeled[point] != split + 1
            if is_test and first < 0:
                first = labels[split, point]
            elif is_test and labels[split, point] != first:
                alike[split] = 0
                break
    return alike
