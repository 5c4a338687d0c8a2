"""Replay on made-up steps whose achieved goal is (episode, step), so that any mix-up shows."""

import types

import numpy as np
import pytest

from goalward.envs.interface import Steps
from goalward.envs.layout import Entry, Layout
from goalward.replay.hindsight import Hindsight
from goalward.replay.store import Store
from goalward.runs.replay_log import ReplayLog

PAIR = (Entry(("x",), (2,)),)
LAYOUT = Layout(PAIR, PAIR, PAIR, (1,), (-1,), (1,))
RULES = types.SimpleNamespace(
    relabel=lambda steps, goals: ((steps.next_achieved == goals).all(axis=1) - 1.0, steps.terminated)
)


def numbered_steps(rng, times, copies, first_episode=0):
    ended = rng.random((times, copies)) < rng.choice([0.02, 0.2, 0.9])
    achieved = np.zeros((times, copies, 2))
    for copy in range(copies):
        episode, step = first_episode + 1000 * copy, 0
        for time in range(times):
            achieved[time, copy] = episode, step
            episode, step = (episode + 1, 0) if ended[time, copy] else (episode, step + 1)
    after, goal, number = achieved + np.array([0, 1]), -achieved - 1, -np.ones((times, copies))
    info = np.array([[{"step": achieved[time, copy]} for copy in range(copies)] for time in range(times)])
    flags = (np.zeros_like(ended), ended)
    return Steps(
        achieved, achieved, goal, number[..., None], after, after, goal, number, *flags, number, number, info
    )


def add_in_blocks(store, steps, length, after_each=lambda: None):
    for start in range(0, len(steps.reward), length):
        store.add(Steps(*(column[start : start + length] for column in steps)))
        after_each()


def hindsight(store, **shares):
    settings = types.SimpleNamespace(**{"future_goals": 1, "other_goals": 0, "moved_share": 0} | shares)
    return Hindsight(store, RULES, settings, np.random.default_rng(0))


def assert_goals_are_all_the_futures_of_their_episodes(store):
    replay, stored = hindsight(store), store.steps(store.positions_since(0))
    steps = replay.relabelled(positions := replay.positions(60_000))
    drawn = set(map(tuple, np.hstack([steps.next_achieved, steps.goal])))
    assert drawn == {
        (*a, *b) for a in stored.next_achieved for b in stored.next_achieved if a[0] == b[0] and a[1] <= b[1]
    }
    np.testing.assert_array_equal(steps.reward, (steps.goal == steps.next_achieved).all(axis=1) - 1.0)
    np.testing.assert_array_equal(steps.next_goal, steps.goal)
    np.testing.assert_array_equal(replay.achieved_next(positions)[:, 0], steps.achieved[:, 0])


@pytest.mark.parametrize("seed", range(12))
def test_wraps_blocks_and_copies_never_join_episodes(seed):
    rng = np.random.default_rng(seed)
    copies, length = rng.integers(1, 4), rng.integers(8, 30)
    store = Store(LAYOUT, copies, copies * length)
    add_in_blocks(store, numbered_steps(rng, rng.integers(5, 100), copies), rng.integers(1, 8))
    assert_goals_are_all_the_futures_of_their_episodes(store)


@pytest.mark.parametrize("seed", range(6))
def test_replay_survives_two_resumes(tmp_path, seed):
    rng, chunks, written = np.random.default_rng(seed), [], iter(range(1000))
    for life in range(3):
        store = Store(LAYOUT, 2, 60)
        log = ReplayLog(tmp_path, store)
        log.restore(chunks)
        steps = numbered_steps(rng, 12, 2, first_episode=100 * life)
        add_in_blocks(store, steps, 5, lambda log=log: (log.append(next(written)), log.delete_unlisted()))
        chunks = log.chunks
    restored = Store(LAYOUT, 2, 60)
    ReplayLog(tmp_path, restored).restore(chunks)
    before, after = (each.steps(each.positions_since(0)) for each in (store, restored))
    np.testing.assert_equal(tuple(after[:-1]), tuple(before[:-1]))
    np.testing.assert_array_equal([info["step"] for info in after.info], after.achieved)
    assert len(list(tmp_path.iterdir())) == len(chunks) < 9
    assert_goals_are_all_the_futures_of_their_episodes(restored)


def test_the_shares_of_goals_and_of_moved_episodes():
    store = Store(LAYOUT, 10, 3000, moved=lambda first, later: first[:, 0] < 1000)
    steps = numbered_steps(np.random.default_rng(0), 400, 10)
    steps.truncated[-1] = True
    add_in_blocks(store, steps, 50)
    replay = hindsight(store, future_goals=0.5, other_goals=0.3, moved_share=0.5)
    drawn = replay.relabelled(replay.positions(50_000))
    assert np.mean(drawn.goal[:, 1] > 0) == pytest.approx(0.5, abs=0.01)
    assert np.mean((drawn.goal == -drawn.achieved - 1).all(axis=1)) == pytest.approx(0.2, abs=0.01)
    assert np.mean(drawn.achieved[:, 0] < 1000) == pytest.approx(0.5 + 0.5 / 10, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_an_episode_counts_as_moved_if_any_of_its_steps_did(seed):
    rng = np.random.default_rng(seed)
    store = Store(LAYOUT, 3, 3 * 150, moved=lambda first, later: later[:, 1] - first[:, 1] == 2)
    steps = numbered_steps(rng, 150, 3)
    add_in_blocks(store, steps, rng.integers(1, 40))
    store.end_episodes()
    episode, step = steps.flat().achieved.T
    two_or_longer = np.flatnonzero(np.isin(episode, episode[step == 1]))
    np.testing.assert_array_equal(np.unique(store.random_moved_positions(20_000, rng)), two_or_longer)


def test_a_large_store_draws_every_moved_step_as_often(monkeypatch):
    monkeypatch.setattr("goalward.replay.store._TIMES_SEARCHED", 20)
    rng = np.random.default_rng(0)
    store = Store(LAYOUT, 4, 4 * 100, moved=lambda first, later: first[:, 0] < 2000)
    add_in_blocks(store, numbered_steps(rng, 130, 4), 10)
    store.end_episodes()
    drawn = np.concatenate([store.random_moved_positions(100, rng) for _ in range(4000)])
    positions, counts = np.unique(drawn, return_counts=True)
    np.testing.assert_array_equal(positions, [p for p in store.positions_since(0) if p % 4 < 2])
    np.testing.assert_allclose(counts, 2000, rtol=0.3)
