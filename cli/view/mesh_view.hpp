#pragma once

#include "../job.hpp"
#include "arguments.hpp"
#include "frames.hpp"

namespace headrace::cli {

// Without a folder, in a window.
void view_mesh(Job& job, const CommonArguments& common, const ViewArguments& arguments,
               const FrameFolder* folder);

}  // namespace headrace::cli
