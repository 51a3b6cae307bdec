from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from said import joined
from shoals import COARSE, shoals

from wholeads import analyse_tracks
from wholeads.report.parts import Picture
from wholeads.report.tracks import rules_findings as rules
from wholeads.report.tracks.assemble import tracks_report
from wholeads.simulate import simulate_influence
from wholeads.simulate.shoal import FISH, swim
from wholeads.tracks import Tracks

pytestmark = pytest.mark.filterwarnings("error")
CHAIN = [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


def reported(tracks):
    report = tracks_report(analyse_tracks(tracks, resamples=9, **COARSE))
    section = next(each for each in report.sections if each.title == "Who heeds whom")
    picture = [part for part in section.parts if isinstance(part, Picture)][-1]
    picture.draw(figure := Figure(picture.size))
    return report, figure


def test_influence_opens_the_report_and_is_saved_as_a_network():
    tracks = simulate_influence(CHAIN, trials=2, frames=4000, seed=1)
    report, figure = reported(tracks)
    assert "in 2 of 6 ordered pairs, pooled over trials" in report.opening[0].text
    assert "fish3 heeds fish2" in report.opening[0].text
    assert "from different trials were put together" in joined(report.found)
    assert "one gain on this shared rule" in report.methods
    graph = nx.parse_graphml(report.documents["network.graphml"])
    assert set(graph.edges) == {("fish1", "fish2"), ("fish2", "fish3")}
    assert {"heeds", "heeded_low", "alignment_high"} < set(report.tables["leaders.csv"])
    assert set(report.tables["influence.csv"]["trial"]) == {"trial1", "trial2", "all"}
    assert figure.axes[0].get_xlabel() == "follower (responds)"


def test_many_groups_are_drawn_by_their_animals():
    assert reported(shoals(frames=1200))[1].axes[0].get_xlabel() == "heeds the others"


def test_a_leader_from_behind_is_pointed_out():
    fish, planted = [FISH, replace(FISH, speed=125, speeding=3)], np.array([[0.0, 1], [0, 0]])
    trial = swim(fish, planted, 8000, np.random.default_rng(0), tank=None, noise=0)
    findings = joined(reported(Tracks([trial]))[0].opening)
    assert "Influence and order disagree: fish2 is most often in front" in findings


def test_a_rule_that_misses_the_measured_curve_is_not_claimed(monkeypatch):
    analysis = analyse_tracks(shoals(frames=2400), compare="kind", resamples=9, **COARSE)
    assert "adjust speed to close in" in joined(rules.rules_findings(analysis))
    fitted = rules.fit_rules(analysis.study, together=True)
    fitted.loc[fitted["measure"] == "speed_change", "agreement"] = 0.2
    monkeypatch.setattr(rules, "fit_rules", lambda *_, **__: fitted)
    finding = joined(rules.rules_findings(analysis))
    assert "adjust speed" not in finding
    assert "No rule is claimed for speeding up" in finding
