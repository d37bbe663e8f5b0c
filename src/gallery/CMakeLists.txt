headrace_library(gallery SOURCES elasticity.cpp gallery.cpp stencils.cpp LINKS headrace_base)
