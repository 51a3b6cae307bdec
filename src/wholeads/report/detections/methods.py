"""The methods paragraph of a detections analysis, with the run's own settings."""

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.detections.following.routine import DAYS_IN_STRETCH
from wholeads.report.detections.visits import lag_text
from wholeads.report.effect_parts import effect_methods
from wholeads.report.effects import TRAIT
from wholeads.report.words import BENJAMINI_HOCHBERG, FERNANDEZ_GRACIA, count, listed
from wholeads.units import HOUR
from wholeads.version import __version__

RESHUFFLED = {
    "global": "identities over all detections at the station",
    "pair": "identities within the pair",
    "gaps": "each animal's gaps between detections",
}


def detection_methods(result: DetectionAnalysis) -> tuple[str, list[str]]:
    """Return the paragraph and its references."""
    settings = result.settings
    default = settings["method"] == "default"
    sentences = [
        f"We analysed {count(len(result.detected.time), 'detection')} of "
        f"{count(len(result.detected.heard), 'animal')} with wholeads {__version__} (seed "
        f"{settings['seed']}).",
        *(_default(result) if default else _published(result)),
    ]
    if default:
        sentences += _questions(result)
    if result.trait_classes:
        traits = (
            t.name + ("" if t.cut is None else f" (cut at {t.cut:g})") for t in result.trait_classes
        )
        sentences.append(
            f"For {listed(traits, 20)}, the count and mean strength of each kind of edge were "
            f"compared with {settings['trait_permutations']:,} permutations of the labels over "
            "animals on the fixed network."
        )
        if default:
            sentences.append(
                "Order between classes and association within them were also tested on the scores "
                "of all pairs, by permuting labels over animals, with Holm's correction by trait. "
                "An order also had to stand out from the pooled errors of its pairs."
            )
    return " ".join(sentences), [*[BENJAMINI_HOCHBERG] * default, FERNANDEZ_GRACIA]


def _questions(result: DetectionAnalysis) -> list[str]:
    sentences = [
        "An animal's leading was the excess of others' arrivals after its own, and its following "
        "that of its own after others', each summed over partners and divided by its arrivals."
    ]
    if result.periods is not None:
        sentences.append(
            f"Routines were fitted apart in the periods {listed(result.periods['period'], 12)}. "
            "Changes were tested by Welch's t test on up to ten runs of whole days in each, "
            "against the range that the animals' changed activity alone would give."
        )
    sentences += effect_methods(result.effects, result.alpha)
    if result.effects.loc[result.effects["question"] == TRAIT, "p"].count():
        sentences.append("The recording's artefacts were added to the errors of traits' effects.")
    return sentences


def _published(result: DetectionAnalysis) -> list[str]:
    settings = result.settings
    return [
        "For each pair with more than 50 lags in each direction at a station, we computed the "
        "Kolmogorov-Smirnov arrow between the two distributions of lags (Fernández-Gracia et al.). "
        "Simultaneous detections gave no lag.",
        f"Two-sided p-values came from {settings['resamples']:,} reshuffles of "
        f"{RESHUFFLED[str(settings['scheme'])]}, and edges with an unadjusted p <= "
        f"{result.alpha:g} were kept.",
    ]


def _default(result: DetectionAnalysis) -> list[str]:
    settings, timing = result.settings, result.timing
    windows, blocks = (
        settings["windows"],
        dict.fromkeys([settings["blocks"][0], settings["blocks"][-1]]),
    )
    periods = " or ".join(
        f"{cycle / HOUR:.4g} h" if timing.on_clock else f"{cycle:.3g}"
        for cycle in settings["cycles"]
    )
    gap = lag_text(result, timing.visit_gap)
    visits = f"Detections of an animal at a station up to {gap} apart formed one visit"
    if not timing.visit_gap:
        visits = "Each record was one visit"
    artefacts = [
        "each animal's own stays and returns after joint arrivals",
        "shared changes in daily activity",
        *["the time for which a single perch was taken"] * result.tested.one_perch,
    ]
    sentences = [
        visits
        + ", and arrivals were moved back by the tag's median wait to be heard" * timing.on_timer
        + ".",
        "For each pair we counted arrivals of one animal after the other's, minus the reverse, in "
        f"{count(len(windows), 'nested window')} from {lag_text(result, windows[0])} to "
        f"{lag_text(result, windows[-1])}.",
        "From this we subtracted the count expected from routine: each animal's arrivals were set "
        f"against the other's on up to {DAYS_IN_STRETCH - 1} neighbouring cycles of {periods}"
        + ", allowing for drift" * settings["drifting"]
        + ", scaled to its number of arrivals in the cycle itself.",
        f"The order expected from {listed(artefacts)} was also subtracted.",
        "The variance was the sum of squared excesses over blocks of "
        f"{' to '.join(lag_text(result, block) for block in blocks)}, plus the square of "
        "each of those corrections, of the disagreement between the two animals' routines, "
        "and of the order that errors in routine"
        + " or in the waits to be heard" * timing.on_timer
        + " could give to joint arrivals.",
        "The two-sided p-value of the largest standardised excess allowed for the correlation "
        f"between windows, and the false discovery rate was held at {100 * result.alpha:g}% "
        "(Benjamini and Hochberg 1995).",
        "A link was called direct if it passed a Bonferroni test, with at least half its "
        "strength, on arrivals clear of the follower's other leaders.",
        "Companions were pairs with more close arrivals, in either order, than routine explains.",
        "Kolmogorov-Smirnov arrows (Fernández-Gracia et al.) were computed on arrivals.",
    ]
    if result.roles is not None:
        sentences.insert(
            5,
            "Pairs were tested at each station and pooled over stations, where an arrival heard by "
            "neighbouring receivers counted once.",
        )
    return sentences
