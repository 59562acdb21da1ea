from itertools import product

import numpy as np
import pytest

import tagwright as tw
from tagwright.scoring.statistics import (
    Spread,
    f1_interval,
    holm,
    permutation_p_values,
    proportion_interval,
    verdict,
)


@pytest.mark.parametrize(("hits", "cases"), [(0, 7), (3, 3), (81, 263)])
def test_independent_cases_get_wilsons_interval(hits, cases):
    from scipy.stats import binomtest

    expected = binomtest(hits, cases).proportion_ci(method="wilson")
    assert proportion_interval(Spread.of(np.arange(cases) < hits, np.ones(cases))) == pytest.approx(
        tuple(expected)
    )


def test_intervals_cover_the_truth_when_errors_come_in_clusters():
    rng = np.random.default_rng(0)
    covered = np.zeros(2)
    for _ in range(1000):
        cases = rng.integers(1, 30, 150)
        hits = rng.binomial(cases, rng.beta(4, 1, 150))
        spread = Spread.of(hits, cases)
        (low, high), (f1_low, f1_high) = proportion_interval(spread), f1_interval(spread)
        covered += low <= 0.8 <= high, f1_low <= 1.6 / 1.8 <= f1_high
    assert covered / 1000 == pytest.approx([0.95, 0.95], abs=0.02)


def test_p_values_against_every_possible_swap():
    rng = np.random.default_rng(1)
    counts = np.stack([rng.integers(0, 3, (10, 3)), rng.integers(3, 6, (10, 3))], axis=2).astype(float)
    swaps = np.array(list(product([False, True], repeat=10)))[:, :, None]
    for (a, b), p_value in permutation_p_values(counts, 20_000, seed=0).items():
        ours, theirs = (np.where(swaps, counts[:, y], counts[:, x]).sum(1) for x, y in ((a, b), (b, a)))
        gaps = np.abs(ours[:, 0] / ours[:, 1] - theirs[:, 0] / theirs[:, 1])
        assert p_value == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12), abs=0.015)


def test_one_token_sentences_give_the_sign_test():
    from scipy.stats import binomtest

    first, second = ["N"] * 150 + ["V"] * 128, ["V"] * 150 + ["N"] * 128
    (pair,) = tw.score(["N"] * 278, second, first, names=["b", "a"]).pairs
    assert (pair.better, pair.fixes, pair.breaks, pair.significant) == ("a", 150, 128, False)
    assert pair.p_value == pytest.approx(binomtest(150, 278).pvalue, abs=0.015)


def test_p_values_follow_the_seed_and_never_reach_zero():
    sides = ["N"] * 60, ["N"] * 60, ["V"] * 60, ["N"] * 57 + ["V"] * 3, ["N"] * 60

    def p_values(seed):
        return [pair.p_value for pair in tw.score(*sides, resamples=999, seed=seed).pairs]

    assert p_values(1) == p_values(1) != p_values(2)
    assert (min(p_values(1)), max(p_values(1))) == (0.001, 1)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_verdicts():
    gold = ["N"] * 500 + ["V"] * 100 + ["X"] * 3
    table = tw.score(gold, ["N"] * 540 + ["V"] * 60 + ["X"] * 3).intervals()
    assert table["verdict"].to_list() == ["reliable", "check by hand", "too few cases to say"]
    assert ((table["low"] < table["f1"]) & (table["f1"] <= table["high"])).all()
    assert verdict((0.7, 0.98), 25) == "too few cases to say"
    assert verdict((0.88, 0.92), 900) == "check by hand"
