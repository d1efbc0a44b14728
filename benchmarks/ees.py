"""The EES paper's experiment: random rules are evaluated by HIDER's own kernel on the index, and by a row scan.

HIDER's time includes all that it does for an individual: decoding its genes, counting its rows, and computing its
fitness. The scan gets its rules already decoded, and only counts. Neither time includes preparing the rows.
"""

from collections.abc import Callable
from statistics import geometric_mean
from timeit import repeat

import numpy as np

from benchmarks.datasets import load, read_table
from benchmarks.measure import data_folder, print_table
from benchmarks.row_scan import scan_counts, scan_rows, scan_rules
from inductdb.arrays import Ints
from inductdb.ees.bitmaps import unpack
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.jit import kernel
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.fitness import FitnessSettings, evaluate, hider_settings
from inductdb.learners.evolutionary.population import (
    BINNER,
    EvolutionData,
    Population,
    binned_tests,
    clear_gene,
    evolution_data,
    new_population,
)
from inductdb.learners.evolutionary.rotation import Rotation, ScaledAxes, new_rotation
from inductdb.learners.options import HiderOptions

N_RULES = 1000
N_TIMINGS = 9


@kernel
def evaluate_individuals(
    data: EvolutionData, rotation: Rotation, settings: FitnessSettings, population: Population, start: int, stop: int
) -> None:
    """Evaluate some individuals, as a generation of HIDER does. The last one's rows are left in `data.covered`."""
    for individual in range(start, stop):
        evaluate(data, rotation, settings, population, individual)


def random_population(ees: Ees, n_conditions: Ints, rng: np.random.Generator) -> Population:
    """Return rules with uniformly random intervals and sets. Every second one is widened to cover a random row."""
    n_attributes = len(ees.bins)
    population = new_population(len(n_conditions), n_attributes, n_angles=0)
    for individual in range(len(n_conditions)):
        row = rng.integers(len(ees.dataset))
        population.label[individual] = ees.dataset.labels[row]
        for attribute in range(n_attributes):
            clear_gene(population, individual, attribute)
        for attribute in rng.permutation(n_attributes)[: n_conditions[individual]]:
            n_bins = int(ees.n_bins[attribute])
            kept_bin = int(ees.binned[attribute, row] if individual % 2 else rng.integers(n_bins))
            if ees.nominal[attribute]:
                population.bits[individual, attribute] = int(rng.integers(1 << n_bins)) | (1 << kept_bin)
                continue
            ends = rng.integers(n_bins, size=2).tolist()
            if individual % 2 and kept_bin < n_bins:
                ends.append(kept_bin)
            population.low[individual, attribute] = min(ends) / n_bins
            population.high[individual, attribute] = (max(ends) + 1) / n_bins
            population.bits[individual, attribute] = 1 if kept_bin == n_bins else 0  # whether missing values pass
    return population


def speed_up(ees: Ees, population: Population) -> float:
    """Return how many times faster HIDER's kernel is than the scan, after checking that they agree."""
    dataset, size = ees.dataset, len(population.label)
    n_classes = len(dataset.class_counts)
    data = evolution_data(ees, np.ones(n_classes), random_keys(1, 0))
    rotation = new_rotation(ees, ScaledAxes.of([], dataset.X))
    settings = hider_settings(dataset, HiderOptions(simplicity=0.0))
    rows, rules = scan_rows(ees), scan_rules(ees, [binned_tests(ees, population, index) for index in range(size)])

    index_counts, scanned_counts = np.zeros((2, size, n_classes), dtype=np.int64)
    for individual in range(size):
        evaluate_individuals(data, rotation, settings, population, individual, individual + 1)
        covered = unpack(data.covered)[ees.row_bits]
        index_counts[individual] = np.bincount(dataset.labels[covered], minlength=n_classes)
    scan_counts(rows, dataset.labels, rules, scanned_counts)
    np.testing.assert_array_equal(index_counts, scanned_counts)
    check_fitness(population, scanned_counts, len(dataset))

    scan_time = best_time(lambda: scan_counts(rows, dataset.labels, rules, scanned_counts))
    return scan_time / best_time(lambda: evaluate_individuals(data, rotation, settings, population, 0, size))


def check_fitness(population: Population, counts: Ints, n_rows: int) -> None:
    """Check that the kernel's own counts, which it keeps only in the fitness, are those of the scan."""
    goals = counts[np.arange(len(counts)), population.label]
    errors = counts.sum(axis=1) - goals
    coverage = population.fitness - (2 * n_rows - tuning.ERROR_COST * errors + goals)
    assert np.where(goals > 0, (coverage >= 0) & (coverage <= 1), population.fitness == 0).all()


def best_time(action: Callable[[], None]) -> float:
    return min(repeat(action, number=1, repeat=N_TIMINGS))


def main() -> None:
    folder, rng, rows = data_folder(__doc__), np.random.default_rng(0), []
    for paper in read_table(folder / "published.csv"):
        if paper["ees_time_saved_pct"]:
            dataset = load(folder, paper["dataset"]).dataset
            ees = Ees(dataset, BINNER.fit(dataset))
            short_rules = random_population(ees, rng.integers(1, 6, size=N_RULES), rng)
            full_rules = random_population(ees, np.full(N_RULES, len(ees.bins)), rng)
            published_speed_up = 100 / (100 - float(paper["ees_time_saved_pct"]))
            rows.append([paper["dataset"], speed_up(ees, short_rules), speed_up(ees, full_rules), published_speed_up])
    _, *columns = zip(*rows, strict=True)
    rows.append(["**geometric mean**", *map(geometric_mean, columns)])
    header = ["data set", "1 to 5 conditions", "all attributes", "the paper"]
    print_table(header, ([name, *(f"{ratio:.1f}" for ratio in ratios)] for name, *ratios in rows))


if __name__ == "__main__":
    main()
