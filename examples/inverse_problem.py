"""Fits a plate's conductivities to its measured temperatures, by PyTorch's gradients of the solve."""

import torch

import headrace

SIDE = 24
torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
torch.set_default_dtype(torch.float64)
torch.manual_seed(0)

# Each link between two cells adds four entries, and each cell loses a little heat to the air.
cells = torch.arange(SIDE**2)
grid = cells.reshape(SIDE, SIDE)
i = torch.cat([grid[:-1].flatten(), grid[:, :-1].flatten()])
j = torch.cat([grid[1:].flatten(), grid[:, 1:].flatten()])
places = torch.stack([torch.cat([i, j, i, j, cells]), torch.cat([i, j, j, i, cells])])


def values_of(log_conductivity: torch.Tensor) -> torch.Tensor:
    link = ((log_conductivity[i] + log_conductivity[j]) / 2).exp()
    return torch.cat([link, link, -link, -link, torch.full((SIDE**2,), 0.1)])


def temperatures(log_conductivity: torch.Tensor) -> torch.Tensor:
    solver.update_values(values_of(log_conductivity))
    result = solver.solve(heaters)
    if not result.converged:
        raise RuntimeError(result.message)
    return result.x


truth = torch.exp(-((cells // SIDE - 8) ** 2 + (cells % SIDE - 14) ** 2) / 30)
estimate = torch.zeros(SIDE**2, requires_grad=True)
heaters = torch.randn(SIDE**2, 4)

solver = headrace.Solver(torch.sparse_coo_tensor(places, values_of(truth), check_invariants=True))
measured = temperatures(truth)

optimizer = torch.optim.Adam([estimate], lr=0.05)
for step in range(100):
    optimizer.zero_grad()
    loss = (temperatures(estimate) - measured).square().mean()
    loss.backward()
    optimizer.step()
    if step % 20 == 0:
        print(f"step {step}: loss {loss.item():.3e}")

print(f"relative error of the conductivities: {((estimate - truth).norm() / truth.norm()).item():.3e}")
