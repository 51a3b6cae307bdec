import literal_detections as literal
import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.simulate import Link, simulate_visits


@pytest.fixture(scope="module")
def times():
    return literal.times_of(simulate_visits("independent", animals=3, stay=(1800.0,)))


def checked(times, **options):
    result = wl.analyse_detections(literal.detections_of(times), resamples=99, **options)
    return result, result.animals.set_index("animal")


@pytest.mark.parametrize("second_id", ["takes turns", "every third ping", "20 s later"])
def test_one_animal_under_two_ids_is_merged(times, second_id):
    own = times["A01"]
    first, second = {
        "takes turns": (own[::2], own[1::2]),
        "every third ping": (np.delete(own, np.s_[2::3]), own[2::3]),
        "20 s later": (own, own + 20),
    }[second_id]
    result, animals = checked({**times, "A01": first, "sensor": second})
    assert animals["same_animal_as"].dropna().to_dict() == {"sensor": "A01"}
    assert not result.graph.edges
    assert "sensor" not in result.graph


def test_constant_companions_are_two_animals():
    together = literal.times_of(simulate_visits(links=[Link(0, 1, 1.0, 0.0)], stay=(1800.0,)))
    assert checked(together)[1]["same_animal_as"].isna().all()


def test_real_sensor_tags_are_merged_as_the_field_sheet_says(real_data):
    folder = real_data / "detections" / "medes"
    animals = wl.analyse_detections(wl.read_detections(str(folder / "TBR*"))).animals
    merged = animals.dropna(subset="same_animal_as")
    numbers = [merged[column].str[4:].astype(int) for column in ("animal", "same_animal_as")]
    assert len(merged) >= 11
    assert (numbers[0] - numbers[1]).abs().eq(1).all()


def test_false_ids_beside_a_real_animal_are_left_out(times):
    ghost = times["A01"][::60] + 200
    result, animals = checked({**times, "ghost": ghost})
    assert animals.loc["ghost", ["rows_used", "left_out_false_detection"]].tolist() == [
        0,
        len(ghost),
    ]
    assert animals["rows_left_out"].sum() == len(ghost)
    assert not result.graph.edges


def test_a_shed_tag_is_left_out_from_when_it_fell(times):
    fell = times["A01"][1500]
    lying = fell + np.cumsum(np.random.default_rng(0).uniform(60, 180, 20_000)).round()
    shed = {**times, "A01": np.append(times["A01"][:1500], lying)}
    result, animals = checked(shed)
    assert animals.loc["A01", "left_out_never_leaves"] == pytest.approx(20_000, abs=60)
    assert "moored or shed" in " ".join(result.findings)
    published = checked(shed, method="published")[1]
    assert published["rows_left_out"].sum() == 0
    assert published.loc["A01", "flagged_never_leaves"] >= 20_000


def test_frequent_visitors_are_not_taken_for_moored_tags(times):
    arrivals = np.sort(np.random.default_rng(0).uniform(0, 3 * 86400, (2, 400)))
    reads = (arrivals[..., None].round() + np.arange(0, 10, 2)).reshape(2, -1)
    assert checked(dict(zip("ab", 1.7e9 + reads, strict=True)))[1]["rows_left_out"].sum() == 0
    assert checked(times, visit_gap="10d")[1]["left_out_never_leaves"].sum() == 0


def test_only_moored_tags_give_no_leader(tmp_path):
    rng = np.random.default_rng(0)
    result, animals = checked(
        {name: 1.7e9 + np.cumsum(rng.integers(300, 900, 500)) for name in "ab"}
    )
    assert animals["rows_used"].sum() == 0
    assert result.pairs.empty
    assert "as a moored or shed tag is" in result.save(tmp_path).read_text(encoding="utf-8")


@pytest.mark.parametrize("is_ghost", [True, False])
def test_a_misread_id_is_left_out_and_a_faithful_follower_is_not(is_ghost):
    links = [Link(0, 1, 1.0, 200.0)]
    table = simulate_visits(
        links=links, visits=(1.0, 0.0, 1.0), animals=3, ping=(25.0,), stay=(1800.0,), days=90
    ).table
    table = table.astype({"animal": str})
    if is_ghost:
        misread = table[table["animal"] == "A01"].sample(frac=0.03, random_state=0)
        ghost = misread.assign(animal="A02", time=misread["time"] + 1)
        table = pd.concat([table[table["animal"] != "A02"], ghost])
    result = wl.analyse_detections(wl.Detections(table))
    assert result.graph.has_edge("A01", "A02") != is_ghost
    assert (result.animals.set_index("animal")["rows_used"]["A02"] == 0) == is_ghost
    assert result.animals["left_out_ghost"].any() == is_ghost
