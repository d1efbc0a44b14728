"""Measures what only a scorecard's page shows: its bins, what each attribute contributes, and the ranges of curves."""

from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.evaluation.measures import measures_query
from inductdb.exporters.html.evidence import Sample, Statistic
from inductdb.exporters.html.line_groups import lines_by_columns, plotted_lines, special_codes
from inductdb.models import Line, Scorecard, Stored
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import quoted
from inductdb.statements.export_model.grids import axis_for


def with_card_measurements(sample: Sample, stored: Stored[Scorecard], rows: str, context: Context) -> Sample:
    card = stored.model
    return replace(
        sample,
        bins=_bin_statistics(stored, rows, context),
        contributions=_contributions(card, rows, context),
        ranges=_input_ranges(card, rows, context),
    )


def _bin_statistics(stored: Stored[Scorecard], rows: str, context: Context) -> dict[int, Statistic]:
    """The bins are measured by TEST ... BY RULE, as the lines of a card that has one line for each."""
    card = stored.model
    no_points = card.form.points_for(0.0)
    bins_as_lines = replace(card, lines=(card.lines[0], *(Line(no_points, each.tests) for each in card.bins)))
    query = measures_query([(replace(stored, model=bins_as_lines), rows)], "RULE")
    results = context.engine.run(f'SELECT rule - 1, "rows", actual, low, high FROM ({query}) WHERE rule > 0')
    return {index: Statistic(*figures) for index, *figures in results}


def _contributions(card: Scorecard, rows: str, context: Context) -> dict[tuple[str, ...], float]:
    """Return the weighted standard deviation of the points that the lines on some columns give the rows."""
    writer, lines, groups = SqlWriter(card.inputs), plotted_lines(card), lines_by_columns(card)
    if not groups:
        return {}

    def total(numbers: list[int]) -> str:
        return " + ".join(writer.cast(writer.line_points(lines[each], multiplies=False), "DOUBLE") for each in numbers)

    totals = ", ".join(f"{total(numbers)} AS points_{index}" for index, numbers in enumerate(groups.values()))
    moments = ", ".join(
        f"weighted_avg(points_{index}, weight), weighted_avg(points_{index} * points_{index}, weight)"
        for index in range(len(groups))
    )
    weight = card.target.observations()["weight"]
    [row] = context.engine.run(f"SELECT {moments} FROM (SELECT {totals}, {weight} AS weight FROM {rows})")
    return {
        columns: max(mean_square - mean * mean, 0.0) ** 0.5
        for columns, mean, mean_square in zip(groups, row[::2], row[1::2], strict=True)
    }


def _input_ranges(card: Scorecard, rows: str, context: Context) -> dict[str, tuple[float, float]]:
    """Return the range over which each numeric input of a scorecard is drawn."""
    numbers = {
        name: replace(attribute, special=tuple(special_codes(card, name))).without_special(attribute.read(quoted(name)))
        for name, attribute in card.inputs.items()
        if attribute.domain.numeric
    }
    scales = {name: axis_for(sql, rows, context) for name, sql in numbers.items()}
    return {name: (scale.low, scale.high) for name, scale in scales.items() if scale}
