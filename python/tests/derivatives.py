"""Each differentiable call, beside what PyTorch's dense algebra makes of it."""

import numpy as np

import headrace

CALLS = {
    "solve": lambda a, b: headrace.solve(a, b, rtol=1e-13).x,
    "Solver": lambda a, b: headrace.Solver(a).solve(b, rtol=1e-13).x,
    "cg": lambda a, b: headrace.cg(a, b, rtol=1e-13)[0],
    "product": lambda a, b: headrace.Matrix(a) @ b,
}


def dense_call(torch, name):
    def call(a, b):
        dtype = torch.complex128 if a.is_complex() or b.is_complex() else torch.float64
        # The nested tangents of torch.linalg.solve are wrong in some releases.
        return (a.to(dtype) if name == "product" else torch.linalg.inv(a.to(dtype))) @ b.to(dtype)

    return call


def scrambled_entries(rng, size, duplicates=True):
    """The rows, columns and values of an unsymmetric matrix with a heavy diagonal, in no order."""
    keys = rng.integers(size**2, size=2 * size)
    keys = np.concatenate([keys, keys[:2], np.arange(size) * (size + 1)])
    rows, columns = np.divmod(rng.permutation(keys if duplicates else np.unique(keys)), size)
    return rows, columns, np.where(rows == columns, rng.uniform(3, 4, len(rows)), rng.uniform(-0.5, 0.5, len(rows)))


def sparse_tensor(tensors, layout, rows, columns, values, size, index=np.int64):
    """The entries are grouped as the layout needs, but not sorted."""
    torch, options = tensors.module, {"size": (size, size), "check_invariants": False}
    if layout == "coo":
        return torch.sparse_coo_tensor(tensors.array(np.stack([rows, columns])), values, **options)
    groups, plain = (rows, columns) if layout == "csr" else (columns, rows)
    order = np.argsort(groups, kind="stable")
    indices = np.searchsorted(groups[order], np.arange(size + 1)), plain[order]
    indices = [tensors.array(array.astype(index)) for array in indices]
    return getattr(torch, f"sparse_{layout}_tensor")(*indices, values[tensors.array(order)], **options)


def dense_tensor(tensors, rows, columns, values, size):
    places = tensors.array(np.eye(size**2)[rows * size + columns]).to(values.dtype)
    return (values @ places).reshape(size, size)


def derivatives(tensors, loss, inputs, orders=3):
    """The gradient in every input, then the gradient of its component in a fixed direction, and so on."""
    torch, rng, found = tensors.module, np.random.default_rng(0), []
    for order in range(1, orders + 1):
        gradients = torch.autograd.grad(loss, inputs, retain_graph=True, create_graph=order < orders, allow_unused=True)
        gradients = [
            torch.zeros(given.shape, dtype=given.dtype, device=given.device)
            if gradient is None
            else gradient.to_dense()
            for given, gradient in zip(inputs, gradients, strict=True)
        ]
        found.append(gradients)
        turned = [(gradient * (1 + 0.7j)).real if gradient.is_complex() else gradient for gradient in gradients]
        loss = sum((gradient * tensors.array(rng.standard_normal(gradient.shape))).sum() for gradient in turned)
    return found
