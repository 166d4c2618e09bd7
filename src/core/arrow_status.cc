#include "core/arrow_status.h"

#include <arrow/util/io_util.h>

#include <cstring>
#include <format>
#include <new>

namespace freshet {
namespace {

struct ProblemDetail final : arrow::StatusDetail {
  explicit ProblemDetail(Problem its_problem) : problem(std::move(its_problem)) {}

  [[nodiscard]] const char* type_id() const override { return "freshet::Problem"; }
  [[nodiscard]] std::string ToString() const override { return problem.remedy; }

  Problem problem;
};

}  // namespace

arrow::Status StatusOf(const Error& error) {
  return {arrow::StatusCode::IOError, error.what(), std::make_shared<ProblemDetail>(error.problem())};
}

void ThrowStatus(const arrow::Status& status) {
  if (const auto* ours = dynamic_cast<const ProblemDetail*>(status.detail().get())) throw Error(ours->problem);
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (const int error_number = arrow::internal::ErrnoFromStatus(status); error_number != 0) {
    throw Error(StorageProblem(std::format("{}: {}.", status.message(), std::strerror(error_number)), error_number));
  }
  ThrowDamaged(status.message());
}

}  // namespace freshet
