"""A PettingZoo environment: learning hares against foxes that Gumption runs."""

from pathlib import Path
from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils import parallel_to_aec

import gumption as gp

SCENARIO = Path(__file__).with_name("meadow.yaml")
HEADINGS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
EDGE = 10
TICKS_AN_ACTION = 2


class Meadow(ParallelEnv):
    """A hare sees its own place and each fox's offset from it. It earns 1 for a step that it survives."""

    metadata: ClassVar = {"name": "meadow_v0", "render_modes": ["ansi"]}

    def __init__(self, max_cycles=100, render_mode=None):
        self.max_cycles, self.render_mode = max_cycles, render_mode
        self.possible_agents, self.agents = ["hare_0", "hare_1"], []
        self.observation_spaces = {name: spaces.Box(-2, 2, (6,), np.float32) for name in self.possible_agents}
        self.action_spaces = {name: spaces.Discrete(len(HEADINGS)) for name in self.possible_agents}
        self.seeds = np.random.default_rng()

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.seeds = np.random.default_rng(seed)
        self.world = gp.load_scenario(SCENARIO, seed=int(self.seeds.integers(2**32)))
        self.agents = list(self.possible_agents)
        self.hares = dict(zip(self.agents, self.world.entities("hare"), strict=True))
        return self.observations(), {name: {} for name in self.agents}

    def step(self, actions):
        for name in self.agents:
            self.hares[name].heading = HEADINGS[actions[name]]
        self.world.step(TICKS_AN_ACTION)

        observations = self.observations()
        caught = {name: self.hares[name].caught for name in self.agents}
        rewards = {name: -10.0 if caught[name] else 1.0 for name in self.agents}
        out_of_time = self.world.tick >= self.max_cycles * TICKS_AN_ACTION
        truncations = dict.fromkeys(self.agents, out_of_time)
        infos = {name: {} for name in self.agents}
        for name in self.agents:
            if caught[name]:
                self.hares[name].despawn()
        self.agents = [name for name in self.agents if not (caught[name] or out_of_time)]
        return observations, rewards, caught, truncations, infos

    def observations(self):
        foxes = self.world.entities("fox")["pos"]
        places = {name: self.hares[name].pos for name in self.agents}
        return {name: np.float32(np.append(pos, foxes - pos) / EDGE) for name, pos in places.items()}

    def render(self):
        cells = [["."] * (2 * EDGE + 1) for _ in range(2 * EDGE + 1)]
        for animal in self.world.entities():
            cells[round(animal.pos.y) + EDGE][round(animal.pos.x) + EDGE] = animal.kind[0]
        return "\n".join(map(" ".join, cells))

    def close(self):
        pass


def env(**options):
    """The same, for PettingZoo's turn-by-turn API."""
    return parallel_to_aec(Meadow(**options))
