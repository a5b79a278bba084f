"""One direction of a bad network, simulated: packets come late, out of order or never."""

import random


class Link:
    def __init__(self, seed, lag, loss):
        self.random, self.lag, self.loss = random.Random(seed), lag, loss
        self.under_way = []

    def send(self, now, packet):
        if self.random.random() >= self.loss:
            self.under_way.append((now + self.random.randint(self.lag // 2, self.lag * 3 // 2), packet))

    def receive(self, now):
        arrived = [packet for due, packet in self.under_way if due <= now]
        self.under_way = [(due, packet) for due, packet in self.under_way if due > now]
        return arrived
