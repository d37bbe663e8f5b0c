// The arrays of one call, as one part reads and writes them.
#pragma once

#include "distributed/matrix_part.hpp"
#include "headrace/solver.hpp"

namespace headrace {

// The columns are `stride` long, and the part has `rows` of them from `first_row` on.
struct GivenVectors {
  ValueView b;
  MutableValueView x;
  // It may be one column for all.
  ValueView guess;
  Count columns;
  Count stride;
  Count first_row;
  Count rows;
};

// Gives the solver its columns as doubles in the user's order. A real matrix takes a complex column as two:
// the real parts, and then the imaginary ones. All of it is collective.
class Vectors {
 public:
  // `matrix` is null for a user's operator, and otherwise outlives this.
  Vectors(Communicator& communicator, const MatrixPart* matrix, bool is_complex, const GivenVectors& given);

  Count columns() const { return given_.columns * (is_split_ ? 2 : 1); }
  bool is_split() const { return is_split_; }
  bool has_guess() const { return has_guess_; }
  bool is_x_single() const { return is_x_single_; }

  struct Input {
    DeviceInput<double> values;
    // How many times larger the other half of a split column is; 1 where it is not.
    double whole_over_half = 1;
  };
  Input read_b(Count column) const { return read(given_.b, column); }
  Input read_guess(Count column) const { return read(given_.guess, column); }

  // Where loops can write a column of x directly, or else null. `write_x` then takes it, in order of columns.
  double* place_of_x(Count column) const;
  void write_x(Count column, Buffer<double> x);

 private:
  template <class View>
  View share_of(View all, Count column) const;
  Input read(ValueView all, Count column) const;

  Communicator& communicator_;
  Device& device_;
  const MatrixPart* matrix_;
  bool is_complex_;
  GivenVectors given_;
  bool is_split_;
  bool has_guess_;
  bool is_x_single_;
  // Of a split column, until its second half comes.
  Buffer<double> halves_;
};

// One result for a complex column, from those of its two halves and the norms of their b.
Result join_results(const Result& real, const Result& imaginary, double real_norm, double imaginary_norm);

}  // namespace headrace
