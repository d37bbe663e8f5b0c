find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

headrace_tests(io
  SOURCES
    boards_test.cpp
    collection_archive_test.cpp collections_test.cpp fixtures.cpp harwell_boeing_test.cpp large_text_test.cpp
    matrix_market_test.cpp numpy_test.cpp petsc_test.cpp plain_text_test.cpp puzzle_test.cpp shared_read_test.cpp
    sources_test.cpp write_matrix_test.cpp write_test.cpp
  LINKS headrace_io LibArchive::LibArchive ZLIB::ZLIB)
