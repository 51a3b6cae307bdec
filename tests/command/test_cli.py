import json
import subprocess
import sys

import pandas as pd
import pytest
import typer

import wholeads as wl
from wholeads import cli
from wholeads.simulate import KINDS

TRACKS = "frame,animal,x,y\n" + "".join(f"{n},a,{n},0\n{n},b,{n},5\n" for n in range(20))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in a scratch folder, and return its exit status and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "tune_process", lambda: None)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["wholeads", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, capsys.readouterr().out

    return run


def test_help_loads_no_heavy_library():
    code = "import sys, wholeads.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("command", ["demo", "tracks", "detections", "simulate"])
def test_every_option_gives_its_default(command):
    options = typer.main.get_command(cli.app).commands[command].params
    assert all(o.required or o.show_default or "[default: " in o.help for o in options)


def test_help_lists_every_kind(run):
    text = run("simulate", "--help")[1].replace("-\n", "-").replace(" ", "")
    assert all(kind in text for kind in KINDS)


@pytest.mark.parametrize(
    ("command", "text", "options", "words"),
    [
        ("tracks", None, [], ["in.csv"]),
        ("tracks", TRACKS, [], ["in.csv", "--fps"]),
        ("tracks", TRACKS + "3,a,9,9\n", ["--fps", 10], ["in.csv", "3"]),
        ("tracks", TRACKS, ["--fps", 10, "--columns", "x=east"], ["in.csv", "east"]),
        ("tracks", TRACKS, ["--fps", 10, "--compare", "sex"], ["sex"]),
        ("tracks", TRACKS, ["--fps", 0], ["--fps"]),
        ("tracks", "frame,animal,x,y\n0,a,1,1\n1,a,2,2\n", ["--fps", 10], ["in.csv", "animal"]),
        ("detections", "time,animal\n2024-01-01 10:00,a\nsoon,b\n", [], ["in.csv", "soon"]),
        ("detections", "time,animal\n2024-01-01 10:00,a\n", [], ["in.csv", "animal"]),
        ("detections", "time,animal\n1,a\n2,b\n", ["--timezone", "Mars/Gale"], ["Mars/Gale"]),
        ("detections", "time,animal\n1,a\n2,b\n", ["--out", "in.csv"], ["in.csv", "folder"]),
    ],
)
def test_bad_input_gets_one_message(run, tmp_path, command, text, options, words):
    if text:
        (tmp_path / "in.csv").write_text(text)
    message, _ = run(command, "in.csv", *options)
    assert all(word in message for word in words), message
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"] * bool(text)


@pytest.mark.parametrize("kind", ["pairs", "flock", "toy", "network"])
def test_huge_simulations_are_refused(run, kind):
    assert "--length" in run("simulate", kind, "--length", 2 * 10**9)[0]


def test_an_error_exits_without_a_traceback(tmp_path):
    command = [sys.executable, "-m", "wholeads", "detections", "nowhere.csv"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("kind", KINDS)
def test_simulated_tables_read_back(run, tmp_path, kind):
    status, text = run("simulate", kind, "--length", 60, "--out", "world")
    read = wl.read_tracks if "wholeads tracks" in text else wl.read_detections
    data, simulated = read(tmp_path / "world"), wl.simulate.simulate_kind(kind, length=60).data
    assert status == 0
    if isinstance(data, wl.Tracks):
        assert data.animals == simulated.animals
        assert data[0].fps == pytest.approx(simulated[0].fps)
    else:
        assert sorted(data.table["time"]) == pytest.approx(list(simulated.table["time"]), abs=1e-6)


def test_the_report_says_where_the_frame_rate_and_scale_came_from(run, tmp_path):
    (tmp_path / "in.csv").write_text(TRACKS)
    assert (
        run("tracks", "in.csv", "--fps", 10, "--scale", 2, "--unit", "mm", "--out", "out")[0] == 0
    )
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "from --fps" in page
    assert "from --scale" in page


def test_the_terminal_and_the_report_open_with_what_was_read(run, tmp_path):
    text = TRACKS.replace("x,y\n", "x,y,z\n").replace("\n5,b,5,5", "\n5,b,,")
    (tmp_path / "in.csv").write_text(text)
    printed = " ".join(run("tracks", "in.csv", "--fps", 10, "--out", "out")[1].split())
    page = (tmp_path / "out" / "report.html").read_text("utf-8").partition('<ul id="findings"')[0]
    assert printed.startswith(
        "Read 1 trial of 2 animals, 2 s long, at a frame rate of 10 a second."
    )
    for words in ("Read 1 trial", "of 40 rows: no position (2.5%)", "z coordinate in in.csv"):
        assert words in printed and words in page


def test_the_command_finds_what_was_planted_and_agrees_with_python(run, tmp_path):
    run("simulate", "network", "--out", "world")
    status, text = run("detections", "world", "--seed", 3, "--out", "out")
    pairs, truth = pd.read_csv("out/pairs.csv"), pd.read_csv("world/truth.csv")
    found = pairs[pairs["direct"]]
    assert (status, text.count("\n- ")) == (0, 5)
    assert "visit gap of 20 min" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert set(truth["leader"] + truth["follower"]) <= set(found["leader"] + found["follower"])
    assert pairs["p"].tolist() == pytest.approx(
        wl.analyse_detections(wl.read_detections("world"), seed=3).pairs["p"].tolist()
    )
    assert len(json.loads((tmp_path / "out/run.json").read_text())["inputs"][0]["sha256"]) == 64
    assert "--out" in run("detections", "world", "--out", "world")[0]
