"""Everything that a report finds, whether it opens the page or stands in its section."""

from wholeads.report.detections.findings import detection_findings
from wholeads.report.tracks.findings import track_findings
from wholeads.tracks.analysis import TrackAnalysis


def said(result):
    tell = track_findings if isinstance(result, TrackAnalysis) else detection_findings
    return joined(tell(result))


def joined(findings):
    return " ".join(map(str, findings))
