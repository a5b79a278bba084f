"""Scripted opponents for reinforcement learning: check the environment, and score two policies in it."""

import numpy as np
from meadow import EDGE, HEADINGS, Meadow, env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

EPISODES = 10
dice = np.random.default_rng(0)


def at_random(observation):
    return dice.integers(len(HEADINGS))


def wary(observation):
    """Take the step that ends furthest from the foxes, with a dislike of corners."""
    pos, *foxes = observation.reshape(-1, 2) * EDGE
    room = np.min([np.linalg.norm(fox - HEADINGS, axis=1) for fox in foxes], axis=0)
    return np.argmax(np.log(room + 0.1) - (np.linalg.norm(pos + HEADINGS, axis=1) / EDGE) ** 4 / 2)


def mean_return(policy):
    meadow, total = Meadow(), 0
    for seed in range(EPISODES):
        observations, _ = meadow.reset(seed=seed)
        while meadow.agents:
            actions = {name: policy(observations[name]) for name in meadow.agents}
            observations, rewards, *_ = meadow.step(actions)
            total += sum(rewards.values())
    return total / EPISODES / len(meadow.possible_agents)


if __name__ == "__main__":
    api_test(env(), num_cycles=200)
    parallel_api_test(Meadow(), num_cycles=200)
    parallel_seed_test(Meadow)
    for policy in (at_random, wary):
        print(f"{policy.__name__}: a mean return of {mean_return(policy):.1f}")
