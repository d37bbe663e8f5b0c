// A PETSc program that knows nothing of Headrace. It solves for a known x in steps, and prints each outcome.
//
//   -side N  -elastic  -wind W  -hint near_null|coordinates  -mat_type T  -steps
#include <petscksp.h>

typedef struct {
  PetscInt side;
  PetscInt block;
  PetscReal wind;
} Problem;

static void place(const Problem* problem, PetscInt node, PetscInt at[3]) {
  at[0] = node % problem->side;
  at[1] = node / problem->side % problem->side;
  at[2] = node / problem->side / problem->side;
}

// A lattice of bars to 18 neighbours, or of conductors to 6, held beyond the face x = 0.
static PetscErrorCode fill(const Problem* problem, PetscReal stiffness, Mat a) {
  const PetscInt block = problem->block;
  const PetscInt side = problem->side;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  for (PetscInt node = first / block; node < end / block; ++node) {
    PetscInt at[3];
    PetscScalar own[9] = {0};
    place(problem, node, at);
    for (PetscInt way = 0; way < 27; ++way) {
      const PetscInt step[3] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
      const PetscInt length = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
      const PetscInt other = node + step[0] + side * (step[1] + side * step[2]);
      int is_inside = at[0] + step[0] < side;
      for (int axis = 1; axis < 3; ++axis)
        is_inside &= at[axis] + step[axis] >= 0 && at[axis] + step[axis] < side;
      if (length == 0 || length > (block == 1 ? 1 : 2) || !is_inside) continue;
      PetscScalar link[9];
      for (PetscInt i = 0; i < block * block; ++i) {
        const PetscReal bar = block == 1 ? 1 : (PetscReal)(step[i / 3] * step[i % 3]) / (PetscReal)length;
        link[i] = -bar * (step[0] == 0 ? stiffness : 1) * (step[0] < 0 ? 1 + problem->wind : 1);
        own[i] -= link[i];
      }
      if (at[0] + step[0] >= 0) PetscCall(MatSetValuesBlocked(a, 1, &node, 1, &other, link, INSERT_VALUES));
    }
    PetscCall(MatSetValuesBlocked(a, 1, &node, 1, &node, own, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode give_hint(const Problem* problem, const char* hint, Mat a, PC pc) {
  Vec points = NULL;
  PetscScalar* values = NULL;
  PetscReal* reals = NULL;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscCall(MatCreateVecs(a, &points, NULL));
  PetscCall(VecGetOwnershipRange(points, &first, &end));
  PetscCall(PetscMalloc1(end - first, &reals));
  PetscCall(VecGetArray(points, &values));
  for (PetscInt row = first; row < end; ++row) {
    PetscInt at[3];
    place(problem, row / 3, at);
    values[row - first] = reals[row - first] = (PetscReal)at[row % 3];
  }
  PetscCall(VecRestoreArray(points, &values));
  if (strcmp(hint, "coordinates") == 0) {
    PetscCall(PCSetCoordinates(pc, 3, (end - first) / 3, reals));
  } else {
    MatNullSpace modes = NULL;
    PetscCall(MatNullSpaceCreateRigidBody(points, &modes));
    PetscCall(MatSetNearNullSpace(a, modes));
    PetscCall(MatNullSpaceDestroy(&modes));
  }
  PetscCall(PetscFree(reals));
  return VecDestroy(&points);
}

typedef enum { plain, transposed, as_matrix, not_finite } Way;

static PetscErrorCode solve(const char* name, KSP ksp, Mat a, Way way) {
  Vec exact = NULL;
  Vec b = NULL;
  Vec x = NULL;
  PetscCall(MatCreateVecs(a, &exact, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(VecSetRandom(exact, NULL));
  PetscCall(way == transposed ? MatMultTranspose(a, exact, b) : MatMult(a, exact, b));
  if (way == not_finite) PetscCall(VecSet(b, INFINITY));
  const double start = MPI_Wtime();
  if (way == as_matrix) {
    Mat columns[2] = {NULL, NULL};
    Vec column = NULL;
    PetscInt rows = 0;
    PetscCall(VecGetLocalSize(b, &rows));
    for (int i = 0; i < 2; ++i)
      PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DECIDE, 1, NULL, &columns[i]));
    PetscCall(MatDenseGetColumnVecWrite(columns[0], 0, &column));
    PetscCall(VecCopy(b, column));
    PetscCall(MatDenseRestoreColumnVecWrite(columns[0], 0, &column));
    PetscCall(KSPMatSolve(ksp, columns[0], columns[1]));
    PetscCall(MatGetColumnVector(columns[1], x, 0));
    for (int i = 0; i < 2; ++i) PetscCall(MatDestroy(&columns[i]));
  } else {
    PetscCall(way == transposed ? KSPSolveTranspose(ksp, b, x) : KSPSolve(ksp, b, x));
  }
  const double seconds = MPI_Wtime() - start;

  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscInt iterations = 0;
  PetscReal error = 1;
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecAXPY(x, -1, exact));
  if (reason > 0) PetscCall(VecNorm(x, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s: %s, %s in %d iterations and %.3f s, error %.0e\n", name,
                        error < 1e-5 ? "right" : "wrong", KSPConvergedReasons[reason], (int)iterations,
                        seconds, (double)error));
  PetscCall(VecDestroy(&exact));
  PetscCall(VecDestroy(&b));
  return VecDestroy(&x);
}

static PetscErrorCode later_steps(const Problem* problem, KSP ksp, Mat a) {
  PetscCall(fill(problem, 5, a));
  PetscCall(solve("new values", ksp, a, plain));
  PetscCall(solve("transposed", ksp, a, transposed));
  PetscCall(solve("as a matrix", ksp, a, as_matrix));
  PetscCall(solve("bad b", ksp, a, not_finite));
  PetscCall(solve("after a bad b", ksp, a, plain));
  PetscCall(fill(problem, NAN, a));
  PetscCall(solve("bad matrix", ksp, a, plain));
  PetscCall(fill(problem, 2, a));
  PetscCall(solve("after a bad matrix", ksp, a, plain));
  // The first rank's pattern alone changes.
  PetscMPIInt rank = 0;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  if (rank == 0) PetscCall(MatSetValue(a, 0, 2 * problem->block, -1e-9, INSERT_VALUES));
  PetscCall(fill(problem, 3, a));
  return solve("new pattern", ksp, a, plain);
}

int main(int argc, char** argv) {
  Problem problem = {12, 1, 0};
  PetscBool is_elastic = PETSC_FALSE;
  PetscBool has_steps = PETSC_FALSE;
  char hint[32] = "";
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &problem.side, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-wind", &problem.wind, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-hint", hint, sizeof hint, NULL));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-elastic", &is_elastic));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-steps", &has_steps));
  problem.block = is_elastic ? 3 : 1;

  Mat a = NULL;
  const PetscInt rows = problem.block * problem.side * problem.side * problem.side;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &a));
  PetscCall(MatSetSizes(a, PETSC_DECIDE, PETSC_DECIDE, rows, rows));
  PetscCall(MatSetBlockSize(a, problem.block));
  PetscCall(MatSetFromOptions(a));
  PetscCall(MatSeqAIJSetPreallocation(a, 19 * problem.block, NULL));
  PetscCall(MatMPIAIJSetPreallocation(a, 19 * problem.block, NULL, 19 * problem.block, NULL));
  PetscCall(MatSetUp(a));
  PetscCall(MatSetOption(a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(fill(&problem, 1, a));

  KSP ksp = NULL;
  PC pc = NULL;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  if (hint[0] != 0) PetscCall(give_hint(&problem, hint, a, pc));
  PetscCall(solve("first", ksp, a, plain));
  if (has_steps) PetscCall(later_steps(&problem, ksp, a));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&a));
  return PetscFinalize();
}
