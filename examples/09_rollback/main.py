"""Two peers run the same world and send each other nothing but their inputs, over a laggy link.

Neither waits for the other's input. It guesses, and when the guess was wrong it rolls back and steps again.
"""

import argparse
import random
import sys
from itertools import count
from pathlib import Path

from link import Link

import gumption as gp

ARENA = Path(__file__).with_name("arena.yaml")
WINDOW = 16  # The furthest that a peer runs ahead of what it knows, in ticks.


class Peer:
    def __init__(self, seat):
        self.seat = seat
        self.world = gp.load_scenario(ARENA)
        self.world.keep_history(WINDOW)
        self.players = self.world.entities("player")
        self.mine, self.theirs = [], []  # The real inputs, by tick.
        self.used = {}  # By tick: what was taken for theirs.
        self.acknowledged = 0
        self.rollbacks = self.ticks_redone = self.bites = self.withdrawn = 0

    def packet(self):
        """It repeats every input that has not been acknowledged, so a lost packet needs no resending."""
        return self.acknowledged, self.mine[self.acknowledged :], len(self.theirs)

    def receive(self, packets):
        known, now = len(self.theirs), self.world.tick
        for first, inputs, acknowledged in packets:
            self.theirs += inputs[len(self.theirs) - first :]
            self.acknowledged = max(self.acknowledged, acknowledged)
        wrong = [tick for tick in range(known, now) if self.used[tick] != self.their_input(tick)]
        if wrong:
            self.world.rollback(now - wrong[0])
            self.rollbacks += 1
            self.ticks_redone += now - wrong[0]
            while self.world.tick < now:
                self.step()

    def their_input(self, tick):
        """The guess is that the other player still holds what they held last."""
        return self.theirs[min(tick, len(self.theirs) - 1)] if self.theirs else (0, 0)

    def play(self, sticks):
        if self.world.tick < min(len(sticks), len(self.theirs) + WINDOW):
            self.mine.append(sticks[self.world.tick])
            self.step()

    def step(self):
        tick = self.world.tick
        self.players[self.seat].stick = self.mine[tick]
        self.players[1 - self.seat].stick = self.used[tick] = self.their_input(tick)
        events = self.world.step()
        # A game would stop the sounds of the withdrawn bites, and play those of the new ones.
        withdrawn = len(events.withdrawn.of("emitted", "bite"))
        self.withdrawn += withdrawn
        self.bites += len(events.new.of("emitted", "bite")) - withdrawn


def thumb(seed, ticks):
    """A player who holds the stick one way for a while, and then another."""
    dice, sticks = random.Random(seed), []
    while len(sticks) < ticks:
        sticks += [(dice.randint(-1, 1), dice.randint(-1, 1))] * dice.randint(5, 30)
    return sticks[:ticks]


def on_one_machine(inputs):
    world = gp.load_scenario(ARENA)
    for sticks in zip(*inputs, strict=True):
        world.entities("player")["stick"] = sticks
        world.step()
    return world


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=600)
    parser.add_argument("--lag", type=int, default=6, help="the mean delay of a packet, in frames")
    parser.add_argument("--loss", type=float, default=0.1, help="the share of packets that is lost")
    options = parser.parse_args()
    if options.ticks < 1 or options.lag < 0 or not 0 <= options.loss < 1:
        parser.error("--ticks must be 1 or more, --lag 0 or more, and --loss from 0 to below 1")

    inputs = [thumb(seat, options.ticks) for seat in (0, 1)]
    peers = [Peer(seat) for seat in (0, 1)]
    links = [Link(seat, options.lag, options.loss) for seat in (0, 1)]
    for frame in count():
        for peer in peers:
            peer.receive(links[peer.seat].receive(frame))
            peer.play(inputs[peer.seat])
            links[1 - peer.seat].send(frame, peer.packet())
        if all(peer.world.tick == len(peer.theirs) == options.ticks for peer in peers):
            break

    for peer in peers:
        print(
            f"Peer {peer.seat}: checksum {peer.world.checksum()}, {peer.bites} bites, after {peer.rollbacks} "
            f"rollbacks that ran {peer.ticks_redone} ticks again and took back {peer.withdrawn} bites"
        )
    truth = on_one_machine(inputs)
    print(f"No lag: checksum {truth.checksum()}, {truth.entities('player')['bitten'].sum()} bites")
    if any(peer.world.checksum() != truth.checksum() for peer in peers):
        sys.exit("The peers are out of step.")


if __name__ == "__main__":
    main()
