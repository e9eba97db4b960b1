// The output of `clushible doctor`. Equal lines about several runners are folded into one.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/engine/doctor.hpp"

namespace clushible::cli {

enum class Grade : std::uint8_t { ok, warning, problem };

class DoctorReport {
 public:
  // Unless the grade is `ok`, `text` ends with how to fix it.
  void add(Grade grade, std::string topic, std::string text, std::string runner = {});
  // Whether `check` passed. A `base::Error` that it throws becomes a line of the report.
  bool attempt(Grade grade, std::string topic, const std::function<void()>& check);

  std::size_t count(Grade grade) const;
  // The worst comes last, nearest to the prompt.
  std::string text(const base::Paint& paint) const;

 private:
  struct Line {
    Grade grade = Grade::ok;
    std::string topic, text;
    std::vector<std::string> runners;
  };
  std::vector<Line> lines_;
};

void report_runners(const engine::DoctorResults& results, const schedule::Options& options,
                    DoctorReport& report);

}  // namespace clushible::cli
