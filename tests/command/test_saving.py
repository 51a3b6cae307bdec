import csv
import hashlib
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import wholeads as wl
from wholeads.report import render
from wholeads.report.folder import check_destination, replacing
from wholeads.simulate import simulate_kind

NAMES = {"A01": "<b>", "A02": "=1+1", "A03": "../../up", "A04": "$\\frac$ & é 鱼", "A05": "007"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(folder, files, **options):
    with replacing(folder, {}, record_name="run.json", **options) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text)


@pytest.fixture(scope="module")
def result():
    detections = simulate_kind("network", animals=5).data
    table = detections.table.assign(animal=detections.table["animal"].cat.rename_categories(NAMES))
    traits = (
        detections.traits.rename(NAMES).replace("male", "@<i>").rename(columns={"sex": "../=x"})
    )
    return wl.analyse_detections(replace(detections, table=table, traits=traits), resamples=999)


@pytest.fixture(scope="module")
def saved(result, tmp_path_factory):
    return result.save(tmp_path_factory.mktemp("run") / "out").parent


def test_names_stay_text(saved):
    page = (saved / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "<i>" not in page
    assert set(nx.read_graphml(saved / "network.graphml")) == set(NAMES.values())
    for path in saved.glob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert "'=1+1" in pd.read_csv(saved / "animals.csv")["animal"].tolist()
    assert all(saved in path.parents for path in contents(saved.parent))


def test_tables_load_with_their_types(result, saved):
    pairs = pd.read_csv(saved / "pairs.csv")
    assert pairs["significant"].dtype == pairs["direct"].dtype == bool
    assert set(pd.read_csv(saved / "pairs.csv", dtype=str)["direct"]) == {"TRUE", "FALSE"}
    assert pairs["p"].tolist() == pytest.approx(result.pairs["p"].tolist(), rel=1e-12)
    assert nx.read_graphml(saved / "network.graphml").has_edge("<b>", "=1+1")


def test_the_published_report_of_the_toy_model_has_the_papers_figures(tmp_path):
    toy = wl.analyse_detections(simulate_kind("toy").data, method="published", resamples=999)
    assert "comparison with the literature" in toy.save(tmp_path).read_text("utf-8")
    figures = {path.stem for path in tmp_path.glob("figures/*.png")}
    assert figures >= {"raster", "lags", "reshuffled_arrows", "rates_follows", "network"}


def test_the_record_lists_settings_and_files(saved):
    record = json.loads((saved / "run.json").read_text())
    assert (record["version"], record["seed"]) == (wl.__version__, 0)
    assert record["settings"]["visit_gap"] == 1200
    assert {saved / name for name in [*record["outputs"], "run.json"]} == set(contents(saved))
    assert {path.stem for path in saved.glob("figures/*.png")} == {
        path.stem for path in saved.glob("figures/*.pdf")
    }


def test_a_failure_while_drawing_leaves_the_last_run_whole(result, saved, monkeypatch):
    before = contents(saved)
    monkeypatch.setattr(render, "rendered", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result.save(saved)
    assert contents(saved) == before


@pytest.mark.parametrize("moves", range(6))
def test_an_interruption_while_moving_leaves_the_last_run_whole(tmp_path, monkeypatch, moves):
    write(tmp_path, {"a.csv": "1", "b.csv": "1"})
    before, move, done = contents(tmp_path), Path.replace, iter(range(99))

    def interrupted(source, target):
        if next(done) == moves:
            raise KeyboardInterrupt
        return move(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, {"a.csv": "2", "c.csv": "2"})
    assert contents(tmp_path) == before


KILLED_RUN = """
import os, sys
from pathlib import Path
from wholeads.report.folder import replacing

move, moves = Path.replace, iter(range(int(sys.argv[2])))
Path.replace = lambda *paths: os._exit(1) if next(moves, None) is None else move(*paths)
with replacing(Path(sys.argv[1]), {}, record_name="run.json") as scratch:
    (scratch / "a.csv").write_text("2")
    (scratch / "c.csv").write_text("2")
"""


@pytest.mark.parametrize("moves", range(6))
def test_the_next_run_clears_up_after_one_that_was_killed(tmp_path, moves):
    write(tmp_path, {"a.csv": "1", "b.csv": "1"})
    before = contents(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED_RUN, tmp_path, str(moves)]).returncode
    check_destination(tmp_path, ["a.csv"], record_name="run.json")
    assert contents(tmp_path) == before
    write(tmp_path, {"a.csv": "3"})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "run.json"]


def test_a_run_that_is_still_saving_is_left_alone(tmp_path):
    with replacing(tmp_path, {}, record_name="run.json") as scratch:
        (scratch / "a.csv").write_text("slow")
        write(tmp_path, {"a.csv": "quick"})
    assert (tmp_path / "a.csv").read_text() == "slow"


def test_results_of_the_first_release_are_replaced_like_any_other(tmp_path):
    (tmp_path / "pairs.csv").write_bytes(b"old")
    record = {"program": "wholeads", "version": "0.1.0", "format": 1}
    outputs = {"pairs.csv": hashlib.sha256(b"old").hexdigest()}
    (tmp_path / "run.json").write_text(json.dumps({**record, "outputs": outputs}))
    write(tmp_path, {"pairs.csv": "new"})
    assert (tmp_path / "pairs.csv").read_text() == "new"


def test_a_new_run_replaces_the_last_and_leaves_other_files(tmp_path):
    write(tmp_path, {"a.csv": "1", "stale.csv": "1", "edited.csv": "1"})
    for name in ("edited.csv", "notes.txt"):
        (tmp_path / name).write_text("mine")
    write(tmp_path, {"a.csv": "2"})
    texts = {path.name: path.read_text() for path in tmp_path.iterdir() if path.name != "run.json"}
    assert texts == {"a.csv": "2", "edited.csv": "mine", "notes.txt": "mine"}


@pytest.mark.parametrize("case", ["foreign", "edited", "input", "foreign record"])
def test_other_peoples_files_are_never_overwritten(tmp_path, case):
    if case in ("edited", "input"):
        write(tmp_path, {"a.csv": "1"})
    if case != "input":
        (tmp_path / ("run.json" if case == "foreign record" else "a.csv")).write_text("[]")
    before = contents(tmp_path)
    with pytest.raises(wl.InputError, match="--out"):
        write(tmp_path, {"a.csv": "2"}, inputs=[str(tmp_path / "a.csv")] * (case == "input"))
    assert contents(tmp_path) == before
