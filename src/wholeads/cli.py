"""The command line: a thin layer over `import wholeads`."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import wholeads as wl
from wholeads.options import DETECTIONS, TRACKS, Option
from wholeads.report.drawing import second_process
from wholeads.run_record import RUN_RECORD
from wholeads.startup import tune_process
from wholeads.terminal import print_wrapped, printable, progress_bar

app = typer.Typer(
    help="Who leads whom in a group of animals, and by what rules.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _option(metavar: str, text: str, default: str | bool = True, *names: str) -> Any:
    """Describe an option. `default` is said in words where it is not the parameter's own value."""
    if isinstance(default, str):
        text, default = f"{text}  [default: {default}]", False
    return typer.Option(*names, metavar=metavar or None, help=text, show_default=default)


def _described(option: Option, *names: str) -> Any:
    return _option(option.metavar, option.text, option.default or True, *names)


Text = str | None
Number = float | None
Count = int | None
Paths = Annotated[list[str], typer.Argument(metavar="PATH", help="Files, folders or globs.")]
Out = Annotated[Path, _option("DIR", "Folder for the results.")]
Seed = Annotated[int, _described(TRACKS["seed"])]
Resamples = Annotated[Count, _described(TRACKS["resamples"])]
Method = Annotated[str, _described(TRACKS["method"])]
TrackColumns = Annotated[
    Text,
    _option(
        "ROLE=NAME,...",
        "Names or numbers of the columns for frame, time, date, animal, x, y, lon, lat, trial and "
        "arena. animal=file joins a folder's files of one animal.",
        "recognised",
    ),
]
DetectionColumns = Annotated[
    Text,
    _option(
        "ROLE=NAME,...",
        "Names or numbers of the columns for time, date, end, animal, station and receiver. "
        "station=none means one station, and station=file one for each file.",
        "recognised",
    ),
]
Animals = Annotated[Text, _option("FILE", "Table of animals and traits.", "one in the folder")]
TimeFormat = Annotated[
    Text, _option("FORMAT", "Such as '%d/%m/%Y %H:%M' or seconds.", "recognised")
]
Scheduler = Annotated[Text, _option("ADDRESS", "Run on this Dask scheduler.", "this machine")]
Start = Annotated[Text, _described(TRACKS["start"])]
End = Annotated[Text, _described(TRACKS["end"])]
Periods = Annotated[Text, _described(TRACKS["periods"])]
Dyads = Annotated[Text, _described(TRACKS["dyads"])]
Plan = Annotated[bool, _described(TRACKS["plan"], "--plan")]
FROM_FILE, MAPS = "from the file", TRACKS["maps"]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"wholeads {wl.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


@app.command()
@second_process()
def demo(out: Out = Path("wholeads-demo"), seed: Seed = 0) -> None:
    """Run both analyses on simulated animals."""
    shoal = wl.simulate.simulate_kind("influence", seed=seed)
    planted = ", ".join(shoal.truth["follower"] + " heeds " + shoal.truth["leader"])
    print(f"Tracks: six fish in three trials. Planted: {planted}.")
    _run(wl.analyse_tracks, lambda: shoal.data, out / "tracks", None, seed=seed)
    network = wl.simulate.simulate_kind("network", seed=seed)
    planted = ", ".join(network.truth["leader"] + " leads " + network.truth["follower"])
    print(f"\nDetections: 10 tagged animals at one receiver. Planted: {planted}.")
    _run(wl.analyse_detections, lambda: network.data, out / "detections", None, seed=seed)


@app.command()
@second_process()
def tracks(
    paths: Paths,
    fps: Annotated[Number, _option("N", "Frames per second.", FROM_FILE)] = None,
    scale: Annotated[
        Number, _option("N", "Units of length per pixel.", f"{FROM_FILE}, or 1")
    ] = None,
    unit: Annotated[Text, _option("NAME", "Unit of length, such as mm.", FROM_FILE)] = None,
    animals: Animals = None,
    compare: Annotated[Text, _described(TRACKS["compare"])] = None,
    start: Start = None,
    end: End = None,
    periods: Periods = None,
    dyads: Dyads = None,
    plan: Plan = False,
    radius: Annotated[Number, _described(TRACKS["radius"])] = None,
    bin_width: Annotated[Number, _described(TRACKS["bin_width"])] = None,
    bin_step: Annotated[Number, _described(TRACKS["bin_step"])] = None,
    max_lag: Annotated[Number, _described(TRACKS["max_lag"])] = None,
    neighbours: Annotated[Count, _described(TRACKS["neighbours"])] = None,
    map: Annotated[
        list[str] | None, _option(MAPS.metavar, f"{MAPS.text} Repeatable.", MAPS.default)
    ] = None,
    repeatability: Annotated[bool, _described(TRACKS["repeatability"], "--repeatability")] = False,
    arena: Annotated[
        Text,
        _option(
            "SHAPE",
            "circle:x,y,r or polygon:x1,y1,..., in the file's units.",
            "from the file or the tracks",
        ),
    ] = None,
    body_length: Annotated[Number, _option("L", "Body length, in --unit.", FROM_FILE)] = None,
    keypoint: Annotated[Text, _option("NAME", "Point of a pose to use.", "its centre")] = None,
    y_axis: Annotated[Text, _option("up|down", "Where the file's y points.", "by format")] = None,
    columns: TrackColumns = None,
    time_format: TimeFormat = None,
    method: Method = "default",
    resamples: Resamples = None,
    alpha: Annotated[float, _described(TRACKS["alpha"])] = 0.05,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    out: Out = Path("wholeads-tracks"),
) -> None:
    """Find leaders and rules of interaction in video or GPS tracks."""
    _run(
        wl.analyse_tracks,
        lambda: wl.read_tracks(
            paths,
            fps=fps,
            scale=scale,
            unit=unit,
            animals=animals,
            columns=columns,
            keypoint=keypoint,
            y_axis=y_axis,
            body_length=body_length,
            arena=arena,
            time_format=time_format,
        ),
        out,
        scheduler,
        compare=compare,
        start=start,
        end=end,
        periods=periods,
        dyads=dyads,
        plan=plan,
        radius=radius,
        bin_width=bin_width,
        bin_step=bin_step,
        max_lag=max_lag,
        neighbours=neighbours,
        maps=map or (),
        repeatability=repeatability,
        method=method,
        resamples=resamples,
        alpha=alpha,
        seed=seed,
    )


@app.command()
@second_process()
def detections(
    paths: Paths,
    animals: Animals = None,
    deployments: Annotated[
        Text, _option("FILE", "Table of stations, receivers and dates.", "one in the folder")
    ] = None,
    traits: Annotated[Text, _described(DETECTIONS["traits"])] = None,
    start: Start = None,
    end: End = None,
    periods: Periods = None,
    dyads: Dyads = None,
    plan: Plan = False,
    station: Annotated[
        list[str] | None, _option("NAME", "Keep only this station. Repeatable.", "all")
    ] = None,
    timezone: Annotated[Text, _option("ZONE", "The site's, such as Europe/Madrid.", "UTC")] = None,
    clock_zone: Annotated[
        Text, _option("ZONE", "The zone that the times are really in.", "as the files state")
    ] = None,
    visit_gap: Annotated[Text, _described(DETECTIONS["visit_gap"])] = None,
    max_lag: Annotated[Text, _described(DETECTIONS["max_lag"])] = None,
    cycle: Annotated[Text, _described(DETECTIONS["cycle"])] = None,
    columns: DetectionColumns = None,
    time_format: TimeFormat = None,
    method: Method = "default",
    scheme: Annotated[str, _described(DETECTIONS["scheme"])] = "global",
    resamples: Resamples = None,
    alpha: Annotated[Number, _described(DETECTIONS["alpha"])] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    out: Out = Path("wholeads-detections"),
) -> None:
    """Find who follows whom in tag detections."""
    _run(
        wl.analyse_detections,
        lambda: wl.read_detections(
            paths,
            animals=animals,
            deployments=deployments,
            columns=columns,
            time_format=time_format,
            timezone=timezone,
            clock_zone=clock_zone,
            station=station or None,
        ),
        out,
        scheduler,
        traits=traits,
        start=start,
        end=end,
        periods=periods,
        dyads=dyads,
        plan=plan,
        visit_gap=visit_gap,
        max_lag=max_lag,
        cycle=cycle,
        method=method,
        scheme=scheme,
        resamples=resamples,
        alpha=alpha,
        seed=seed,
    )


@app.command()
def simulate(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND",
            help="Tracks: influence, pairs, identical-pairs, flock. Detections with leaders: toy, "
            "following, network, array. Without: independent, schedules, weather, together, "
            "long-stay, fast-tag.",
        ),
    ],
    animals: Annotated[Count, _option("N", "Number of animals.", "2; 10 in groups")] = None,
    length: Annotated[Count, _option("N", "Frames of tracks, or days.", "by kind")] = None,
    seed: Seed = 0,
    out: Out = Path("wholeads-simulation"),
) -> None:
    """Write plain tables with a known truth."""
    from wholeads.report.folder import replacing
    from wholeads.report.tables import write_csv

    tables = wl.simulate.simulate_kind(kind, seed=seed, animals=animals, length=length).tables()
    record = {"kind": kind, "seed": seed, "animals": animals, "length": length}
    with replacing(out, record, record_name="simulation.json") as scratch:
        for name, table in tables.items():
            write_csv(table, scratch / name)
    command = "tracks" if "tracks.csv" in tables else "detections"
    print(f'Wrote {", ".join(tables)}. Next: wholeads {command} "{out}"')


def _run(
    analyse: Callable[..., Any], read: Callable[[], Any], out: Path, scheduler: Text, **options: Any
) -> None:
    from wholeads.report.folder import check_destination

    check_destination(out, ["report.html", "animals.csv"], record_name=RUN_RECORD)
    with progress_bar() as progress:
        executor = wl.Executor(scheduler=scheduler, progress=progress)
        executor.check()
        result = analyse(read(), executor=executor, **options)
        report = result.save(out, progress=progress)
    print_wrapped(result.what_was_read)
    print_wrapped(result.findings, "- ")
    print(f"Report: {report}")


def main() -> None:
    """Run the command. What the user can put right is told in one message, with no traceback."""
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="wholeads")
    except wl.InputError as error:
        sys.exit(f"wholeads: {printable(error)}")
    except OSError as error:
        sys.exit(f"wholeads: {printable(error)}. Check the path, and that you may use it.")
    except MemoryError:
        sys.exit("wholeads: out of memory. Give fewer files, animals or frames at a time.")
