import pytest
from experiments.synthetic_runs import write_run

from goalward import GoalwardError
from goalward.experiments.grouping import grouped, named_group, without_repeats
from goalward.experiments.results import read_results


@pytest.fixture
def results_of(tmp_path):
    def write(runs):
        for number, settings in enumerate(runs):
            write_run(tmp_path / str(number), [0.5], **settings)
        return read_results(tmp_path)[0]

    return write


def sizes(results):
    return {group.label: len(group.results) for group in grouped(results)}


def test_seeds_and_tasks_do_not_split_a_group(results_of):
    runs = [{"env": env, "seed": seed} for env in ("FetchPush", "Pendulum-v1") for seed in (0, 1)]
    assert sizes(results_of(runs)) == {"default": 4}


def test_what_follows_from_the_preset_or_the_task_is_not_named(results_of):
    runs = [
        {"env": env, "preset": preset, "shaping": shaping}
        for env in ("FetchPush", "HandManipulateEggFull")
        for preset in ("fast", "paper")
        for shaping in ("none", "arccos")
    ]
    assert list(sizes(results_of(runs)).items()) == [
        ("preset=fast shaping=none", 2),
        ("preset=fast shaping=arccos", 2),
        ("preset=paper shaping=none", 2),
        ("preset=paper shaping=arccos", 2),
    ]


def test_presets_are_never_pooled_across_tasks(results_of):
    runs = [{"env": "FetchPush"}, {"env": "FetchSlide", "preset": "paper"}]
    assert sizes(results_of(runs)) == {"preset=fast": 1, "preset=paper": 1}


def test_a_setting_tried_on_one_task_does_not_split_the_others(results_of):
    runs = [{"env": env, "shaping": s} for env in ("FetchPush", "FetchSlide") for s in ("none", "arccos")]
    runs.append({"shaping": "arccos", "eta": 0.01})
    assert sizes(results_of(runs)) == {"shaping=none": 2, "shaping=arccos": 2, "shaping=arccos eta=0.01": 1}


def test_the_mvd_papers_variants_match_across_tasks(results_of):
    runs = [
        {"env": env, "preset": "paper"} | variant
        for env, extra in (("Pendulum-v1", 4), ("AntBulletEnv-v0", 32))
        for variant in (
            {},
            {"gradient_samples": extra},
            {"gradient": "mvd"},
            {"gradient": "score"},
            {"gradient": "score", "gradient_samples": extra},
            {"agent": "ddpg"},
            {"agent": "td3"},
        )
    ]
    groups = sizes(results_of(runs))
    assert list(groups.values()) == [2] * 7
    assert {"agent=ddpg", "agent=sac gradient=mvd", "agent=sac gradient=score gradient_samples=4|32"} < set(
        groups
    )


def test_a_repeated_run_counts_once(results_of):
    kept, left_out = without_repeats(results_of([{"seed": 0}, {"seed": 1}, {"seed": 0}]))
    assert [result.name for result in kept] == ["0", "1"]
    assert left_out == ["2 has the settings and the seed of 0"]


def test_naming_a_baseline(results_of):
    groups = grouped(results_of([{"agent": "td3"}, {"shaping": "none"}, {"shaping": "arccos"}]))
    for name in ("none", "shaping=none", "shaping=none agent=ddpg"):
        assert named_group(groups, name).label == "agent=ddpg shaping=none"
    with pytest.raises(GoalwardError, match="fits 2 groups"):
        named_group(groups, "agent=ddpg")
    with pytest.raises(GoalwardError, match="did you mean 'agent=td3'"):
        named_group(groups, "agent=td4")
