#include "c_api/handles.hpp"
#include "headrace/version.hpp"

using namespace headrace::c_api;

// It views a literal, so a null follows it.
const char* headrace_version() { return headrace::version().data(); }

int headrace_context_create(const headrace_options* options, headrace_context** context) {
  return create(context,
                [&] { return headrace_context{.context = headrace::Context(or_defaults(options).context)}; });
}

void headrace_context_destroy(headrace_context* context) { destroy(context); }

int headrace_context_get_device(const headrace_context* context, const char** device) {
  return guarded(
      [&] { required(device, "the place for the device") = open(context).context.device_id().c_str(); });
}

int headrace_context_synchronize(const headrace_context* context) {
  return guarded([&] { open(context).context.synchronize(); });
}
