#include "clushible/cli/doctor_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::cli {

void DoctorReport::add(Grade grade, std::string topic, std::string text, std::string runner) {
  auto same = std::ranges::find_if(lines_, [&](const Line& entry) {
    return entry.grade == grade && entry.topic == topic && entry.text == text;
  });
  if (same == lines_.end()) {
    // After the others of its topic.
    const auto last = std::ranges::find(lines_.rbegin(), lines_.rend(), topic, &Line::topic);
    same = lines_.insert(last == lines_.rend() ? lines_.end() : last.base(),
                         {grade, std::move(topic), std::move(text)});
  }
  if (!runner.empty()) same->runners.push_back(std::move(runner));
}

bool DoctorReport::attempt(Grade grade, std::string topic, const std::function<void()>& check) {
  try {
    check();
    return true;
  } catch (const base::Error& error) {
    add(grade, std::move(topic), error.what());
    return false;
  }
}

std::size_t DoctorReport::count(Grade grade) const {
  return static_cast<std::size_t>(std::ranges::count(lines_, grade, &Line::grade));
}

std::string DoctorReport::text(const base::Paint& paint) const {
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
    for (const Line& entry : lines_) {
      if (entry.grade != grade) continue;
      const auto who = entry.runners.empty() ? "" : nodeset::fold(entry.runners) + ": ";
      const auto said = base::printable(who + entry.text);
      auto margin = base::padded(paint(tone, word), 9) + base::padded(entry.topic, 10);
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
