"""Everything that an analysis of tracks found."""

from wholeads.report.plan_findings import plan_findings
from wholeads.report.tracks.comparison_findings import comparison_findings
from wholeads.report.tracks.individuals import identity_findings
from wholeads.report.tracks.influence_findings import influence_findings
from wholeads.report.tracks.order_findings import leadership_findings
from wholeads.report.tracks.questions import question_findings
from wholeads.report.tracks.rules_findings import rules_findings
from wholeads.report.tracks.screening import track_check_findings
from wholeads.report.verdict import Finding
from wholeads.tracks.analysis import TrackAnalysis


def track_findings(analysis: TrackAnalysis) -> list[Finding]:
    """List the findings. Of those that are equally strong, the earlier opens the report."""
    method = analysis.study.settings.method
    return [
        *question_findings(analysis),
        *plan_findings(analysis),
        *influence_findings(analysis),
        *identity_findings(analysis.leadership.individuals),
        *leadership_findings(analysis.leadership),
        *comparison_findings(analysis),
        *rules_findings(analysis),
        *track_check_findings(analysis.animals, analysis.suspects, method=method),
    ]
