"""Finds a rod's stiffness along its length from how it stretches, by JAX's gradients of the solve."""

import jax
import jax.numpy as jnp
from jax.experimental.sparse import BCOO
from jax.scipy.optimize import minimize

from headrace.jax import solve  # was: solve = lambda a, b: jnp.linalg.solve(a.todense(), b)

jax.config.update("jax_enable_x64", True)
SPRINGS = 60

# Spring i joins the nodes i and i + 1, and the ground holds each node softly.
left, nodes = jnp.arange(SPRINGS), jnp.arange(SPRINGS + 1)
rows = jnp.concatenate([left, left + 1, left, left + 1, nodes])
columns = jnp.concatenate([left, left + 1, left + 1, left, nodes])
loads = jax.random.normal(jax.random.key(0), (SPRINGS + 1, 3))


def displacements(log_stiffness: jax.Array) -> jax.Array:
    spring = jnp.exp(log_stiffness)
    values = jnp.concatenate([spring, spring, -spring, -spring, jnp.full(SPRINGS + 1, 0.5)])
    return solve(BCOO((values, jnp.stack([rows, columns], 1)), shape=(SPRINGS + 1,) * 2), loads)


truth = jnp.sin(left / 7) / 2
measured = displacements(truth)


def misfit(log_stiffness: jax.Array) -> jax.Array:
    return jnp.square(displacements(log_stiffness) - measured).sum()


fit = minimize(jax.jit(misfit), jnp.zeros(SPRINGS), method="BFGS")
print(f"{fit.nit} steps; misfit {fit.fun:.3e}")
print(f"largest error of the stiffnesses: {jnp.abs(fit.x - truth).max():.3e}")
