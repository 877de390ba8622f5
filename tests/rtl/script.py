"""What unit_bench.v is to do, cycle by cycle, and the events which that injects."""

import random

from capture import Event
from probes import Probes


class Script:
    def __init__(self, probes):
        self.probes = Probes(probes)
        self.random = random.Random(probes)
        self.lines = []
        # The events of each run, from one reset to the next.
        self.runs = [[]]
        self.cycle = 0
        # How often the link refuses a byte, from the next step on.
        self.stall_percent = 0

    def step(self, cycles, strobes=0, skipped=0, reset=False):
        """Payloads are random even where nothing fires."""
        count = len(self.probes.fields)
        stimulus = self.random.getrandbits(self.probes.bits) >> count << count | strobes
        self.lines.append(f"{cycles} {skipped} {reset:d} {self.stall_percent} {stimulus:x}\n")
        self.cycle += cycles + skipped
        return stimulus

    def fire(self, *names):
        strobes = sum(1 << bit for bit, name in enumerate(self.probes.fields) if name in names)
        stimulus = self.step(1, strobes)
        for name, fields in self.probes.fields.items():
            if name in names:
                values = {field: place.of(stimulus) for field, place in fields.items()}
                self.runs[-1].append(Event(self.cycle - 1, name, values))

    def fire_all(self, cycles=1):
        for _ in range(cycles):
            self.fire(*self.probes.fields)

    def fire_some(self, cycles, chance):
        for _ in range(cycles):
            self.fire(*(name for name in self.probes.fields if self.random.random() < chance))

    def wait(self, cycles):
        self.step(cycles)

    def skip_to(self, cycle):
        """A silence that takes no time to simulate."""
        self.wait(1)
        self.step(1, skipped=cycle - self.cycle - 1)

    def reset(self):
        """For one cycle, with every probe firing, which must leave no trace."""
        self.step(1, (1 << len(self.probes.fields)) - 1, reset=True)
        self.runs.append([])
        self.cycle = 0
