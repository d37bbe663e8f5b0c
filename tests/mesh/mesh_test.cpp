#include <cmath>
#include <fstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "headrace/error.hpp"
#include "io/streamed_input.hpp"
#include "mesh/base64.hpp"
#include "mesh/files.hpp"
#include "mesh/mesh_files.hpp"
#include "mesh/placement.hpp"
#include "support/scratch_folder.hpp"

namespace headrace::testing {
namespace {

using mesh::CellKind;
using mesh::Mesh;
using mesh::Placement;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::ThrowsMessage;

class MeshFiles : public ::testing::Test {
 protected:
  Mesh read(const std::string& name, const std::string& content) const {
    std::ofstream(folder_.path() / name) << content;
    return mesh::read_mesh(folder_.path() / name);
  }

  void expect_refusal(const std::string& name, const std::string& content, const std::string& message) const {
    EXPECT_THAT([&] { read(name, content); }, ThrowsMessage<InputError>(HasSubstr(name + message)));
  }

  static std::string content_of(const std::string& name) {
    return io::StreamedInput(mesh_files() / name).read_all(1 << 20);
  }

  ScratchFolder folder_;
};

std::string replaced(std::string text, const std::string& old, const std::string& now) {
  return text.replace(text.find(old), old.size(), now);
}

TEST_F(MeshFiles, OfGmshAndMeshioHaveTheirFieldAndSurviveAVtu) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(mesh_files())) {
    SCOPED_TRACE(file.path());
    ++files;
    const Mesh read = mesh::read_mesh(file.path());
    const std::string name = file.path().filename();
    EXPECT_EQ(facts_of(read.kinds.back()).name, name.substr(0, name.find('-')));
    ASSERT_EQ(read.likely_field(), read.find("U"));
    for (std::int64_t i = 0; i < read.node_count(); ++i) {
      const double* point = &read.points[3 * i];
      EXPECT_NEAR(read.find("u")->values[i], point[0] + 10 * point[1] + 100 * point[2], 1e-8);
    }
    mesh::write_vtu(folder_.path() / "again.vtu.gz", read);
    const Mesh again = mesh::read_mesh(folder_.path() / "again.vtu.gz");
    EXPECT_TRUE(again.points == read.points && again.nodes == read.nodes && again.kinds == read.kinds);
    EXPECT_EQ(again.arrays.at(0).values, read.arrays.at(0).values);
  }
  EXPECT_EQ(files, 14);
}

TEST_F(MeshFiles, ThatAreCutShortAreRefusedWithAPlace) {
  for (const auto& file : std::filesystem::directory_iterator(mesh_files())) {
    const std::string name = file.path().filename();
    const std::string content = content_of(name);
    for (const double share : {0.35, 0.6, 0.95}) {
      expect_refusal(name,
                     content.substr(0, static_cast<std::size_t>(share * static_cast<double>(content.size()))),
                     name.ends_with("binary.msh") ? ": at byte " : ", line ");
    }
  }
}

TEST_F(MeshFiles, AreTheSameAsAnEditorSavesThem) {
  for (const std::string name :
       {"tetra-4.1.msh", "tetra-2.2.msh", "hexahedron20-text.vtu", "tetra10-zlib.vtu"}) {
    std::string saved = "\xEF\xBB\xBF\r\n";
    for (const char letter : content_of(name)) saved += letter == '\n' ? " \r\n\r\n" : std::string(1, letter);
    const Mesh edited = read("EDITED.TXT", saved);
    const Mesh clean = mesh::read_mesh(mesh_files() / name);
    EXPECT_TRUE(edited.points == clean.points && edited.nodes == clean.nodes) << name;
    EXPECT_EQ(edited.array_names(), "'u'");
  }
}

constexpr const char* sparse_tags =
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n70 0 0 0\n5 1 0 0\n6 0 1 0\n$EndNodes\n"
    "$Elements\n2\n1 1 0 70 5\n9 2 2 0 0 5 6 70\n$EndElements\n"
    "$NodeData\n1\n\"a <b>\"\n0\n3\n0\n1\n1\n6 2.5\n$EndNodeData\n"
    "$ElementData\n1\n\"s\"\n0\n3\n0\n1\n2\n1 7\n9 8\n$EndElementData\n";

TEST_F(MeshFiles, OfGmshKeepTheirNodesOrderWhateverTheirTags) {
  const Mesh mesh = read("a.msh", sparse_tags);
  EXPECT_THAT(mesh.nodes, ElementsAre(1, 2, 0));
  EXPECT_THAT(mesh.find("a <b>")->values, ElementsAre(IsNan(), IsNan(), 2.5));
  EXPECT_THAT(mesh.find("s")->values, ElementsAre(8));
  mesh::write_vtu(folder_.path() / "a.vtu", mesh);
  EXPECT_EQ(mesh::read_mesh(folder_.path() / "a.vtu").array_names(), "'a <b>', 's'");

  expect_refusal("a.msh", replaced(sparse_tags, "5 6 70", "5 6 71"),
                 ", line 13: element 9 has node 71, which");
  expect_refusal("a.msh", replaced(sparse_tags, "5 1 0 0", "70 1 0 0"), ", line 7: node 70 is defined twice");
  expect_refusal("a.msh", replaced(sparse_tags, "5 1 0 0", "5 nan 0 0"),
                 ", line 7: a node's coordinate is nan");
  expect_refusal("a.msh", replaced(sparse_tags, "\n3\n", "\n4000000000\n"),
                 ", line 9: '$EndNodes' comes before");
  expect_refusal("a.msh", replaced(sparse_tags, "9 2 2", "9 21 2"), ", line 13: elements of Gmsh's type 21");
  expect_refusal("a.msh", replaced(sparse_tags, "2.2", "4"), ", line 2: version '4' is not read");
  expect_refusal("a.msh", "(0 \"Fluent\")", ": this is no mesh");
}

TEST_F(MeshFiles, OfGmshMayRepeatTheMeshBeforeEachView) {
  const Mesh mesh = read("a.msh", sparse_tags + replaced(sparse_tags, "a <b>", "c"));
  EXPECT_EQ(mesh.array_names(), "'a <b>', 's', 'c'");
  EXPECT_EQ(mesh.cell_count(), 1);
  expect_refusal("a.msh", sparse_tags + replaced(sparse_tags, "5 1 0 0", "5 2 0 0"),
                 ", line 40: another mesh");
}

// As VTK itself writes them: the arrays' data follows the XML.
std::string appended_vtu(bool is_raw) {
  std::string data;
  const auto array = [&]<class T>(const std::string& attributes, const std::vector<T>& values) {
    std::string tag =
        fmt::format(R"(<DataArray {} format="appended" offset="{}"/>)", attributes, data.size());
    const auto size = static_cast<std::uint32_t>(sizeof(T) * values.size());
    for (const std::string_view bytes :
         {std::string_view(reinterpret_cast<const char*>(&size), sizeof size),
          std::string_view(reinterpret_cast<const char*>(values.data()), size)})
      data += is_raw ? std::string(bytes) : mesh::to_base64(bytes);
    return tag + '\n';
  };
  std::string piece = "<Piece NumberOfPoints=\"4\" NumberOfCells=\"2\">\n<CellData>";
  piece += array(R"(type="Int16" Name="s")", std::vector<std::int16_t>{60, -38}) + "</CellData><Points>";
  piece += array(R"(type="Float32" NumberOfComponents="3")",
                 std::vector<float>{0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0});
  piece += "</Points><Cells>" +
           array(R"(type="Int64" Name="connectivity")", std::vector<std::int64_t>{0, 1, 0, 1, 2, 3});
  piece += array(R"(type="Int32" Name="offsets")", std::vector{2, 6});
  piece += array(R"(type="UInt8" Name="types")", std::vector<std::uint8_t>{3, 8}) + "</Cells></Piece>\n";
  return fmt::format(
      "<VTKFile type=\"UnstructuredGrid\"><UnstructuredGrid>\n{0}{0}</UnstructuredGrid>\n"
      "<AppendedData encoding=\"{1}\">\n _{2}\n</AppendedData></VTKFile>\n",
      piece, is_raw ? "raw" : "base64", data);
}

TEST_F(MeshFiles, OfVtkMayHavePiecesAndAppendedData) {
  for (const bool is_raw : {true, false}) {
    const Mesh mesh = read("a.vtu", appended_vtu(is_raw));
    EXPECT_THAT(mesh.nodes, ElementsAre(0, 1, 3, 2, 4, 5, 7, 6));
    EXPECT_THAT(mesh.find("s")->values, ElementsAre(-38, -38));
  }
  expect_refusal("a.vtu", replaced(appended_vtu(true), "Points=\"4", "Points=\"5"),
                 ", line 4: the array 'Points': it has 12 values, and should have 15");
  expect_refusal("a.vtu", replaced(appended_vtu(true), "UnstructuredGrid", "PolyData"),
                 ", line 1: the file holds");
}

TEST_F(MeshFiles, OfObjHavePolygonsAndRelativeVertices) {
  const std::string vertices = "mtllib a.mtl\nv 0 0 0\nv 1 0 0 1\nv 2 1 0\nv 1 2 0 # top\nv 0 1 0\nvt 0 0\n";
  const Mesh mesh =
      read("a.obj", vertices + "f 1/1 2/1 \\\n 3/1 4/1 5/1\r\nl 1 2\nf -1//1 -2//1 -3//1 -4//1");
  EXPECT_THAT(mesh.nodes, ElementsAre(0, 1, 2, 0, 2, 3, 0, 3, 4, 4, 3, 2, 1));
  EXPECT_EQ(mesh.kinds.back(), CellKind::quad);
  EXPECT_EQ(read("a.obj", "v 0 0\rv 1 0\rv 0 1\rf 1 2 3\r").cell_count(), 1);
  expect_refusal("a.obj", vertices + "f 0 1 2\n", ", line 8: a face has the vertex '0'");
  expect_refusal("a.obj", vertices + "f 1 2\n", ", line 8: a triangle has 3 nodes");
  expect_refusal("a.obj", vertices, ": the mesh has no cells");
}

TEST_F(MeshFiles, TakeASystemWithSupportsLeftOut) {
  const Mesh mesh = read("a.msh", sparse_tags);
  const auto kept = [&](std::vector<double> list) { return Placement::of_kept(mesh, list); };
  EXPECT_THAT(kept({4, 5, 2, 3}).spread(std::vector{1.0, 2.0, 3.0, 4.0}), ElementsAre(0, 0, 3, 4, 1, 2));
  EXPECT_THAT(points_for_solver(mesh, kept({4, 5, 2, 3})).values, ElementsAre(0, 1, 1, 0));
  EXPECT_EQ(points_for_solver(mesh, kept({1, 2, 4, 5})).rows, 0);
  EXPECT_THAT([&] { kept({3, 4, 5, 6}); }, ThrowsMessage<InputError>(HasSubstr("counted from 1")));
  EXPECT_THAT([&] { kept({0, 1, 1}); }, ThrowsMessage<InputError>(HasSubstr("no mask")));
  EXPECT_THAT([&] { kept({0, 1.5}); }, ThrowsMessage<InputError>(HasSubstr("entry 2")));
  EXPECT_THAT([&] { Placement::of_all(mesh, 4); }, ThrowsMessage<InputError>(HasSubstr("4 rows do not fit")));
}

}  // namespace
}  // namespace headrace::testing
