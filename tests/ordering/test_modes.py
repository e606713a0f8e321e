from openkbd.ordering import describe, order

SIZES = {b"/a.md": None, b"/b.md": 200_000, b"/c.pptx": 400_000, b"/d.md": 900, b"/e.txt": 900}
INPUTS = [describe(index, path, size) for index, (path, size) in enumerate(SIZES.items())]


def test_cost_weighs_size_by_format_and_makes_up_no_estimate():
    placed = order("cost", INPUTS)
    assert [(one.input_index, one.tie_break) for one in placed] == [
        (3, None),
        (4, "path"),
        (2, "estimated_cost"),
        (1, "estimated_cost"),
        (0, "unavailable"),
    ]
    assert placed[-1].unavailable == ["estimated_cost"]
    assert "estimated_cost" not in placed[-1].scores


def test_path_order_wants_no_metadata():
    assert [(one.input_index, one.unavailable) for one in order("path", INPUTS)] == [
        (index, []) for index in range(5)
    ]


def test_completion_order_says_that_it_cannot_be_foretold():
    assert {tuple(one.unavailable) for one in order("completion", INPUTS)} == {("completion_time",)}
