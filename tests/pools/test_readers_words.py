from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.contents import ReadOptions
from boundlab.pools.readers.words import failure_in, is_time, key, option


def test_names():
    assert (key(" Train Mask"), key("sampleID")) == ("train_mask", "sample_id")
    assert [*map(is_time, ("orderDate", "created_at", "reaction_time", "update"))] == [True, True, False, False]


def test_cells():
    assert [*map(failure_in, ("#DIV/0!", "#N/A [C5]", "#python"))] == ["#DIV/0!", "#N/A", None]
    classes, codes, spellings = parse_labels(["+1", "", "-1", "1.0", "+1"], ReadOptions(), [])
    assert (classes.tolist(), codes.tolist(), spellings) == ([-1, 1], [1, -1, 0, 1, 1], {1: "+1"})


def test_an_option_is_spelled_for_the_command_and_for_python():
    assert (option("label", "y"), option("header", False)) == ("--label y (label='y')", "--no-header (header=False)")
