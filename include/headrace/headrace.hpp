// The whole public interface.
#pragma once

#include "headrace/context.hpp"
#include "headrace/csr.hpp"
#include "headrace/dense.hpp"
#include "headrace/device_vector.hpp"
#include "headrace/error.hpp"
#include "headrace/gallery.hpp"
#include "headrace/io.hpp"
#include "headrace/match.hpp"
#include "headrace/matrix.hpp"
#include "headrace/operator.hpp"
#include "headrace/plan.hpp"
#include "headrace/probe.hpp"
#include "headrace/queens.hpp"
#include "headrace/solver.hpp"
#include "headrace/summary.hpp"
#include "headrace/version.hpp"
