#include "view/mesh/look.hpp"

#include <cmath>

#include "headrace/error.hpp"
#include "io/format_error.hpp"
#include "io/numbers.hpp"

namespace headrace::view {

void Look::set_clip(std::string_view text) {
  const std::size_t sign = text.find('=');
  const std::string axis = io::lower_case(io::trim(text.substr(0, sign)));
  clip_at = sign == io::not_found ? std::nullopt : io::parse_real(io::trim(text.substr(sign + 1)));
  if ((axis != "x" && axis != "y" && axis != "z") || (sign != io::not_found && !clip_at))
    throw InputError(fmt::format("the clip is x, y or z, or such as x=0.25; got {}", io::excerpt(text)));
  clip_axis = axis[0] - 'x';
}

void Look::set_warp(std::string_view text) {
  warp_scale = io::parse_real(text);
  if (warp_scale ? !std::isfinite(*warp_scale) : io::lower_case(text) != "auto")
    throw InputError(fmt::format("the warp is a number or auto; got {}", io::excerpt(text)));
  is_warped = true;
}

}  // namespace headrace::view
