// The outcome of `headrace eigs` or `headrace lstsq`, as text, as JSON and as a page.
#pragma once

#include <nlohmann/json.hpp>

#include "job.hpp"
#include "report/plots.hpp"

namespace headrace::cli {

struct Account {
  std::string title;
  Status status;
  std::string message;
  std::vector<std::string> warnings;
  // Those of the command's own. The device and the times are added.
  Facts facts;
  Json json;
  double seconds;
  // The first row is the head. It may be empty.
  std::vector<TableRow> table;
  std::vector<Figure> figures;
};

// Before the work is done.
void check_targets(const Job& job, const Targets& targets, const Inputs& inputs,
                   const MeshArguments& mesh = {});

// With the tolerance as a guide, where it applies.
Figure convergence_figure(std::string caption, std::vector<Point> points, std::optional<double> rtol);

// `upload_seconds` is what the matrices took to construct.
ExitStatus show(Account account, Job& job, double upload_seconds, const CommonArguments& common,
                const Targets& targets);

}  // namespace headrace::cli
