// Views of real or complex numbers in single or double precision, as the library takes arrays.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>

#include "headrace/error.hpp"

namespace headrace {

// As NumPy names them. A complex number is its real part and then its imaginary part.
enum class ScalarType { float32, float64, complex64, complex128 };

constexpr bool is_complex(ScalarType type) {
  return type == ScalarType::complex64 || type == ScalarType::complex128;
}
constexpr bool is_single(ScalarType type) {
  return type == ScalarType::float32 || type == ScalarType::complex64;
}
constexpr std::size_t size_of(ScalarType type) {
  return (is_single(type) ? sizeof(float) : sizeof(double)) * (is_complex(type) ? 2 : 1);
}

namespace detail {

template <class T>
concept RealNumber = std::same_as<T, float> || std::same_as<T, double>;

// std::complex, and its likes in CUDA's libraries.
template <class T>
concept ComplexNumber =
    RealNumber<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type) &&
    requires(const T& number) { number.imag(); };

template <class T>
concept Number = RealNumber<std::remove_const_t<T>> || ComplexNumber<T>;

template <Number T>
constexpr ScalarType scalar_type_of() {
  if (ComplexNumber<T>)
    return sizeof(T) == 2 * sizeof(float) ? ScalarType::complex64 : ScalarType::complex128;
  return sizeof(T) == sizeof(float) ? ScalarType::float32 : ScalarType::float64;
}

template <class Range>
using ElementOf = std::remove_reference_t<std::ranges::range_reference_t<Range>>;

template <class Void>
class BasicValueView {
  using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  using Doubles = std::span<std::conditional_t<std::is_const_v<Void>, const double, double>>;

 public:
  BasicValueView() = default;
  BasicValueView(Void* data, std::size_t size, ScalarType type) : data_(data), size_(size), type_(type) {}

  // From a vector, an array or a span.
  template <std::ranges::contiguous_range Range>
    requires Number<ElementOf<Range>> && std::convertible_to<ElementOf<Range>*, Void*>
  BasicValueView(Range&& values)
      : BasicValueView(std::ranges::data(values), std::ranges::size(values),
                       scalar_type_of<ElementOf<Range>>()) {}

  // From numbers in braces, for the length of one call.
  template <std::size_t Size>
    requires std::is_const_v<Void>
  BasicValueView(const double (&values)[Size]) : BasicValueView(values, Size, ScalarType::float64) {}

  // From a pointer or an iterator, and a count or an end.
  template <std::contiguous_iterator First, class Rest>
  BasicValueView(First first, Rest rest) : BasicValueView(std::span(first, rest)) {}

  // From what converts to a span of doubles, as a DeviceVector does.
  template <std::convertible_to<Doubles> Vector>
    requires(!std::ranges::contiguous_range<Vector>)
  BasicValueView(Vector&& vector) : BasicValueView(static_cast<Doubles>(vector)) {}

  template <class Other>
    requires std::convertible_to<Other*, Void*>
  BasicValueView(const BasicValueView<Other>& other)
      : BasicValueView(other.data(), other.size(), other.type()) {}

  Void* data() const { return data_; }
  // A complex number counts once.
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  ScalarType type() const { return type_; }
  bool is_complex() const { return headrace::is_complex(type_); }

  // Throws InputError where the numbers are of another type.
  template <Number T>
  auto as() const {
    if (!empty() && scalar_type_of<T>() != type_)
      throw InputError("the values are not of the type that was asked for");
    return std::span(static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(data_), size_);
  }

  BasicValueView subspan(std::size_t first, std::size_t count = std::dynamic_extent) const {
    return {static_cast<Byte*>(data_) + first * size_of(type_),
            count == std::dynamic_extent ? size_ - first : count, type_};
  }

 private:
  Void* data_ = nullptr;
  std::size_t size_ = 0;
  ScalarType type_ = ScalarType::float64;
};

}  // namespace detail

// Each is made from a vector, an array or a span of float, double or their std::complex, in host or device
// memory. The library computes in double precision, whatever it is given.
using ValueView = detail::BasicValueView<const void>;
using MutableValueView = detail::BasicValueView<void>;

}  // namespace headrace
