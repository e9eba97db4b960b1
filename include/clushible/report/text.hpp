// The report for a terminal or a mail: results under folded node sets, then a recap.
//
// Only our own lines start at the margin. Output from nodes is made printable, and follows our text
// or is indented, so it can neither control a terminal nor imitate a result.
#pragma once

#include <string>

#include "clushible/base/style.hpp"
#include "clushible/report/context.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

struct Layout {
  bool collate = true;
  bool coll_header = true;
  bool whole = false;  // no limit on the length of a text, or on the distinct results of a task
  base::Paint paint;
};

std::string text(const state::RunState& state, const Context& context, const Layout& layout);

// The two halves of `text`.
std::string results_text(const state::RunState& state, const Context& context,
                         const Layout& layout);
std::string recap_text(const state::RunState& state, const Context& context, base::Paint paint);

// A line for each handler that was notified and never ran, or whose task was cut off.
std::string owed_handlers_text(const state::RunState& state, base::Paint paint = {});

// `clushible COMMAND RUN`, with what it needs to find this run.
std::string command_for(std::string_view command, const state::RunState& state,
                        const Context& context);

}  // namespace clushible::report
