"""A power flow of 9,241 buses in pandapower, whose Newton steps Headrace solves."""

import pandapower
import pandapower.networks
import pandapower.pypower.newtonpf

import headrace

grid = pandapower.networks.case9241pegase()
pandapower.runpp(grid, numba=False)
with_scipy = grid.res_bus.vm_pu.copy()

pandapower.pypower.newtonpf.spsolve = headrace.spsolve  # the one line

pandapower.runpp(grid, numba=False)
print(f"voltages from {grid.res_bus.vm_pu.min():.3f} to {grid.res_bus.vm_pu.max():.3f} of the nominal ones")
print(f"largest difference from SciPy's: {(grid.res_bus.vm_pu - with_scipy).abs().max():.1e}")
