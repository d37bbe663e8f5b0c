#include "solve/part_options.hpp"

#include <array>

namespace headrace {

PartOptions::PartOptions(const SolverOptions& options, const MatrixPart& part, Count first_row,
                         Count caller_rows)
    : options_(options) {
  Communicator& communicator = part.communicator;
  if (communicator.is_alone()) return;
  if (options.custom_precond && (part.redistribution || communicator.any(part.given_rows != caller_rows))) {
    throw InputError(
        "custom_precond works on a caller's own rows, so it cannot go with a list of devices or the "
        "partition metis");
  }

  // A rank without rows cannot tell what the others were given.
  const int dimensions = options.dimensions;
  const Count rows_per_point =
      options.coordinates.empty() ? 0 : caller_rows * dimensions / std::ssize(options.coordinates);
  const std::array<Count, 2> own = {rows_per_point,
                                    caller_rows > 0 ? std::ssize(options.near_null) / caller_rows : 0};
  const std::array<Count, 2> all = std::ranges::max(communicator.gather(own));
  if (caller_rows > 0 && own != all)
    throw InputError("the ranks were given different kinds of coordinates or near-null vectors");
  if (options.block_size == 0 && all[0] > 1) options_.block_size = static_cast<int>(all[0]);

  Device& device = part.device();
  const Count rows = part.given_rows;
  const auto moved = [&](HostArray<double> given, int width) {
    return part.redistribution ? part.redistribution->move_rows(given.data(), width) : std::move(given);
  };
  if (all[0] > 0) {
    const Count first_point = first_row / all[0];
    const std::vector<double> points =
        to_host(device, options.coordinates.data() + first_point * dimensions,
                (divide_up(first_row + rows, all[0]) - first_point) * dimensions);
    HostArray<double> given(rows * dimensions);
    for (Count row = 0; row < rows; ++row)
      std::copy_n(&points[((first_row + row) / all[0] - first_point) * dimensions], dimensions,
                  &given[row * dimensions]);
    coordinates_ = moved(std::move(given), dimensions);
  }
  for (Count vector = 0; vector < all[1]; ++vector) {
    HostArray<double> given(rows);
    device.copy(given.data(), options.near_null.data() + vector * caller_rows + first_row,
                rows * sizeof(double));
    given = moved(std::move(given), 1);
    near_null_.insert(near_null_.end(), given.begin(), given.end());
  }
  options_.coordinates = coordinates_;
  options_.near_null = near_null_;
}

}  // namespace headrace
