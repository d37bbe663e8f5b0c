#include "solve_report.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "console.hpp"
#include "job.hpp"
#include "report/traffic.hpp"
#include "start.hpp"

namespace headrace::cli {
namespace {

// What the iterations read and wrote.
Traffic traffic_of(const SolveReport& report) {
  double bytes = 0;
  for (const Result& result : report.results)
    bytes += static_cast<double>(result.bytes_per_iteration) * result.iterations;
  return {bytes, report.times.seconds.solve, report.ceiling};
}

Json result_json(const Result& result) {
  return {{"status", to_string(result.status)},
          {"iterations", result.iterations},
          {"relative_residual", result.relative_residual},
          {"scaled_residual", result.scaled_residual},
          {"error_estimate", result.error_estimate},
          {"condition_estimate", result.condition_estimate ? Json(*result.condition_estimate) : Json()},
          {"message", result.message},
          {"warnings", result.warnings},
          {"reason", result.reason},
          {"notes", result.notes}};
}

Json communication_json(const Communication& parts, const RunTimes& times) {
  return {{"seconds",
           {{"compute", times.compute_seconds()},
            {"halo", times.halo_seconds},
            {"reduction", times.reduction_seconds}}},
          {"halo_bytes_per_product", parts.halo_bytes_per_product},
          {"bytes_per_iteration", parts.bytes_per_iteration},
          {"messages_per_iteration", parts.messages_per_iteration},
          {"reductions_per_iteration", parts.reductions_per_iteration},
          {"imbalance", parts.imbalance}};
}

Facts communication_facts(const Communication& parts, const RunTimes& times) {
  return {{"parts", fmt::format("{} on {} host{}, transport {}, the largest {:.1f}% above the mean",
                                parts.parts, parts.hosts, parts.hosts == 1 ? "" : "s",
                                to_string(parts.transport), 100 * (parts.imbalance - 1))},
          {"solve", fmt::format("compute {}, halo {}, reduction {}", format_seconds(times.compute_seconds()),
                                format_seconds(times.halo_seconds), format_seconds(times.reduction_seconds))},
          {"sent", fmt::format("{} in {:.0f} messages an iteration; a product's halo is {}",
                               format_bytes(parts.bytes_per_iteration), parts.messages_per_iteration,
                               format_bytes(parts.halo_bytes_per_product))}};
}

// JSON has no infinity, so a singular matrix's logarithm is null.
Json determinant_json(const LogDeterminant& determinant, bool is_complex) {
  const std::complex<double> sign = determinant.sign;
  return {{"sign", is_complex ? Json::array({sign.real(), sign.imag()}) : Json(sign.real())},
          {"log", determinant.log_magnitude}};
}

std::string determinant_text(const LogDeterminant& determinant) {
  const std::complex<double> sign = determinant.sign;
  if (sign == 0.0) return "zero, to working precision";
  return fmt::format("sign {}, natural logarithm of its magnitude {:.15g}",
                     sign.imag() == 0 ? fmt::format("{:+}", sign.real())
                                      : fmt::format("{:.15g}{:+.15g}i", sign.real(), sign.imag()),
                     determinant.log_magnitude);
}

Json report_json(const SolveReport& report) {
  const Result& worst = report.worst();
  const Matrix& matrix = report.matrix;
  const std::optional<Communication>& parts = worst.communication;
  Json json = result_json(worst);
  json.update({{"error_estimate",
                std::ranges::max_element(report.results, {}, &Result::error_estimate)->error_estimate},
               {"rows", matrix.columns()},
               {"nonzeros", matrix.nonzeros()},
               {"complex", report.is_complex},
               {"method", to_string(worst.method)},
               {"precond", to_string(worst.precond)},
               {"precond_detail", worst.precond_detail},
               {"layout", to_string(matrix.layout())},
               {"layout_detail", matrix.layout_detail()},
               {"device", matrix.context().device_id()},
               {"device_name", matrix.context().device_name()},
               {"ranks", matrix.context().parts()},
               {"hosts", parts ? parts->hosts : 1},
               {"transport", parts ? Json(to_string(parts->transport)) : Json()},
               {"seconds",
                {{"read", report.read_seconds},
                 {"upload", report.times.seconds.upload},
                 {"setup", report.times.seconds.setup},
                 {"solve", report.times.seconds.solve},
                 {"download", report.times.seconds.download}}},
               {"bytes_per_iteration", worst.bytes_per_iteration},
               {"traffic", traffic_json(traffic_of(report))},
               {"peak_device_bytes", report.peak_device_bytes},
               {"peak_host_bytes", report.peak_host_bytes},
               {"right_hand_sides", report.results.size()}});
  json["factor_entries"] = worst.factor_entries ? Json(*worst.factor_entries) : Json();
  json["inertia"] = worst.inertia
                        ? Json::array({worst.inertia->positive, worst.inertia->negative, worst.inertia->zero})
                        : Json();
  if (report.determinant) json["logdet"] = determinant_json(*report.determinant, matrix.is_complex());
  if (parts) json["communication"] = communication_json(*parts, report.times);
  if (report.solution_error) json["solution_error"] = *report.solution_error;
  if (report.results.size() > 1) {
    for (const Result& result : report.results) json["results"].push_back(result_json(result));
  }
  return json;
}

std::string status_line(const Result& result) {
  return fmt::format("{} after {} iteration{}, relative residual {:.2e}, estimated error {:.0e}",
                     to_string(result.status), format_count(result.iterations),
                     result.iterations == 1 ? "" : "s", result.relative_residual, result.error_estimate);
}

}  // namespace

Facts report_facts(const SolveReport& report) {
  const Result& worst = report.worst();
  const Matrix& matrix = report.matrix;
  Facts facts;
  const auto add = [&](std::string label, std::string value) {
    facts.push_back({std::move(label), std::move(value)});
  };
  for (std::size_t i = 0; i < report.results.size(); ++i)
    add(report.results.size() > 1 ? fmt::format("column {}", i + 1) : "status",
        status_line(report.results[i]));
  if (report.solution_error) {
    add("b", fmt::format("none given, so A x* for a fixed random x*; relative error in x {:.2e}",
                         *report.solution_error));
  }
  add("matrix", format_shape(matrix.columns(), matrix.columns(), matrix.nonzeros(), matrix.is_complex()) +
                    (report.is_complex && !matrix.is_complex() ? ", real; x is complex" : ""));
  add("method", fmt::format("{}, preconditioner {}{}", to_string(worst.method), to_string(worst.precond),
                            worst.precond_detail.empty() ? "" : " (" + worst.precond_detail + ")"));
  if (const std::optional<Inertia>& inertia = worst.inertia) {
    add("inertia", fmt::format("{} positive, {} negative, {} zero", format_count(inertia->positive),
                               format_count(inertia->negative), format_count(inertia->zero)));
  }
  if (report.determinant) add("logdet", determinant_text(*report.determinant));
  if (worst.condition_estimate)
    add("condition", fmt::format("{:.1e} or more, of the preconditioned matrix", *worst.condition_estimate));
  add("layout", describe_layout(matrix));
  add("device", describe_device(matrix.context()));
  add("time",
      fmt::format("read {}, upload {}, set-up {}, solve {}", format_seconds(report.read_seconds),
                  format_seconds(report.times.seconds.upload), format_seconds(report.times.seconds.setup),
                  format_seconds(report.times.seconds.solve)));
  if (worst.communication)
    std::ranges::copy(communication_facts(*worst.communication, report.times), std::back_inserter(facts));
  add("traffic", traffic_text(traffic_of(report)));
  return facts;
}

void SolveReport::set_ceiling(const std::optional<Ceiling>& of_all_devices) {
  ceiling = of_all_devices;
  Traffic traffic = traffic_of(*this);
  drop_exceeded_ceiling(traffic, static_cast<double>(worst().bytes_per_iteration) / matrix.context().parts(),
                        matrix.context());
  ceiling = traffic.ceiling;
}

const Result& SolveReport::worst() const {
  return *std::ranges::max_element(results, {}, [](const Result& result) {
    return std::pair(!result.converged(), result.relative_residual);
  });
}

void print_report(const SolveReport& report, const CommonArguments& common, bool is_output_taken,
                  bool were_notes_shown) {
  if (common.json) return print_json(with_start(report_json(report)));
  if (!(is_output_taken && common.quiet)) print_summary(to_text(report_facts(report)), is_output_taken);
  // Later results repeat the notes of earlier ones.
  std::set<std::string> noted;
  for (std::size_t i = 0; i < report.results.size(); ++i) {
    const Result& result = report.results[i];
    const std::string column = report.results.size() > 1 ? fmt::format("column {}: ", i + 1) : "";
    if (!result.converged()) print_message(column + result.message);
    if (common.quiet) continue;
    for (const std::string& note : result.notes) {
      if (!were_notes_shown && noted.insert(note).second) print_message("note: " + note);
    }
    for (const std::string& warning : result.warnings)
      print_message(fmt::format("warning: {}{}", column, warning));
  }
}

}  // namespace headrace::cli
