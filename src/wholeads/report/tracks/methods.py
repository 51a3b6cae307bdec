"""The methods paragraph of a tracks report, with the run's real settings."""

from wholeads.effects.predictors import MAIN_WEIGHT
from wholeads.report.effect_parts import effect_methods
from wholeads.report.effects import PERIOD
from wholeads.report.tracks.screening import track_check_methods
from wholeads.report.words import BENJAMINI_HOCHBERG, SCHAERF, count, duration, listed
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.effects.changes import OF_ONE_ANIMAL
from wholeads.tracks.effects.traits import MAIN
from wholeads.tracks.order import blocks
from wholeads.tracks.order.all_trials import Leadership
from wholeads.tracks.rules import gains
from wholeads.version import __version__

REFERENCES = [
    SCHAERF,
    BENJAMINI_HOCHBERG,
    "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing. New York: Wiley.",
]


def tracks_methods(analysis: TrackAnalysis) -> str:
    """Return a paragraph for a manuscript."""
    study, settings = analysis.study, analysis.study.settings
    unit, trials = settings.unit, count(study.tracks["trial"].nunique(), "trial")
    nearest = f"the nearest {settings.neighbours}" if settings.neighbours else "all"
    sentences = [
        f"We analysed {count(len(study.tracks), 'track')} in {trials} with wholeads {__version__} "
        f"({settings.method} method).",
        track_check_methods(settings.method),
        "Positions were smoothed with a Savitzky-Golay filter (span 5, degree 2) and differenced.",
        _leadership(analysis.leadership, radius=settings.radius, unit=unit),
        "Following Schaerf et al. (2021), we mapped each animal's speed, change in speed and turn "
        f"rate, and its neighbours' presence and heading, against the relative position of "
        f"{nearest} neighbours within {settings.radius:g} {unit} along either axis, in bins "
        f"{settings.bin_width:g} {unit} wide and {settings.bin_step:g} {unit} apart.",
    ]
    if settings.method == "default":
        sentences.append(
            f"Bins with fewer than {study.maps[2].min_count:,} samples "
            f"({study.maps[0].min_count:,} against x alone, {study.maps[1].min_count:,} against "
            "y) were left out."
        )
    return " ".join(
        [*sentences, *_influence(analysis), *_comparison(analysis), *_questions(analysis)]
    )


def _questions(analysis: TrackAnalysis) -> list[str]:
    effects, periods = analysis.effects, analysis.periods
    sentences = [
        "We described each group by its polarisation (the length of the mean unit heading), spread "
        "(the mean distance from its centre), nearest-neighbour distance and speed."
    ]
    if periods is not None:
        tests = effects[(effects["question"] == PERIOD) & effects["p"].notna()]
        units = tests.loc[~tests["outcome"].isin(OF_ONE_ANIMAL), "unit"]
        heeded = " and being heeded" * (tests["outcome"] == "heeded").any().item()
        names = listed(periods["period"].unique(), 12)
        sentences.append(f"We measured the periods {names} on the whole study's scales and rule.")
        if len(units):
            sentences.append(
                f"Changes were tested with {listed(units.unique())} as the units. For time in "
                f"front{heeded}, each animal's change was tested, and these were combined by "
                "Simes's rule."
            )
    if analysis.answers.pairs is not None:
        sentences.append(
            "A pair's measures were its gain and its share of time within the radius of each other."
        )
    sentences += effect_methods(effects, analysis.leadership.alpha)
    if effects.loc[effects["outcome"].isin(MAIN), "p"].count():
        sentences.append(
            f"In that adjustment, time in front, delay, heeding and being heeded had {MAIN_WEIGHT} "
            "times the weight of other measures."
        )
    return sentences


def _leadership(leadership: Leadership, *, radius: float, unit: str) -> str:
    pooled = (
        " Where the same two animals met in several trials, we pooled the trials' standard scores "
        "by a t test with trials as the units, whose variance was moderated towards that expected "
        "within a trial. That p-value was at least the chance that all trials agree, and the false "
        "discovery rate was held over these pairs separately."
    )
    return (
        f"Whenever two animals were within {radius:.3g} {unit} of each other, we ordered them "
        "along the velocity of their centre, and named as a trial's leader the animal most often "
        "ahead of its companions (Schaerf et al. 2021). We tested each animal's share of time in "
        "front against a half twice, allowing for autocorrelation estimated from the group and by "
        "the variance of its companions' spells in front and behind, kept the larger p-value, and "
        "multiplied it by the number of animals. A pair's delay was the lag, of up to "
        f"{duration(leadership.groups['max_lag'].max())}, at which their headings correlated "
        "most; a peak at the edge of this window was not counted. We tested the direction of "
        "each delay by the difference between the correlations at positive and negative lags, "
        f"across {blocks.BLOCKS} stretches of the trial, allowing for their autocorrelation, and "
        "again across frequencies. We kept the larger p-value, combined bands of lags by Simes's "
        "rule, and held the false discovery rate over all pairs "
        f"at {leadership.alpha:g} (Benjamini and Hochberg 1995). Animals were ranked by a weighted "
        "least-squares fit to the delays. Intervals on delays and ranks came from "
        f"{blocks.DRAWS} bootstrap reweightings of the stretches."
    ) + pooled * bool(len(leadership.pooled_delays))


def _influence(analysis: TrackAnalysis) -> list[str]:
    study, model, heeding = analysis.study, analysis.study.model, analysis.heeding
    if not study.rules:
        return []
    found = " (taken from the outline of the tracks)" * model.finds_walls
    wall = f", the nearest wall{found}" * model.walls
    sentences = [
        f"We averaged unsmoothed positions over steps of {duration(model.step)} and regressed each "
        "animal's next turn and change in speed on penalised splines of the distance to each "
        "neighbour, for attraction, alignment and speed matching, allowing for its own speed"
        f"{wall} and its last three responses. Bands are 95% jackknife intervals."
    ]
    if heeding.pairs["p"].count():
        sentences.append(
            "For each ordered pair we then fitted one gain on this shared rule, with the neighbour "
            "as it was a step earlier, given all other neighbours and the animal's own past and "
            "place. The rule was fitted without the responses that it was to explain. The part of "
            "a response that the last three did not predict was limited to twice its mean size, "
            "and gains were scaled to the lasting response. Errors came "
            f"from a jackknife over {gains.BLOCKS} blocks of time, and the false discovery rate "
            f"over {count(heeding.pairs['p'].count(), 'ordered pair')} was held at "
            f"{heeding.alpha:g} (Benjamini and Hochberg 1995)."
        )
    if len(heeding.pooled):
        sentences.append(
            "Gains of the same two animals were averaged over trials, weighted by their "
            "information and corrected for bias, and adjusted as a family of their own."
        )
    return sentences


def _comparison(analysis: TrackAnalysis) -> list[str]:
    study, comparison = analysis.study, analysis.comparison
    sentences = []
    if study.plan.gap is not None:
        sentences.append(
            "For the maps and rules, each trial's leader was named on its first part and compared "
            "with all the other animals on an equally long last part, after a gap of "
            f"{duration(study.plan.gap)} (kept within 10% to 60% of the trial), chosen from the "
            "persistence of their order."
        )
    if study.plan.lengths:
        sentences.append(
            f"We shortened {count(len(study.plan.lengths), 'trial')} so that trial lengths matched "
            "between categories."
        )
    if comparison.untested:
        return sentences
    fitted = ", and by the strength and shape of each fitted function" if study.rules else ""
    draws = (
        f"all {comparison.resamples:,}" if comparison.exact else f"{comparison.resamples:,} random"
    )
    sentences.append(
        f"We compared the categories {listed(study.categories, 12)} by the mean, median and "
        "maximum absolute difference over the "
        f"bins of each map{fitted}, against {draws} relabellings of "
        f"{listed(study.design.scheme)} (seed {analysis.settings['seed']}). The family-wise error "
        f"rate over the {len(analysis.tests)} tests was held at {analysis.leadership.alpha:g} by "
        "step-down adjustment (Westfall and Young 1993)"
        f"{', half of it allotted to the fitted functions' if study.rules else ''}. Single bins "
        "were tested by their standardised difference, adjusted over all bins of all maps."
    )
    return sentences
