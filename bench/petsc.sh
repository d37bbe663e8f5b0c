#!/usr/bin/env bash
# Times the plug-in beside GAMG and hypre in tests/petsc/program.c: set-up and solve, the best of three.
#
#   bench/petsc.sh PROGRAM PLUGIN [RANKS]
set -euo pipefail
export OMP_NUM_THREADS=1
common=(mpiexec -n "${3:-1}" "$1" -dll_append "$2" -ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-9)
boomer="hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i -pc_hypre_boomeramg_P_max 4"
light="$boomer -pc_hypre_boomeramg_strong_threshold 0.5 -pc_hypre_boomeramg_agg_nl 1"
light+=" -pc_hypre_boomeramg_relax_type_down l1-Gauss-Seidel -pc_hypre_boomeramg_relax_type_up backward-l1-Gauss-Seidel"
light+=" -pc_hypre_boomeramg_no_CF"
choices=(headrace "headrace -ksp_type preonly" gamg "gamg -pc_gamg_threshold 0.01" "$boomer" "$light")

for problem in "-side 67" "-side 47 -elastic -hint near_null"; do
  echo "$problem"
  [[ $problem != *elastic* ]] || choices+=("$boomer -pc_hypre_boomeramg_nodal_coarsen 6 -pc_hypre_boomeramg_vec_interp_variant 3")
  for choice in "${choices[@]}"; do
    read -ra options <<<"$problem -pc_type $choice"
    best=$(for _ in 1 2 3; do "${common[@]}" "${options[@]}"; done | grep ^first | sort -g -k8 | sed -n 1p)
    echo "  ${best#first: }: ${choice//-pc_hypre_boomeramg_/}"
  done
done
