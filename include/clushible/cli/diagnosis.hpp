// What `clushible doctor` has to say. Equal remarks about several runners are made once.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "clushible/base/style.hpp"
#include "clushible/engine/checkup.hpp"

namespace clushible::cli {

enum class Grade : std::uint8_t { ok, warning, problem };

class Diagnosis {
 public:
  // Unless it is `ok`, `text` ends in the mend.
  void add(Grade grade, std::string topic, std::string text, std::string runner = {});
  // Whether `check` passed. The `base::Error` that it throws becomes a remark.
  bool attempt(Grade grade, std::string topic, const std::function<void()>& check);

  std::size_t count(Grade grade) const;
  // The worst comes last, nearest to the prompt.
  std::string text(const base::Paint& paint) const;

 private:
  struct Remark {
    Grade grade = Grade::ok;
    std::string topic, text;
    std::vector<std::string> runners;
  };
  std::vector<Remark> remarks_;
};

void judge_runners(const engine::Checkup& checkup, const schedule::Options& options,
                   Diagnosis& diagnosis);

}  // namespace clushible::cli
