"""One HTML page on a set of segments, for a reader who does not know the method."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from .._input.sparse_table import filled
from .._input.wording import shorten
from .._mapped_rows import MappedRows
from .._persistence.segments import SegmentFields
from .._types import Floats, Ints
from ..analysis.clusters import has_real_groups
from ..analysis.drawing import MAX_GROUPS
from ..analysis.formats import format_cell, format_means, format_share
from ..analysis.profiles import telling_features
from ..analysis.regions import count_patches
from .code import segments_code
from .findings import groups_finding
from .markup import tag, to_html
from .naming import letter_of, name_segments
from .picture import color_of, map_picture
from .sentences import Fact, count_of, describe, join, stability_finding, stability_sentence
from .stability import N_REFITS, STABLE, UNSTABLE, verdict
from .traits import SegmentSample, Trait
from .typical import typical_rows

_SHOWN_FEATURES, _MOST_CELLS, _SEGMENTS_ACROSS = 30, 20_000, 10
_FACTS, _SENTENCES, _TYPICAL_ROWS, _TYPICAL_COLUMNS = 5, 4, 3, 8
_LETTERS_ACROSS = 115  # what a printed page holds
_ABOVE, _BELOW = "230,120,50", "60,135,200"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_METHOD = (
    "A self-organizing map ({}) arranged the rows by likeness, and its cells were grouped into "
    "segments{}."
)
_TEST = (
    f"To test stability, the map was trained and divided {N_REFITS} more times, on random "
    "resamples of {}. Overlap is the share of rows that a segment and its closest match have in "
    f"common, of those in either. From {STABLE:.0%} a segment is called stable, and below "
    f"{UNSTABLE:.0%} unstable."
)
_WEIGHTS = "All counts, shares and averages are weighted. The table itself has {}."
_FIGURES = (
    "Averages and shares skip empty cells. Typical rows are those nearest to a segment's average{}."
)


class Report:
    """The figures of a report. Sizes, means and shares cover all rows."""

    def __init__(self, rows: MappedRows, segments: SegmentFields, stability: Floats) -> None:
        self.rows, self.segments, self.stability = rows, segments, stability
        self.names = segments.names
        self.profile = rows.profile(segments.nodes, len(self.names))
        self.sizes, self.total = self.profile.sizes[:-1], self.profile.sizes.sum()
        self.sample = SegmentSample(rows, segments.nodes, len(self.names))
        self.traits = self.sample.traits()
        self.trained = rows.som.scaler_.expansion.column_names

    def page(self, title: str | None, file: str) -> str:
        """Return the whole document."""
        heading = f"{count_of(len(self.names), 'segment')} in {count_of(self.total)}"
        heading += "" if self.rows.weights is None else ", by weight"
        heading = heading if title is None else str(title)
        head = tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("title", heading),
            tag("style", files(__package__).joinpath("report.css").read_text("utf-8")),
        )
        basis = join([shorten(name, 40) for name in self.trained], 10)
        body = tag(
            "body",
            tag("h1", heading),
            tag("p.soft", f"Rows were grouped by how alike they are in {basis}."),
            tag("div.findings", (tag("p", tag("b", a), " ", b) for a, b in self._findings())),
            tag("div.overview", self._map(), self._sizes()),
            self._side_by_side(),
            tag("h2", "Each segment"),
            map(self._card, range(len(self.names))),
            self._method(file, title),
        )
        return f"<!doctype html>\n{to_html(tag('html', head, body, lang='en'))}\n"

    def _findings(self) -> Iterator[tuple[str, str]]:
        som, fit = self.rows.som, self.rows.som._learned
        if (has_groups := has_real_groups(som.weights_, fit.links, fit.linkage)) is not None:
            yield groups_finding(has_groups)
        if len(self.names) > 1:
            yield stability_finding(self.stability)
        if unplaced := self.profile.sizes[-1]:
            verb, pronoun = ("is", "It has") if round(unplaced) == 1 else ("are", "They have")
            yield (
                f"{count_of(unplaced)} {verb} in no segment.",
                f"{pronoun} no value in the columns that the grouping uses.",
            )

    def _map(self) -> Element:
        lattice = self.rows.som.lattice_
        hits = self.rows.hits
        caption = "Each cell holds similar rows, and cells that are close are alike."
        caption += " Pale cells are empty." * bool((hits == 0).any())
        is_split = count_patches(lattice, self.segments.nodes.ravel()) > len(self.names)
        if is_split and len(self.names) <= MAX_GROUPS:
            caption += " Patches of one colour are one segment."
        caption += " Opposite edges join." * lattice.toroidal
        picture = map_picture(lattice, self.segments.nodes.ravel(), self.names, hits)
        return tag("figure", picture, tag("figcaption", caption))

    def _sizes(self) -> Element:
        lines = [
            tag(
                "tr",
                tag("th", tag("a.named", _badge(k), _name(name), href=f"#segment-{k + 1}")),
                tag("td", f"{size:,.0f}"),
                tag("td", format_share(size / self.total)),
                tag("td", _bar(size / self.sizes.max(), color_of(k)), style="width:56px"),
                tag("td.left", _verdict(self.stability[k])),
            )
            for k, (name, size) in enumerate(zip(self.names, self.sizes, strict=True))
        ]
        heads = [tag("th", text) for text in ("Segment", "Rows", "Share", "")]
        return _table("sizes", [*heads, tag("th.left", "Stability")], lines)

    def _side_by_side(self) -> Iterator[Any]:
        shown = telling_features(self.profile, _SHOWN_FEATURES, self.sample.labels)
        most = max(_MOST_CELLS // len(self.names), _SHOWN_FEATURES)
        more = np.setdiff1d(telling_features(self.profile, most, self.sample.labels), shown)
        yield tag("h2", "The segments side by side")
        yield tag(
            "p.soft",
            "Averages, and for categories the share of rows. Colour marks values ",
            tag("span.key", "above", style=_shade(1.2)),
            " or ",
            tag("span.key", "below", style=_shade(-1.2)),
            " those of all rows; the stronger it is, the more the segment stands out.",
            f" These are the {len(shown)} lines that differ most." if len(more) else None,
        )
        yield self._profile_tables(shown)
        if len(more):
            summary = tag("summary", f"Show {count_of(len(more), 'more line')}")
            yield tag("details", summary, self._profile_tables(more))

    def _profile_tables(self, features: Ints) -> Iterator[Element]:
        profile, n_segments = self.profile, len(self.names)
        firsts = np.searchsorted(profile.column_of, profile.column_of)
        texts = {feature: self._texts(feature) for feature in features}
        for part in np.array_split(np.arange(n_segments), -(-n_segments // _SEGMENTS_ACROSS)):
            sizes = [*self.sizes[part], self.total]
            lines = [tag("tr", tag("th", "Rows"), (tag("td", f"{n:,.0f}") for n in sizes))]
            for feature in features:
                column = profile.columns[profile.column_of[feature]]
                level = column.levels[feature - firsts[feature]] if column.levels else None
                cells = [
                    tag("td", texts[feature][k], style=_shade(profile.salience[k, feature]))
                    for k in part
                ]
                label = tag("th", _label(column.name, level))
                lines.append(tag("tr", label, cells, tag("td", texts[feature][-1])))
            heads = [tag("th", _name(shorten(self.names[k], 70)), _badge(k)) for k in part]
            yield _table(
                "profile" + ".crowded" * (len(part) > 6),
                [tag("th"), *heads, tag("th", "All rows")],
                lines,
            )

    def _texts(self, feature: int) -> list[str]:
        kind = self.profile.columns[self.profile.column_of[feature]].kind
        return format_means(self.profile.means[:, feature], kind)

    def _card(self, segment: int) -> Element:
        size, facts = self.sizes[segment], self._facts(segment)
        header = tag(
            "header",
            tag("h3.named", _badge(segment), tag("span", self.names[segment])),
            tag(
                "span.soft",
                f"{count_of(size)}, {format_share(size / self.total)} of all\N{EN SPACE}",
                _verdict(self.stability[segment]),
            ),
        )
        body: list[Any] = [tag("p", "No row of this table falls in it.")]
        if size:
            words = tag(
                "div",
                tag("p", describe(facts[:_SENTENCES])),
                tag("p.soft.small", stability_sentence(self.stability[segment])),
            )
            body = [tag("div.columns", words, _fact_table(facts, segment)), self._typical(segment)]
        style = f"border-left-color:{color_of(segment)}"
        return tag("section.segment", header, body, id=f"segment-{segment + 1}", style=style)

    def _facts(self, segment: int) -> list[Fact]:
        """Return the clearest traits, if all rows bear out what the sample showed."""
        facts = (self._fact(segment, trait) for trait in self.traits[segment][: 2 * _FACTS])
        return [fact for fact in facts if fact is not None][:_FACTS]

    def _fact(self, segment: int, trait: Trait) -> Fact | None:
        column = self.profile.columns[trait.column]
        feature = int(np.searchsorted(self.profile.column_of, trait.column))
        if column.kind == "text" or (column.levels and trait.level not in column.levels):
            return None
        feature += column.levels.index(trait.level) if column.levels else 0
        means, texts = self.profile.means[:, feature], self._texts(feature)
        if trait.side in ("is", "not") and not column.levels:  # a column of zeros and ones
            means = means if trait.level in ("1", "yes") else 1 - means
            texts = format_means(means, "category")
        own, overall = means[segment], means[-1]
        is_true = own > overall if trait.side in ("high", "is") else own < overall
        if not is_true and trait.side != "medium":
            return None
        return Fact(
            column.name,
            column.kind,
            trait.level,
            trait.side,
            own,
            overall,
            texts[segment],
            texts[-1],
        )

    def _typical(self, segment: int) -> list[Element]:
        places = typical_rows(self.rows, self.sample, segment, _TYPICAL_ROWS)
        if not len(places):
            return []
        columns, frame = self.sample.columns, filled(self.sample.frame.take(places))
        is_label = [one.kind == "text" or one.name in self.sample.labels for one in columns]
        labels = np.flatnonzero(is_label)[:1].tolist()
        telling = [trait.column for trait in self.traits[segment][:_FACTS]]
        others = sorted(
            range(len(columns)), key=lambda k: columns[k].name not in self.sample.trained
        )
        if self.rows.sparse is not None:  # Any other sparse column would show only zeros.
            others = [k for k in others if not columns[k].is_sparse]
        shown = [*dict.fromkeys([*labels, *telling, *others])][:_TYPICAL_COLUMNS]
        by_column = [[frame.index.name or "Row", *frame.index]]
        by_column += [[columns[k].name, *frame.iloc[:, k]] for k in shown]
        texts = [[shorten(format_cell(cell), 32) for cell in cells] for cells in by_column]
        ends = np.cumsum([max(map(len, cells)) + 3 for cells in texts])
        heads, *cells = zip(*texts[: np.searchsorted(ends, _LETTERS_ACROSS)], strict=True)
        lines = [
            tag("tr", tag("th.soft", row[0]), (tag("td", x) for x in row[1:])) for row in cells
        ]
        table = _table("rows", [tag("th", head) for head in heads], lines)
        return [tag("h4", "Typical rows"), table]

    def _method(self, file: str, title: str | None) -> list[Element]:
        som, recipe, refits = self.rows.som, self.segments.recipe, self.segments.refits
        is_edited = recipe is None or any(edit[0] != "rename" for edit in recipe.edits)
        known = self.sample.trained | self.sample.labels
        others = [
            shorten(column.name, 40)
            for column in self.profile.columns
            if column.kind != "text" and column.name not in known
        ]
        is_sample = len(self.sample.frame) < self.rows.n_counted
        points = [
            _METHOD.format(som.lattice_.size_text, " and adjusted by hand" * is_edited),
            others and f"Described here, but not used for the grouping: {join(others)}.",
            _WEIGHTS.format(count_of(self.rows.n_rows)) * (self.rows.weights is not None),
            _TEST.format(count_of(refits.n_rows if refits else 0)),
            _FIGURES.format(", in a sample" * is_sample),
        ]
        code = segments_code(self.rows, self.segments, self._keeps_names(), file, title)
        return [
            tag("h2", "How this was made"),
            tag("ul.soft.small", (tag("li", point) for point in points if point)),
            tag("h4", "Python that repeats it"),
            tag("pre", tag("code", code)),
        ]

    def _keeps_names(self) -> bool:
        """Return whether segmenting this table would give the first names again."""
        recipe, sample, traits = self.segments.recipe, self.sample, self.traits
        if recipe is None:
            return False
        if any(edit[0] != "rename" for edit in recipe.edits):
            clusters = self.rows.som.cluster(recipe.n_clusters, recipe.method)
            sample = SegmentSample(self.rows, clusters, int(clusters.max()) + 1)
            traits = sample.traits()
        return name_segments(sample, traits) == recipe.first_names


def _table(kind: str, heads: Sequence[Element], lines: Sequence[Element]) -> Element:
    return tag(
        "div.scroll", tag(f"table.{kind}", tag("thead", tag("tr", heads)), tag("tbody", lines))
    )


def _fact_table(facts: Sequence[Fact], segment: int) -> Element | None:
    lines = []
    for fact in facts:
        largest = max(fact.own, fact.overall) if fact.side not in ("is", "not") else 1
        has_bars = fact.kind != "date" and min(fact.own, fact.overall) >= 0 and 0 < largest < np.inf
        bars = (
            [_bar(fact.own / largest, color_of(segment)), _bar(fact.overall / largest)]
            if has_bars
            else []
        )
        label = _label(fact.column, fact.level if fact.side in ("is", "not") else None)
        cells = (
            tag("td", tag("b", fact.own_text)),
            tag("td.soft", fact.overall_text),
            tag("td", bars),
        )
        lines.append(tag("tr", tag("th", label), cells))
    heads = [tag("th", text) for text in ("", "Segment", "All rows", "")]
    return _table("traits", heads, lines) if lines else None


def _label(column: str, level: str | None) -> list[Any]:
    name = _breakable(shorten(column, 80))
    if level is None:
        return name
    return [tag("span.soft", name, ": "), tag("span.part", _breakable(shorten(level, 60)))]


def _name(name: str) -> Element:
    """Return a segment's name, which wraps after its commas if it can."""
    first, *rest = re.split(r"(?<=,) ", name)
    parts = ([" ", tag("span.part", _breakable(part))] for part in rest)
    return tag("span.name", tag("span.part", _breakable(first)), parts)


def _breakable(text: str) -> list[Any]:
    """Return text whose long words may wrap after an underscore."""
    first, *rest = re.split(r"(?<=_)(?=[^_])", text) if re.search(r"\S{14}", text) else [text]
    return [first, *([tag("wbr"), part] for part in rest)]


def _badge(segment: int) -> Element:
    color = color_of(segment)
    is_light = np.dot(list(bytes.fromhex(color[1:])), [0.3, 0.59, 0.11]) > 135
    style = f"background:{color};color:{'#1c2430' if is_light else '#fff'}"
    return tag("span.badge", letter_of(segment), style=style)


def _bar(share: float, color: str | None = None) -> Element:
    return tag("div.bar", style=f"width:{share:.1%}" + (f";background:{color}" if color else ""))


def _verdict(stability: float) -> Element:
    word = verdict(stability)
    return tag(f"span.verdict.{word.replace(' ', '-')}", word)


def _shade(deviation: float) -> str:
    strength = 0.7 * np.clip((abs(np.nan_to_num(deviation)) - 0.1) / 1.5, 0, 1)
    return f"background:rgba({_ABOVE if deviation > 0 else _BELOW},{strength:.2f})"
