headrace_tests(gallery SOURCES gallery_part_test.cpp gallery_test.cpp LINKS headrace_gallery)
