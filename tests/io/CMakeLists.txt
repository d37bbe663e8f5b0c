find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

add_library(test_files STATIC fixtures.cpp)
headrace_configure(test_files)
target_include_directories(test_files PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_files PUBLIC headrace_io LibArchive::LibArchive ZLIB::ZLIB GTest::gmock)
target_compile_options(test_files PRIVATE -O0)

headrace_tests(io
  SOURCES
    boards_test.cpp
    collection_archive_test.cpp collections_test.cpp complex_test.cpp harwell_boeing_test.cpp large_text_test.cpp
    matrix_market_test.cpp numpy_test.cpp petsc_test.cpp plain_text_test.cpp puzzle_test.cpp shared_read_test.cpp
    sources_test.cpp table_matrix_test.cpp texts_test.cpp triangle_test.cpp write_matrix_test.cpp write_test.cpp
  LINKS test_files)
