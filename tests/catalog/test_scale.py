from evals.scale import TARGETS, measure


def test_the_benchmark_measures_a_small_business():
    figures = measure(items=200, passages=40, queries=3)
    assert figures["passages"] == 40
    assert all(figures[name] > 0 for name in TARGETS)
