"""The second drawing process, and the files that either process makes."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from io import BytesIO

import numpy as np
import psutil
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from wholeads.plots import plot_events
from wholeads.plots.style import styled
from wholeads.report import drawing, render
from wholeads.report.parts import Picture, one_axes

EVENTS = partial(plot_events, {"$\\frac$ é": [0, 10, 20], "Ωмега": [1, 12, 21]})
SLOW_TO_LOAD = {"matplotlib", "dask.base", "powerlaw"} | {
    f"scipy.{name}" for name in ("stats", "optimize", "signal", "ndimage", "interpolate")
}
COMMAND = """
import atexit, sys
from wholeads import cli
from wholeads.report import drawing

drawing.WORTH_JOINING = 99
close = drawing.SecondProcess.close

def report_and_close(second):
    import psutil
    print("FIRST", *sys.modules)
    if psutil.LINUX:
        print("SECOND", *(each.path for each in psutil.Process().children()[0].memory_maps()))
    close(second)

drawing.SecondProcess.close = report_and_close
cli.main()
"""


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)


def test_both_processes_make_the_same_files_and_errors_surface_in_the_first(monkeypatch):
    good = one_axes("good", "", EVENTS, (3, 2))
    local = Picture("local", "", lambda figure: figure.subplots(), (1, 1))
    bad = one_axes("bad", "", partial(plot_events, None), (1, 1))
    expected, here = render.rendered(good), []
    monkeypatch.setattr(render, "rendered", lambda picture: here.append(picture.name) or {})
    before = set(psutil.Process().children())
    with drawing.second_process():
        assert dict(drawing.drawn([good, local])) == {good: expected, local: {}}
        assert here == ["local"]
        monkeypatch.undo()
        with pytest.raises(TypeError):
            list(drawing.drawn([bad]))
        assert dict(drawing.drawn([good])) == {good: expected}
    assert set(psutil.Process().children()) == before


def test_a_killed_run_leaves_no_process():
    code = (
        "from wholeads.report.drawing import *\nwith second_process():\n print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as run:
        run.stdout.readline()
        [second] = psutil.Process(run.pid).children()
        run.kill()
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while second.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.parametrize("half, kind", [("tracks", "influence"), ("detections", "array")])
def test_the_command_loads_nothing_that_it_can_do_without(half, kind, tmp_path):
    from wholeads import cli

    size = ["--animals", "3", "--length", "900" if half == "tracks" else "60"]
    cli.app(["simulate", kind, *size, "--out", str(tmp_path / "in")], standalone_mode=False)
    words = [sys.executable, "-c", COMMAND, half, tmp_path / "in", "--out", tmp_path / "out"]
    said = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert not SLOW_TO_LOAD & set(re.search("FIRST (.*)", said)[1].split())
    assert "llvmlite" not in said.partition("SECOND")[2]
    assert (tmp_path / "out" / "figures" / f"{kind}.pdf").exists()


def test_a_pdf_keeps_its_text_as_text_in_embedded_fonts():
    files = render.rendered(one_axes("events", "", EVENTS, (3, 2)))
    # One font has the Latin letters, and the whole one the others.
    assert files["pdf"].count(b"/FontFile2") == 2
    assert b"/Type3" not in files["pdf"]
    assert Image.open(BytesIO(files["png"])).size == (600, 400)


@pytest.mark.parametrize("seed", range(4))
def test_settled_axes_look_as_matplotlib_draws_them(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(2, 9)) * 10.0 ** rng.integers(-3, 5, (2, 1))

    def draw(figure):
        ax = figure.subplots()
        ax.plot(*values)
        ax.set(xlabel="across", ylabel="up")
        ax.locator_params(nbins=render.MOST_STEPS)
        ax.yaxis.set(
            label_position=["left", "right"][seed % 2], ticks_position=["left", "right"][seed % 2]
        )

    @styled
    def texts():
        settled, plain = render.laid_out(Picture("", "", draw, (6, 4))), Figure((6, 4), 200)
        draw(plain)
        plain.axes[0].set_position(settled.axes[0].get_position())
        FigureCanvasAgg(plain).draw()
        ax, shown = plain.axes[0], []
        for axis in (ax.xaxis, ax.yaxis):
            low, high = axis.get_view_interval()
            ticks = zip(axis.get_majorticklocs(), axis.get_ticklabels(), strict=True)
            shown += [*(text for at, text in ticks if low <= at <= high), axis.label]
        return (
            [(text.get_text(), text.get_window_extent().bounds) for text in own]
            for own in (settled.axes[0].texts, shown)
        )

    ours, theirs = texts()
    assert [text for text, _ in ours] == [text for text, _ in theirs]
    assert np.allclose([box for _, box in ours], [box for _, box in theirs], atol=3)


def test_a_label_longer_than_its_panel_stays_in_the_figure():
    def draw(figure):
        figure.subplots().set(xlabel="a long name " * 4, yticks=[0], yticklabels=["W" * 14])

    figure = styled(render.laid_out)(Picture("", "", draw, (3.4, 2)))
    assert all(figure.bbox.containsx(text.get_window_extent().x1) for text in figure.axes[0].texts)
