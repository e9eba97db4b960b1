"""Which playbook runs on how many nodes and runners."""

import dataclasses
from typing import Optional


@dataclasses.dataclass(frozen=True)
class Scenario:
    playbook: str
    nodes: int
    caps: tuple  # for each runner its percentage of one core, or None
    best_forks: Optional[int] = None  # for one ansible-playbook; None is a fork for each node
    converged: bool = False  # an unmeasured run comes first, so that the others change nothing
    manager: str = ""  # apt or dnf, on nodes that boot systemd

    def resized(self, nodes):
        return dataclasses.replace(self, nodes=nodes or self.nodes)

    def __str__(self):
        caps = ", ".join(f"{cap}%" if cap else "uncapped" for cap in self.caps)
        return f"{self.playbook}, {self.nodes} nodes, runners: {caps}"


RACES = {
    "waits": Scenario("waits.yml", 96, (None,) * 4),
    "logic": Scenario("logic.yml", 96, (35,) * 4, best_forks=8),
    "uneven": Scenario("logic.yml", 96, (45, 45, 45, 5), best_forks=8),
    "converge": Scenario("converge.yml", 32, (None,) * 2, best_forks=16, converged=True),
    "modules": Scenario("modules.yml", 16, (None,), best_forks=16, converged=True),
    "apt": Scenario("system.yml", 8, (None,), converged=True, manager="apt"),
    "dnf": Scenario("system.yml", 8, (None,), converged=True, manager="dnf"),
    "site": Scenario("site.yml", 32, (25,) * 4, best_forks=16, converged=True),
}
SCALING = {count: Scenario("logic.yml", 96, (35,) * count) for count in (1, 2, 4)}
SHARING = {
    name: Scenario(f"{name}.yml", 32, (None,) * 4, converged=True) for name in ("apart", "shared")
}
STARTUP = Scenario("startup.yml", 400, (None,) * 4)
