// The part of the binary interface of XLA's foreign functions that one handler needs. It is stated here so
// that the package builds without JAX. XLA only ever adds fields at a structure's end.
#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::python::xla {

// Most structures begin so.
struct Head {
  std::size_t size = 0;
  struct Extension* extension = nullptr;
};

struct Version {
  Head head;
  int major = 0;
  int minor = 0;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

// A call with the extension of this kind only asks for the handler's metadata.
inline constexpr int metadata_kind = 1;
struct Extension {
  std::size_t size;
  int kind;
  Extension* next;
  Metadata* metadata;
};

enum class Type { int32 = 4, int64 = 5, float32 = 11, float64 = 12, complex64 = 15, complex128 = 18 };

struct Array {
  Head head;
  Type type;
  void* data;
  std::int64_t rank;
  const std::int64_t* shape;
};

struct Arrays {
  Head head;
  std::int64_t count;
  const int* kinds;
  const Array* const* items;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Scalar {
  Type type;
  const void* value;
};

struct Attributes {
  Head head;
  std::int64_t count;
  const int* kinds;
  const Text* const* names;
  // Each is a Text or a Scalar.
  const void* const* items;
};

enum class Code { invalid_argument = 3, resource_exhausted = 8, failed_precondition = 9, internal = 13 };
struct Failure;
struct NewFailure {
  Head head{sizeof(NewFailure)};
  const char* message = nullptr;
  Code code = Code::internal;
};

struct StreamQuery {
  Head head{sizeof(StreamQuery)};
  void* execution = nullptr;
  void* stream = nullptr;
};

struct Api {
  Head head;
  Version version;
  const void* internal;
  Failure* (*make_failure)(NewFailure*);
  const void* unused[3];
  Failure* (*find_stream)(StreamQuery*);
};

struct Call {
  Head head;
  const Api* api;
  void* execution;
  int stage;
  Arrays arguments;
  Arrays results;
  Attributes attributes;
};

}  // namespace headrace::python::xla
