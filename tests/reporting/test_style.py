from collections import defaultdict

import boundlab as bl


def look(name):
    return tuple(bl.bound_style(name).values())


def test_no_two_built_in_bounds_look_alike_or_like_the_truth():
    names = defaultdict(list)
    for name in [*bl.bounds.catalog(), "measured"]:
        names[look(name)].append(name)
    assert [alike for alike in names.values() if len(alike) > 1] == []


def test_the_usual_rivals_differ_in_color_and_in_dash():
    looks = [look(name) for name in ("hoeffding", "hoeffding_fpc", "serfling", "hoeffding_serfling", "hypergeometric")]
    assert [len(set(part)) for part in zip(*looks, strict=True)] == [5, 5]


def test_a_style_depends_on_the_name_alone():
    assert look(bl.bounds.serfling) == look(bl.bounds.serfling.tail) == look("serfling") == ("#0072B2", "-")
    assert look("mine") == ("#CC79A7", (0, (2, 0.8)))


def test_a_users_bound_never_looks_like_the_usual_ones():
    assert not {look(f"mine{k}") for k in range(200)} & {look(name) for name in ("serfling", "growth", "exact")}
