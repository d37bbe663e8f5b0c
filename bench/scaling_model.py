"""The time of an iteration of Jacobi CG on a cube that is cut into slabs, from bandwidth and latency alone.

Times are in seconds, and bandwidths in bytes a second.
"""

from dataclasses import dataclass

DOUBLE_BYTES = 8
MATRIX_BYTES_PER_ROW = 1
PRODUCT_PASSES = 2
# Packing a ghost moves 20 bytes, delivering it 16, and adding its term 48.
BYTES_PER_GHOST = 84
REDUCTION_RADIX = 8


@dataclass(frozen=True)
class Method:
    passes: int
    # Those that replace the residual, as a mean over the iterations.
    extra_products: float
    is_pipelined: bool


METHODS = {
    "cg": Method(passes=11, extra_products=0, is_pipelined=False),
    "pipelined-cg": Method(passes=17, extra_products=4 / 100, is_pipelined=True),
}


@dataclass(frozen=True)
class Slabs:
    side: int
    parts: int

    @property
    def rows_per_part(self) -> float:
        return self.side**3 / self.parts

    @property
    def plane_bytes(self) -> int:
        return DOUBLE_BYTES * self.side**2

    @property
    def neighbours(self) -> int:
        return min(self.parts - 1, 2)

    @property
    def reduction_rounds(self) -> int:
        return next(rounds for rounds in range(self.parts) if REDUCTION_RADIX**rounds >= self.parts)


def weak_slabs(side: int, parts: int) -> Slabs:
    """The cube that gives each part about side³ rows."""
    return Slabs(round(side * parts ** (1 / 3)), parts)


@dataclass(frozen=True)
class Costs:
    """What the machine gives one part while all of them work."""

    bandwidth: float
    latency: float
    exchange: float
    launch: float = 0


@dataclass(frozen=True)
class Link:
    latency: float
    bandwidth: float


@dataclass(frozen=True)
class GpuNetwork:
    inside_host: Link
    between_hosts: Link
    launch: float

    def costs(self, slabs: Slabs, hosts: int, bandwidth: float) -> Costs:
        """The slowest link sets the pace. One GPU's bandwidth already pays for its own launches."""
        if slabs.parts == 1:
            return Costs(bandwidth, latency=0, exchange=0)
        planes_by_link = []
        if hosts < slabs.parts:
            planes_by_link.append((self.inside_host, slabs.neighbours))
        if hosts > 1:
            planes_by_link.append((self.between_hosts, 1 if hosts < slabs.parts else slabs.neighbours))
        latency = max(link.latency for link, _ in planes_by_link)
        exchange = max(link.latency + planes * slabs.plane_bytes / link.bandwidth for link, planes in planes_by_link)
        return Costs(bandwidth, latency, exchange, self.launch)


@dataclass(frozen=True)
class Split:
    """Work, and the waits that work does not hide."""

    compute: float
    halo: float
    reduction: float

    @property
    def total(self) -> float:
        return self.compute + self.halo + self.reduction


def predict_iteration(method: Method, slabs: Slabs, costs: Costs) -> Split:
    def streaming(passes: int) -> float:
        return slabs.rows_per_part * (passes * DOUBLE_BYTES + MATRIX_BYTES_PER_ROW) / costs.bandwidth

    product = streaming(PRODUCT_PASSES)
    interior = product * max(0, 1 - slabs.neighbours * slabs.parts / slabs.side)
    copies = BYTES_PER_GHOST * slabs.neighbours * slabs.side**2 / costs.bandwidth
    products = 1 + method.extra_products
    reduction = slabs.reduction_rounds * costs.latency
    return Split(
        compute=costs.launch + streaming(method.passes) + method.extra_products * product + products * copies,
        halo=products * max(0, costs.exchange - interior),
        reduction=max(0, reduction - max(interior, costs.exchange)) if method.is_pipelined else 2 * reduction,
    )
