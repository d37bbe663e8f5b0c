#include "c_api/ranks.hpp"

#include <fmt/format.h>

#include "c_api/handles.hpp"
#include "distributed/communicator.hpp"
#include "runtime/context_state.hpp"

namespace headrace::c_api {

void check_on_all_ranks(const Context& context, const std::function<void()>& check) {
  const std::shared_ptr<Communicator>& ranks = state_of(context).ranks;
  if (!ranks) return check();
  const DeviceScope scope(ranks->device());
  ranks->together([&] {
    try {
      check();
    } catch (const InputError& error) {
      throw InputError(fmt::format("on rank {}, {}", context.rank(), error.what()));
    }
  });
}

std::int64_t rows_of_all_ranks(const Context& context, std::int64_t own_rows) {
  const std::shared_ptr<Communicator>& ranks = state_of(context).ranks;
  if (!ranks) return own_rows;
  std::int64_t all_rows = 0;
  // A count that is out of range is refused later, by its own name.
  check_on_all_ranks(context,
                     [&] { all_rows = ranks->merge(std::clamp<std::int64_t>(own_rows, 0, max_dimension)); });
  return all_rows;
}

}  // namespace headrace::c_api

using namespace headrace::c_api;

int headrace_private_context_on_ranks(const std::function<headrace::RankGroup()>& survey,
                                      const headrace_options* options, headrace_context** context) {
  return create(context, [&] {
    return headrace_context{.context = headrace::context_on(survey(), or_defaults(options).context)};
  });
}
