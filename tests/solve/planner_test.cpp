// The planner's decisions on recorded features, with no matrix and no device.
#include "solve/plan/planner.hpp"

#include <gmock/gmock.h>

#include "solve/plan/notes.hpp"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr double h100_bandwidth = 3.35e12;
constexpr double endless = std::numeric_limits<double>::infinity();

struct Case {
  Count rows;
  Count entries;
  MatrixKind kind = MatrixKind::definite;
  Profile profile = Profile::mesh;
  // Nothing where they do not fit.
  std::optional<Cost> factors;
};

Features features_of(const Case& recorded, int* questions = nullptr) {
  const auto count = [=] { questions != nullptr ? ++*questions : 0; };
  return {.kind = recorded.kind,
          .forecast = {recorded.rows, recorded.entries, h100_bandwidth},
          .profile = [=] { return count(), recorded.profile; },
          .guess_factors = [=] { return count(), recorded.factors; },
          .analyse =
              [=](const Plan& /*plan*/, double most) {
                count();
                return recorded.factors && recorded.factors->setup <= most ? recorded.factors : std::nullopt;
              }};
}

const Case large_mesh = {8'000'000, 55'760'000};
const Case small_mesh = {1000, 6400, MatrixKind::definite, Profile::mesh, Cost{2e-3, 1e-4, 3}};
const Case large_graph = {2'000'000, 34'000'000, MatrixKind::definite, Profile::random_graph};
const Case seismic_shot = {19'109, 217'000, MatrixKind::complex_symmetric, Profile::other,
                           Cost{0.5, 8e-3, 3}};

std::vector<std::string> names_in(const std::vector<Candidate>& candidates) {
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const Candidate& candidate : candidates) names.push_back(name_of(candidate.attempt));
  return names;
}

std::vector<std::string> first_choices(const Features& features, const Request& request = {}) {
  return names_in(first_agenda(features, request).candidates);
}

TEST(Planning, ALargeMeshStartsWithMultigridAndASmallOneAsksNothing) {
  EXPECT_THAT(first_choices(features_of(large_mesh)),
              ElementsAre("cg with amg", "cg with cholesky", "cg with jacobi"));
  int questions = 0;
  const Features small = features_of(small_mesh, &questions);
  EXPECT_THAT(first_choices(small), ElementsAre("cg with jacobi", "cg with amg", "cg with cholesky"));
  EXPECT_FALSE(give_way(small, first_agenda(small, {}), {32, 20}));
  EXPECT_EQ(questions, 0);
}

TEST(Planning, AGraphDeflatesUnlessItPipelinesOrJacobiWasAskedFor) {
  Features graph = features_of(large_graph);
  EXPECT_TRUE(first_agenda(graph, {}).current().precond.deflates);
  EXPECT_FALSE(first_agenda(graph, {.precond = Plan{"jacobi"}}).current().precond.deflates);
  graph.hosts = 2;
  EXPECT_THAT(first_choices(graph),
              ElementsAre("pipelined-cg with jacobi", "pipelined-cg with amg", "cg with cholesky"));
  EXPECT_FALSE(first_agenda(graph, {}).current().precond.deflates);
}

TEST(Planning, EachKindOfMatrixHasItsMethods) {
  Features features = features_of(seismic_shot);
  EXPECT_THAT(first_choices(features), ElementsAre("cocg with jacobi", "bicgstab with amg", "gmres with ldlt",
                                                   "gmres with amg", "gmres with jacobi"));
  EXPECT_THAT(first_choices(features, {Method::cocg}), ElementsAre("cocg with jacobi", "cocg with ldlt"));
  features.diagonal.imaginary.add(4);
  EXPECT_THAT(first_choices(features),
              ElementsAre("cocg with jacobi", "gmres with ldlt", "gmres with jacobi"));
  features.kind = MatrixKind::indefinite;
  features.diagonal = {};
  EXPECT_THAT(first_choices(features, {Method::minres}), ElementsAre("minres with jacobi"));
  EXPECT_THAT(first_choices(features, {.precond = Plan{"amg"}}), ElementsAre("gmres with amg"));
  features.has_entries = false;
  EXPECT_THAT(first_choices(features), ElementsAre("minres with none"));
}

TEST(Planning, AStalledIterationWaitsForAShareOfTheFactorsPrice) {
  Features features = features_of(seismic_shot);
  features.diagonal.imaginary.add(0);
  const Agenda agenda = first_agenda(features, {});
  const double iteration = 3 * features.forecast.jacobi_iteration();
  const Pace early = {static_cast<Count>(0.04 / iteration), endless};
  EXPECT_FALSE(give_way(features, agenda, early));
  const auto late = static_cast<Count>(0.06 / iteration);
  EXPECT_EQ(name_of(give_way(features, agenda, {late, endless}).value_or(agenda).candidates[1].attempt),
            "gmres with ldlt");
  // Unless it is nearly done.
  EXPECT_FALSE(give_way(features, agenda, {late, 100}));
  features.later_solves = 63;
  EXPECT_TRUE(give_way(features, agenda, early));
}

TEST(Planning, WithFactorsInReachItMovesAtMostTwiceAmongIterations) {
  for (const double seconds : {0.13, 0.3, 1.0, 10.0}) {
    const Features features =
        features_of({1'000'000, 7'000'000, MatrixKind::unsymmetric, Profile::other, Cost{seconds, 1e-3, 3}});
    Agenda agenda = first_agenda(features, {});
    while (agenda.current().precond.name != "lu" && agenda.moves < 5) {
      std::optional<Agenda> next;
      for (Count iterations = 16; !next; iterations += iterations / 4)
        next = give_way(features, agenda, {iterations, endless});
      agenda = after_failure(features, {}, *next, Ending::slow);
    }
    EXPECT_LE(agenda.moves, seconds < 0.5 ? 2 : 3) << seconds;
    EXPECT_LE(agenda.earlier_seconds, seconds);
  }
}

TEST(Planning, FieldsStartApartUnlessFactorsAreSooner) {
  for (const double seconds : {0.1, 3.0}) {
    Features features =
        features_of({50'000, 40'000'000, MatrixKind::unsymmetric, Profile::other, Cost{seconds, 1e-3, 3}});
    features.coupling = [] { return coupled::Coupling::saddle_point; };
    EXPECT_EQ(first_choices(features).front(), seconds < 1 ? "gmres with lu" : "gmres with block");
  }
}

TEST(Planning, AnAttemptThatGaveWayComesBackAtTwiceThePriceOrMore) {
  const Features features = features_of(large_mesh);
  Agenda agenda = first_agenda(features, {});
  double price = 0;
  for (int move = 0; move < 6; ++move) {
    std::optional<Agenda> next;
    for (Count iterations = 16; !next; iterations *= 2)
      next = give_way(features, agenda, {iterations, endless});
    agenda = after_failure(features, {}, *next, Ending::slow);
    EXPECT_EQ(agenda.current().precond.name, move % 2 == 0 ? "jacobi" : "amg");
    const double own = agenda.candidates.back().seconds.value_or(0);
    EXPECT_GE(own, 2 * std::exchange(price, own));
  }
}

TEST(Planning, MultigridAloneDoesNotShowAMatrixIndefinite) {
  const Features features = features_of(large_mesh);
  Agenda agenda = after_failure(features, {}, first_agenda(features, {}), Ending::indefinite);
  EXPECT_THAT(names_in(agenda.candidates), ElementsAre("gmres with ldlt", "cg with jacobi"));
  agenda.candidates.erase(agenda.candidates.begin());
  agenda = after_failure(features, {}, agenda, Ending::indefinite);
  EXPECT_THAT(names_in(agenda.candidates),
              ElementsAre("minres with jacobi", "gmres with amg", "gmres with ldlt"));
  const Request cg = {Method::cg, Plan{"jacobi"}};
  EXPECT_THAT(after_failure(features, cg, first_agenda(features, cg), Ending::indefinite).candidates,
              IsEmpty());
}

TEST(Planning, TheLastResortIsToDoubtTheDiagonal) {
  const Features features = features_of(small_mesh);
  EXPECT_EQ(last_resort(features, {}, {}, Ending::stalled).kind, MatrixKind::indefinite);
  EXPECT_THAT(last_resort(features, {}, {}, Ending::ill_conditioned).candidates, IsEmpty());
  EXPECT_THAT(last_resort(features, {Method::cg}, {}, Ending::stalled).candidates, IsEmpty());
}

TEST(Planning, PipeliningThatDriftsGoesOnAsPlainCg) {
  Features features = features_of(large_mesh);
  features.hosts = 4;
  const Agenda agenda = first_agenda(features, {});
  EXPECT_THAT(names_in(after_failure(features, {}, agenda, Ending::stagnated).candidates),
              ElementsAre("cg with amg", "cg with cholesky", "cg with jacobi"));
}

TEST(Planning, OnlyAnOpenChoiceTurnsToFactorsInDoubt) {
  const Features features = features_of(small_mesh);
  const Agenda agenda = first_agenda(features, {});
  EXPECT_THAT(names_in(factors_for_doubt(features, {}, agenda, 50, 0).candidates),
              ElementsAre("cg with cholesky", "gmres with ldlt"));
  EXPECT_THAT(factors_for_doubt(features, {.precond = Plan{"jacobi"}}, agenda, 50, 0).candidates, IsEmpty());
}

TEST(Planning, OldLevelsServeUntilRebuildingIsSooner) {
  const Features features = features_of(large_mesh);
  const Attempt attempt = first_agenda(features, {}).current();
  EXPECT_FALSE(has_gone_stale(features, attempt, {16, endless}, 20));
  EXPECT_FALSE(has_gone_stale(features, attempt, {24, 12}, 20));
  EXPECT_TRUE(has_gone_stale(features, attempt, {24, 200}, 20));
}

TEST(Planning, ShortOfMemoryItDropsTheLevels) {
  const Features features = features_of(large_mesh);
  EXPECT_THAT(names_in(short_of_memory(features, {}, first_agenda(features, {})).candidates),
              ElementsAre("cg with jacobi", "cg with cholesky"));
}

}  // namespace
}  // namespace headrace::testing
