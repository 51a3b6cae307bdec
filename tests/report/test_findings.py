"""The opening of whole analyses, and the page that it stands on."""

import pickle
import subprocess
import sys
from dataclasses import replace
from html import escape

import numpy as np
import pandas as pd
import pytest
from said import said
from shoals import COARSE, shoals, tandem

import wholeads as wl
from validation.flock_worlds import as_trial
from wholeads.report.tracks.findings import track_findings
from wholeads.report.tracks.order_findings import leadership_findings
from wholeads.report.verdict import opening
from wholeads.simulate.shoal import FISH
from wholeads.tracks.order.recurring import across_trials

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def sexes(tmp_path_factory):
    """Faster females, and males that align, read from files in several folders."""
    folder = tmp_path_factory.mktemp("private")
    kinds = {"F": replace(FISH, speed=110, alignment=0), "M": replace(FISH, speed=80)}
    tracks = shoals(trials=12, frames=2400, kinds=kinds)
    (folder / "data").mkdir()
    for trial in tracks:
        frame, animal = np.indices(trial.positions.shape[:2]).reshape(2, -1)
        x, y = trial.positions.reshape(-1, 2).T.round(2)
        rows = {"frame": frame, "animal": np.array(trial.animals)[animal], "x": x, "y": y}
        pd.DataFrame(rows).to_csv(folder / "data" / f"{trial.name}.csv", index=False)
    tracks.traits.rename(columns={"kind": "sex"}).to_csv(folder / "animals.csv", index=False)
    (folder / "periods.csv").write_text("period,start,end\n<early>,0,30\nlate,30,60\n")
    data = wl.read_tracks(folder / "data", fps=40, animals=folder / "animals.csv")
    periods = folder / "periods.csv"
    return folder, wl.analyse_tracks(data, compare="sex", periods=periods, resamples=999, **COARSE)


def test_the_users_questions_open_the_report(sexes):
    findings = sexes[1].findings
    assert findings[0].startswith("Females lead: they are more often in front than males, by")
    assert "between periods" in findings[1]
    assert len(findings) == 5 and max(map(len, findings)) < 350


def test_the_page_loses_no_finding_and_names_no_folder(sexes):
    folder, result = sexes
    page = result.save(folder / "out").read_text("utf-8").replace("&#39;", "&#x27;")
    verdict, _, sections = page.partition("<main>")
    assert all(escape(text) in verdict for text in result.findings) and "<img" in verdict
    for finding in track_findings(result):
        assert escape(finding.text) in sections and escape(finding.detail) in sections
    assert str(folder.parent) not in page and "<early>" not in page
    for name in ("effects", "periods", "changes", "period_groups", "group_timeline"):
        assert len(pd.read_csv(folder / "out" / f"{name}.csv"))


def test_alignment_in_one_category_is_not_denied_for_all(sexes, monkeypatch):
    from wholeads.report.tracks import rules_findings

    result = sexes[1]
    assert "Males align with neighbours more strongly than females" in said(result)
    blurred = rules_findings.fit_rules(result.study, together=True)
    blurred.loc[blurred["term"] == "alignment", "value"] = 0.0
    monkeypatch.setattr(rules_findings, "fit_rules", lambda *_, **__: blurred)
    assert "no clear alignment" not in said(result)
    assert "Alignment is clear only in males" in said(result)


def test_findings_need_no_matplotlib(sexes, tmp_path):
    detections = wl.analyse_detections(wl.simulate.simulate_visits("following"))
    (tmp_path / "results").write_bytes(pickle.dumps([replace(sexes[1]), detections]))
    code = (
        "import pickle, sys; results = pickle.load(open('results', 'rb'));"
        "assert all(each.findings for each in results); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_swap_opens_the_report_and_is_the_reason_for_no_test():
    positions = tandem()
    positions[1000:] = positions[1000:, ::-1]
    positions[1000:1025] = np.nan
    findings = wl.analyse_tracks(wl.Tracks([as_trial(positions)]), **COARSE).findings
    assert findings[0].startswith("The order reverses, so no sure leader is named")
    assert "the names may be swapped" in findings[1] and "briefly" not in " ".join(findings)


def test_an_animal_that_is_always_last_is_a_finding(sexes):
    ranks = pd.DataFrame(
        {
            "trial": np.arange(75) // 3,
            "individual": ["ewe", "ram", "dog"] * 25,
            "turn_rank": ([1, 2, 3, 2, 1, 3] * 13)[:75],
        }
    ).assign(front_rank=np.nan, front_flag="")
    leadership = replace(sexes[1].leadership, across_trials=across_trials(ranks))
    texts = [finding.text for finding in opening(leadership_findings(leadership))]
    assert any("dog turns later in 25 of 25 trials (95% interval 86% to 100%" in x for x in texts)


def test_a_change_of_leader_between_periods_is_said_first():
    world = wl.simulate.World(links=(wl.simulate.Link(0, 1, share=0.6),))
    detections = wl.simulate.simulate_visits(world)
    table, middle = detections.table.copy(), pd.Timestamp("2024-04-10")
    late = table["time"] > middle.timestamp()
    table.loc[late, "animal"] = table["animal"][late].map({"A01": "A02", "A02": "A01"}).astype(str)
    periods = pd.DataFrame(
        {"period": ["dry", "wet"], "start": [None, middle], "end": [middle, None]}
    )
    first = wl.analyse_detections(replace(detections, table=table), periods=periods).findings[0]
    assert first.startswith("Who follows whom changed") and "the two changed roles" in first
    assert "A02 follows A01 more in 'dry'" in first or "A01 follows A02 more in 'wet'" in first
