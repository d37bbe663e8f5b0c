// What `headrace probe` found, and the three forms that it takes.
#pragma once

#include "../report/page.hpp"
#include "headrace/probe.hpp"

namespace headrace::cli {

struct DeviceFindings {
  DeviceInfo info;
  std::optional<Measurements> measurements;
  Ceilings ceilings;
  // The file that the measured ones went to.
  std::string stored_in;
};

struct Findings {
  std::vector<DeviceFindings> devices;
  std::vector<std::string> advice;
};

std::string findings_text(const Findings& findings);
Json findings_json(const Findings& findings);
Page findings_page(const Findings& findings);

// What the text and the page have in common.

std::string device_title(const DeviceInfo& device);
std::string elements_text(const DeviceInfo& device);
Facts device_facts(const DeviceFindings& device);

struct TopicWords {
  std::string title;
  // Empty where it has no curves.
  std::string x_label;
};

TopicWords words_for(ProbeTopic topic, const DeviceInfo& device);
std::string format_x(ProbeTopic topic, double x);
std::string format_figure(double value, Quantity quantity);
// Its place on a curve, its best, its spread, and its share of the theoretical figure.
TableRow figures_of(const Measurement& row);

}  // namespace headrace::cli
