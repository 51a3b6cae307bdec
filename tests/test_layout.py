"""Imports point one way, and the manual's code runs."""

import ast
import re
import shlex
from pathlib import Path

import matplotlib
import pytest

import wholeads as wl
from wholeads import cli

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "wholeads"
BASICS = {"errors", "intervals", "kernels", "names", "provenance", "run_record", "units", "version"}
DATA = {"tracks.data", "detections.data"}
SHARED = {"resampling", "effects", "planning"}
ANALYSES = {*SHARED, "tracks", "detections"}
MAY_IMPORT = {
    "resampling": set(),
    "effects": {"resampling"},
    "planning": {"resampling", "effects"},
    "tracks": SHARED,
    "detections": SHARED,
    "readers": DATA,
    "simulate": DATA,
    "plots": ANALYSES,
    "report": {*ANALYSES, "plots"},
}


def imports(folder):
    trees = (ast.parse(path.read_text("utf-8")) for path in folder.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return {node.module for node in nodes if node.module.startswith("wholeads")}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    allowed = tuple(f"wholeads.{name}." for name in {package, *BASICS, *MAY_IMPORT[package]})
    assert not {
        module for module in imports(SOURCE / package) if not f"{module}.".startswith(allowed)
    }


# Within a half, each question may build on these others, and on the half's shared modules.
QUESTIONS = {
    "tracks": {
        "screening": {"order"},
        "order": set(),
        "maps": set(),
        "rules": {"maps"},
        "comparison": {"maps", "order", "rules"},
        "effects": {"order", "rules", "screening"},
    },
    "detections": {
        "visits": set(),
        "published": {"visits"},
        "following": {"visits", "published"},
        "traits": {"following"},
        "changes": {"following", "traits"},
    },
}


@pytest.mark.parametrize("half", QUESTIONS)
def test_each_folder_answers_one_question_and_builds_on_few_others(half):
    folders = {path.parent.name: path for path in (SOURCE / half).glob("*/__init__.py")}
    assert folders.keys() == QUESTIONS[half].keys()
    diagram = (ROOT / "docs" / "architecture.md").read_text("utf-8").split("```")[1]
    for name, init in folders.items():
        assert "?" in ast.get_docstring(ast.parse(init.read_text("utf-8")))
        assert f"{name}/" in diagram
        assert list((ROOT / "tests" / half / name).glob("test_*.py"))
        used = {
            module.split(".")[2]
            for module in imports(init.parent)
            if module.startswith(f"wholeads.{half}.")
        }
        assert used & folders.keys() <= {name, *QUESTIONS[half][name]}, name


def test_the_api_page_lists_every_export():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    for module in (wl, wl.tracks, wl.detections, wl.plots, wl.simulate):
        names = {name for name in module.__all__ if callable(getattr(module, name))}
        assert not {name for name in names if not re.search(rf"\b{name}\b", page)}


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def run_tutorial(name):
    matplotlib.use("agg")
    names = {}
    page = (ROOT / "docs" / name).read_text("utf-8")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else []:
            cli.app(shlex.split(line)[1:], standalone_mode=False)
    return names


def test_the_tracks_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_tutorial("tracks.md")
    assert names["result"].tests["p_adjusted"].min() <= 0.05
    assert names["front"]["significant"].tolist() == [True, False, False]
    assert names["front"]["higher"].iloc[0] == "bold"
    assert names["comparison"].tests["p"].min() <= 0.05
    assert (tmp_path / "fish-results" / "report.html").exists()


def test_the_detections_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_tutorial("detections.md")
    truth = wl.simulate.simulate_kind("array").truth
    found = names["links"]
    assert set(found["leader"] + found["follower"]) == set(truth["leader"] + truth["follower"])
    assert names["answer"]["significant"].tolist() == [True, True, False, False, False, False]
    assert names["answer"]["higher"].iloc[0] == "male"
    assert names["arrow"].leader == "first"
