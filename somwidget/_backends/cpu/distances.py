"""Each distance, written once for every compiled kernel.

A formula gets the features of a row and of a node as functions of the feature's index. One of the
two gives a vector (a tile) and the other a scalar, so a formula scores `TILE` pairs at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

from .codegen.elementary import exp2, log2
from .codegen.vectors import I64, LANES, TILE, Code, Memory, Value, Variable
from .tiles import transposed

Features = Callable[[Value], Value]

# Lp scores: how one difference joins the running score.
_LP_TERMS: dict[str, Callable[[Value, Value], Value]] = {
    "euclidean": lambda score, difference: score + difference * difference,
    "sqeuclidean": lambda score, difference: score + difference * difference,
    "unit": lambda score, difference: score + difference * difference,
    "manhattan": lambda score, difference: score + abs(difference),
    "chebyshev": lambda score, difference: score.max(abs(difference)),
    "cubic": lambda score, difference: score + difference * difference * abs(difference),
}


def tile_features(tile: Memory, width: int = TILE) -> Features:
    """Return the features of a tile."""
    return lambda feature: tile.load(feature * TILE, width)


def store_scores(out: Memory, tile: Value, scores: Value, n_nodes: Value) -> None:
    """Store one tile's scores, with ∞ past the last node."""
    out.store(tile * TILE, scores.code.first_lanes(n_nodes - tile * TILE).choose(scores, inf))


@dataclass
class Formula:
    """A distance as a *score*, which ranks as the distance does and is cheaper.

    `form` comes from `forms.form_of`, or is "unit" for cosine between vectors of length 1.
    `parameter` is Minkowski's p or DTW's band. `scratch` holds (features + 1) × `TILE` values for
    DTW.
    """

    code: Code
    form: str
    gaps: bool
    n_features: Value
    parameter: Value
    scratch: Memory

    @property
    def single_pass(self) -> bool:
        """Whether each feature is read exactly once."""
        return self.form in _LP_TERMS

    def scores(self, row: Features, nodes: Sequence[Features], width: int = TILE) -> list[Value]:
        """Return the score of `row` against each of `nodes`."""
        if self.single_pass:
            totals = [Variable(self.code.constant(0.0, width=width)) for _ in nodes]
            with self.code.loop(self.n_features) as f:
                x = row(f)
                for total, node in zip(totals, nodes, strict=True):
                    total.value = _LP_TERMS[self.form](total.value, self._mask(x, x - node(f)))
            return [total.value for total in totals]
        formula = {
            "minkowski": self._minkowski,
            "braycurtis": self._bray_curtis,
            "canberra": self._canberra,
            "dtw": self._dtw,
            "cross_correlation": self._cross_correlation,
            "abs_cross_correlation": self._cross_correlation,
            "cosine": self._angle,
            "correlation": self._angle,
            "abs_correlation": self._angle,
        }[self.form]
        return [formula(row, node) for node in nodes]

    def of_pairs(self, rows: Sequence[Memory], nodes: Sequence[Memory]) -> Value:
        """Return the Lp scores of `LANES` complete rows, each against its own node.

        The terms are added in the order that `scores` uses, so the two agree to the last bit.
        """
        total = Variable(self.code.constant(0.0, width=LANES))
        with self.code.loop(self.n_features, step=LANES) as f:
            left = self.n_features - f
            pairs = zip(rows, nodes, strict=True)
            differences = [x.load_some(f, left) - w.load_some(f, left) for x, w in pairs]
            for difference in transposed(differences):
                total.value = _LP_TERMS[self.form](total.value, difference)
        return total.value

    def to_all(
        self,
        point: Memory,
        tiles: Memory,
        n_nodes: Value,
        out: Memory,
        *,
        as_distance: bool = False,
    ) -> None:
        """Fill `out` with a point's score or distance to the nodes of all tiles."""
        with self.code.loop(tiles.shape[0]) as t:
            (score,) = self.scores(point.load, [tile_features(tiles.line(t))])
            store_scores(out, t, self.distance(score) if as_distance else score, n_nodes)

    def distance(self, score: Value) -> Value:
        """Return the distance that a score stands for."""
        if self.form in ("euclidean", "dtw"):
            return score.call("sqrt")
        if self.form == "cubic":
            return (score > 0.0).choose(exp2(log2(score) * (1 / 3)), 0.0)
        return score * 0.5 if self.form == "unit" else score

    def _mask(self, x: Value, term: Value) -> Value:
        return x.observed().choose(term, 0.0) if self.gaps else term

    def _sum(self, row: Features, term: Features) -> Value:
        """Σ term(f) over the row's observed features."""
        total = Variable(self.code.constant(0.0))
        with self.code.loop(self.n_features) as f:
            total.value += self._mask(row(f), term(f))
        return total.value

    def _minkowski(self, row: Features, node: Features) -> Value:
        """M·(Σ (|x − w|/M)^p)^(1/p), with M = max |x − w| so that no power overflows."""
        largest = Variable(self.code.constant(1e-30))
        with self.code.loop(self.n_features) as f:
            largest.value = largest.value.max(self._mask(row(f), abs(row(f) - node(f))))
        shrink = 1.0 / largest.value
        total = self._sum(
            row, lambda f: exp2(log2((abs(row(f) - node(f)) * shrink).min(1.0)) * self.parameter)
        )
        # Rounding can leave the largest term just under 1, which a huge p would erase.
        root = exp2(log2(total.max(1.0)) / self.parameter)
        return (largest.value > 1e-30).choose(largest.value * root, 0.0)

    def _bray_curtis(self, row: Features, node: Features) -> Value:
        """Σ |x − w| / Σ |x + w|, where 0/0 is 0."""
        apart = self._sum(row, lambda f: abs(row(f) - node(f)))
        return (apart > 0.0).choose(apart / self._sum(row, lambda f: abs(row(f) + node(f))), 0.0)

    def _canberra(self, row: Features, node: Features) -> Value:
        """Σ |x − w| / (|x| + |w|), where 0/0 is 0."""

        def term(f: Value) -> Value:
            x, w = row(f), node(f)
            return x.differs(w).choose(abs(x - w) / (abs(x) + abs(w)), 0.0)

        return self._sum(row, term)

    def _angle(self, row: Features, node: Features) -> Value:
        """1 − cos θ as ½ Σ (x/|x| − w/|w|)², which does not cancel; correlation centres first."""
        count = self._sum(row, lambda _: self.code.constant(1.0))

        def direction(vector: Features) -> tuple[Features, Value]:
            mean = self.code.constant(0.0)
            if self.form != "cosine":
                mean = self._sum(row, vector) / count
            squares = self._sum(row, lambda f: (vector(f) - mean) * (vector(f) - mean))
            shrink = 1.0 / squares.call("sqrt")
            has_length = squares > (mean * mean * count * 1e-12).max(1e-36)
            return lambda f: (vector(f) - mean) * shrink, has_length

        (x, row_has_length), (w, node_has_length) = direction(row), direction(node)
        distance = self._sum(row, lambda f: (x(f) - w(f)) * (x(f) - w(f))) * 0.5
        if self.form == "abs_correlation":
            distance = distance.min(2.0 - distance).max(0.0)
        return (row_has_length & node_has_length).choose(distance, 1.0)

    def _dtw(self, row: Features, node: Features) -> Value:
        """D(i, j) = (x_i − w_j)² + min(D(i−1, j), D(i, j−1), D(i−1, j−1)) for |i − j| ≤ band."""
        code, length, band = self.code, self.n_features, self.parameter.to(I64)
        line = self.scratch  # holds D(i − 1, j) at j + 1
        with code.loop(length + 1) as j:
            line.store(j * TILE, j.equals(0).choose(code.constant(0.0), inf))
        with code.loop(length) as i:
            first, x = (i - band).max(0), row(i)
            corner, left = Variable(line.load(first * TILE, TILE)), Variable(code.constant(inf))
            line.store(first * TILE, left.value)
            with code.loop((i + band + 1).min(length), first) as j:
                above, difference = line.load((j + 1) * TILE, TILE), x - node(j)
                left.value = difference * difference + above.min(corner.value).min(left.value)
                line.store((j + 1) * TILE, left.value)
                corner.value = above
        return line.load(length * TILE, TILE)

    def _cross_correlation(self, row: Features, node: Features) -> Value:
        """1 − max over lags s of Σ x_(i+s)·w_i / (|x||w|), padding with zeros."""
        code = self.code
        peak = Variable(code.constant(-inf))
        with code.loop(self.n_features) as lag:
            late, early = Variable(code.constant(0.0)), Variable(code.constant(0.0))
            with code.loop(self.n_features - lag) as i:
                late.value += row(i + lag) * node(i)
                early.value += row(i) * node(i + lag)
            for total in (late.value, early.value):
                peak.value = peak.value.max(abs(total) if "abs" in self.form else total)
        x = self._sum(row, lambda f: row(f) * row(f)).call("sqrt")
        w = self._sum(row, lambda f: node(f) * node(f)).call("sqrt")
        without_length = (x + w > 0.0).choose(1.0, 0.0)
        return (x * w > 0.0).choose((1.0 - peak.value / (x * w)).max(0.0), without_length)
