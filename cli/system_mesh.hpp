// The mesh of a system that `--mesh` names: its coordinates, and the answer on it.
#pragma once

#include "job.hpp"
#include "mesh/placement.hpp"
#include "report/page.hpp"

namespace headrace::cli {

// Before anything slow.
void check_mesh_arguments(const MeshArguments& mesh, const std::optional<std::string>& coordinates);
// As Job::check_output. With a mesh it may be a .vtu.
void check_answer_path(const Job& job, const std::string& path, const MeshArguments& mesh,
                       const Inputs& kept);
bool is_vtu(const std::string& path);

// `components` of 0 is the fewest that fit.
mesh::Placement read_kept(Job& job, const std::string& path, const mesh::Mesh& mesh, int components);

struct SystemMesh {
  SystemMesh(Job& job, const MeshArguments& arguments, int block_size);

  // Returns the points for the solver, which may be none.
  HostDense fit(const std::string& matrix, std::int64_t rows);

  // Each column becomes an array, named `name`, with its number where `is_numbered`.
  void write_vtu(const std::string& path, const HostDense& vectors, const std::string& name,
                 bool is_numbered);
  // Of the first columns. None where there is no OpenGL.
  std::vector<Figure> pictures(const Context& context, const HostDense& vectors, const std::string& name,
                               bool is_numbered) const;

  mesh::Mesh mesh;
  mesh::Placement placement;
};

}  // namespace headrace::cli
