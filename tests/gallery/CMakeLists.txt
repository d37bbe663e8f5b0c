headrace_tests(gallery SOURCES gallery_test.cpp LINKS headrace_gallery)
