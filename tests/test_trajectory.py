import itertools
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM, Trajectory
from somwidget._core.lattice import Lattice

SQUARE = Lattice(3, 3, "square")


def test_reference_values(reference):
    nodes, expected = reference["temporal"]["bmu_sequence"], reference["temporal"]["expected"]
    path = Trajectory(nodes, SQUARE)
    assert_array_equal(path.transition_matrix(), expected["transition_counts"])
    assert_allclose(path.transition_matrix(normalize=True), expected["transition_probabilities"])
    assert path.stability == pytest.approx(expected["stability"])
    assert path.mean_path_length == pytest.approx(expected["mean_path_length"])
    assert path.mean_jump == pytest.approx(expected["mean_chebyshev_jump"])
    assert path.coherence == pytest.approx(expected["temporal_coherence"])
    assert_allclose(path.dwell_times().ravel(), np.array(expected["mean_dwell"], float))
    assert path.top_transitions(5) == [tuple(t.values()) for t in expected["top_5_transitions"]]
    on_hex = Trajectory(nodes, Lattice(3, 3))
    assert on_hex.mean_path_length == pytest.approx(expected["mean_path_length_hex"])
    assert "47.8% of steps stay" in path.summary()
    assert "0 -> 1 (3)" in path.summary()


@given(st.lists(st.lists(st.integers(-1, 3), min_size=1, max_size=8), min_size=1, max_size=4))
def test_no_step_crosses_a_sequence_end_or_a_row_without_a_node(sequences):
    path = Trajectory(np.concatenate(sequences), SQUARE, list(map(len, sequences)))
    steps = Counter(p for nodes in sequences for p in itertools.pairwise(nodes) if min(p) >= 0)
    assert {(a, b): count for a, b, count in path.top_transitions(99)} == steps
    assert_array_equal(path.transition_matrix(sparse=True).toarray(), path.transition_matrix())
    runs = [(node, len(list(run))) for nodes in sequences for node, run in itertools.groupby(nodes)]
    for node, dwell in enumerate(path.dwell_times().ravel()):
        stays = [length for visited, length in runs if visited == node]
        assert_allclose(dwell, np.mean(stays) if stays else np.nan)


@pytest.mark.parametrize("nodes", [[], [4], [-1, -1]])
def test_a_path_without_steps_is_at_rest(nodes):
    path = Trajectory(nodes, SQUARE)
    assert (path.stability, path.coherence, path.mean_path_length, path.mean_jump) == (1, 1, 0, 0)
    assert not path.transition_matrix(normalize=True).any()
    assert path.summary().endswith("none")


def test_a_step_across_a_seam_is_short():
    path = Trajectory([0, 4, 24], Lattice(5, 5, "square", toroidal=True))
    assert (path.mean_path_length, path.mean_jump, path.coherence) == (1, 1, 1)


def test_a_million_steps_on_a_large_map_need_no_table_of_all_pairs():
    nodes = np.random.default_rng(0).integers(0, 10_000, 1_000_000)
    tracemalloc.start()
    path = Trajectory(nodes, Lattice(100, 100))
    path.summary()
    counts = path.transition_matrix()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6  # the dense table alone takes 800 MB
    assert counts.sum() == 999_999
    assert counts[nodes[0], nodes[1]] >= 1
    assert_allclose(path.transition_matrix(normalize=True).sum(axis=1), 1)


def test_any_map_gives_a_trajectory():
    som = SOM.from_weights([[[0.0], [10.0]]])
    path = som.trajectory([1, 9, np.nan, 9, 1, 1], lengths=[4, 2])
    assert path.nodes.tolist() == [0, 1, -1, 1, 0, 0]
    assert path.transition_matrix().tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("lengths", "words"),
    [([1, 1], "add up to the 3 rows"), ([4, -1], "got -1"), ([1.5, 1.5], "got 1.5"), (3, "list")],
)
def test_wrong_lengths_are_refused(lengths, words):
    with pytest.raises((ValueError, TypeError), match=words):
        Trajectory([0, 1, 2], SQUARE, lengths)


def test_nodes_off_the_map_are_refused():
    with pytest.raises(ValueError, match="between -1 and 8, got 9"):
        Trajectory([0, 9], SQUARE)


def test_ties_among_the_commonest_moves_favour_no_part_of_the_map():
    nodes = np.random.default_rng(0).integers(144, size=500)
    moves = Trajectory(nodes, Lattice(12, 12)).top_transitions(60, moves_only=True)
    sources = np.array([move.source for move in moves if move.count == 1])
    assert np.bincount(sources // 48, minlength=3).min() > len(sources) / 6
