#include "clushible/cli/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::cli {

void Diagnosis::add(Grade grade, std::string topic, std::string text, std::string runner) {
  auto same = std::ranges::find_if(remarks_, [&](const Remark& remark) {
    return remark.grade == grade && remark.topic == topic && remark.text == text;
  });
  if (same == remarks_.end()) {
    // After the others of its topic.
    const auto last = std::ranges::find(remarks_.rbegin(), remarks_.rend(), topic, &Remark::topic);
    same = remarks_.insert(last == remarks_.rend() ? remarks_.end() : last.base(),
                           {grade, std::move(topic), std::move(text)});
  }
  if (!runner.empty()) same->runners.push_back(std::move(runner));
}

bool Diagnosis::attempt(Grade grade, std::string topic, const std::function<void()>& check) {
  try {
    check();
    return true;
  } catch (const base::Error& error) {
    add(grade, std::move(topic), error.what());
    return false;
  }
}

std::size_t Diagnosis::count(Grade grade) const {
  return static_cast<std::size_t>(std::ranges::count(remarks_, grade, &Remark::grade));
}

std::string Diagnosis::text(const base::Paint& paint) const {
  struct Label {
    Grade grade;
    base::Tone tone;
    std::string_view word;
  };
  constexpr std::array labels{Label{Grade::ok, base::Tone::green, "ok"},
                              Label{Grade::warning, base::Tone::yellow, "warning"},
                              Label{Grade::problem, base::Tone::red, "problem"}};
  std::string text;
  for (const auto& [grade, tone, word] : labels) {
    for (const Remark& remark : remarks_) {
      if (remark.grade != grade) continue;
      const auto who = remark.runners.empty() ? "" : nodeset::fold(remark.runners) + ": ";
      const auto said = base::printable(who + remark.text);
      auto margin = base::padded(paint(tone, word), 9) + base::padded(remark.topic, 10);
      for (const auto line : base::split(said, '\n')) {
        if (base::trim(line).empty()) continue;
        text += fmt::format("{}{}\n", margin, line);
        margin.assign(base::columns(margin), ' ');
      }
    }
  }
  return fmt::format("{}\n{}, {}\n", text, base::counted(count(Grade::problem), "problem"),
                     base::counted(count(Grade::warning), "warning"));
}

}  // namespace clushible::cli
