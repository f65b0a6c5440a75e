"""Inner loops over the members of a class. Where they are listed, the innermost index is the split, to vectorize."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled


def _bit_count(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_popcount: Any = intrinsic(_bit_count)


@compiled
def swap_levels(first: Array, second: Array, size: int) -> Array:
    """Apply swaps of neighbors to range(size). Each changes one leading set: the one of this many points."""
    place, levels = np.arange(size), np.empty(len(first), np.int64)
    for swap in range(len(first)):
        place[first[swap]] += 1
        place[second[swap]] -= 1
        levels[swap] = place[first[swap]]
    return levels


@compiled
def walk_states(steps: Array, stops: Array, sites: int) -> Array:
    states, state, done = np.empty((len(stops), sites), np.uint8), np.zeros(sites, np.uint8), 0
    for member in range(len(stops)):
        for step in steps[done : stops[member]]:
            state[step if step < sites else step - sites] = step < sites
        done = stops[member]
        for site in range(sites):
            states[member, site] = state[site]
    return states


@compiled
def step_changes(site_of: Array, train: Array, y: Array, changes: Array) -> None:
    """Add what each possible step does to each split's training errors."""
    for split in range(len(train)):
        for place in range(train.shape[1]):
            site, change = site_of[train[split, place]], 1 - 2 * np.int64(y[split, place])
            changes[site, split] += change
            changes[len(changes) // 2 + site, split] -= change


@compiled
def walk(steps: Array, stops: Array, start: int, changes: Array, errors: Array, block: Array) -> None:
    """Carry `errors` from member start - 1 through the members of the block, and note it at each."""
    done = stops[start - 1] if start else 0
    for member in range(len(block)):
        for index in range(done, stops[start + member]):
            step = steps[index]
            for split in range(len(errors)):
                errors[split] += changes[step, split]
        done = stops[start + member]
        for split in range(len(errors)):
            block[member, split] = errors[split]


@compiled
def pack_splits(train: Array, y: Array, depth: int, words: int) -> tuple[Array, Array]:
    """Bits for each split's rows, and for each binary digit of their labels."""
    masks, answers = np.zeros((words, len(train)), np.uint64), np.zeros((depth, words, len(train)), np.uint64)
    for split in range(len(train)):
        for place in range(train.shape[1]):
            word, bit = train[split, place] >> 6, np.uint64(train[split, place] & 63)
            masks[word, split] |= np.uint64(1) << bit
            for plane in range(depth):
                answers[plane, word, split] |= np.uint64(y[split, place] >> plane & 1) << bit
    return masks, answers


@compiled
def count_differences(members: Array, answers: Array, masks: Array, block: Array) -> None:
    """Count the masked points at which some bit plane of a member differs from the split's answers."""
    splits, last = block.shape[1], members.shape[1] - 1
    wrong, counts = np.zeros(splits, np.uint64), np.empty(splits, np.uint64)
    for member in range(len(members)):
        counts[:] = 0
        for word in range(len(masks)):
            if last:
                wrong[:] = 0
            for plane in range(last):
                bits = members[member, plane, word]
                for split in range(splits):
                    wrong[split] |= bits ^ answers[plane, word, split]
            bits = members[member, last, word]
            for split in range(splits):
                counts[split] += _popcount((wrong[split] | (bits ^ answers[last, word, split])) & masks[word, split])
        for split in range(splits):
            block[member, split] = counts[split]


@compiled
def note_extremes(block: Array, groups: Array, least: Array, most: Array) -> None:
    for member in range(len(block)):
        group = groups[member]
        for split in range(block.shape[1]):
            least[group, split] = min(least[group, split], block[member, split])
        for split in range(block.shape[1]):
            most[group, split] = max(most[group, split], block[member, split])


@compiled
def note_first_minimum(block: Array, start: int, least: Array, where: Array) -> None:
    for member in range(len(block)):
        index = np.int32(start + member)
        for split in range(block.shape[1]):
            value = np.int32(block[member, split])
            where[split] = index if value < least[split] else where[split]
            least[split] = min(value, least[split])


@compiled
def note_worst_totals(block: Array, totals: Array, worst: Array) -> None:
    """worst[k, split] is the largest pool total among the members that have k training errors."""
    for member in range(len(block)):
        total = totals[member]
        for split in range(block.shape[1]):
            errors = np.uint32(block[member, split])
            worst[errors, split] = max(worst[errors, split], total)


@compiled
def note_above(block: Array, totals: Array, most: Array, surely: Array, at_most: Array, counts: Array) -> None:
    """Count the members whose total is above most[k]. That is so for k under surely[total], and never from at_most."""
    for member in range(len(block)):
        total = totals[member]
        first = np.int32(surely[total])
        for split in range(block.shape[1] if first else 0):
            counts[split] += np.int32(block[member, split]) < first
        for split in range(block.shape[1] if at_most[total] > first else 0):
            counts[split] += block[member, split] >= first and total > most[block[member, split]]


@compiled
def best_choices(costs: Array, gains: Array, budget: int) -> Array:
    """For each split and each total cost up to the budget, the largest total gain; -1 where no choice costs that.

    `costs` and `gains` are (splits, parts, options), and one option is chosen in each part.
    """
    best = np.empty((len(costs), budget + 1), np.int64)
    before, gain_at = np.empty(budget + 1, np.int64), np.empty(budget + 1, np.int64)
    impossible = -(1 << 60)
    for split in range(len(costs)):
        totals, reach, free = best[split], 0, 0
        for spent in range(budget + 1):
            totals[spent] = impossible if spent else 0
        for part in range(costs.shape[1]):
            dearest, richest = 0, impossible
            for option in range(costs.shape[2]):
                dearest, richest = max(dearest, costs[split, part, option]), max(richest, gains[split, part, option])
            if not dearest:  # every option is free, so the best one adds to all totals alike
                free += richest
                continue
            for cost in range(dearest + 1):
                gain_at[cost] = -1
            for option in range(costs.shape[2]):
                cost = costs[split, part, option]
                gain_at[cost] = max(gain_at[cost], gains[split, part, option])
            for spent in range(reach + 1):
                before[spent], totals[spent] = totals[spent], impossible
            for cost in range(dearest + 1):
                if gain_at[cost] >= 0:
                    for spent in range(reach + 1):
                        totals[spent + cost] = max(totals[spent + cost], before[spent] + gain_at[cost])
            reach += dearest
        for spent in range(budget + 1):
            totals[spent] = totals[spent] + free if totals[spent] >= 0 else -1
    return best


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
