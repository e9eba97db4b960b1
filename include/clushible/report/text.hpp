// The report for a terminal or a mail: results under folded node sets, then a recap.
//
// A line that starts at the margin is ours. What nodes said is made printable, and follows one of
// our lines or is indented, so it can neither steer a terminal nor pass for a result.
#pragma once

#include <string>

#include "clushible/base/style.hpp"
#include "clushible/model/run_state.hpp"
#include "clushible/report/context.hpp"

namespace clushible::report {

struct Layout {
  bool collate = true;
  bool coll_header = true;
  bool whole = false;  // no limit on the length of a text, or on the distinct results of a task
  base::Paint paint;
};

std::string text(const model::RunState& state, const Context& context, const Layout& layout);

// The two halves of `text`.
std::string results_text(const model::RunState& state, const Context& context,
                         const Layout& layout);
std::string recap_text(const model::RunState& state, const Context& context, base::Paint paint);

// A line for each handler that was notified and never ran, or whose task was cut off.
std::string owed_handlers_text(const model::RunState& state, base::Paint paint = {});

// `clushible COMMAND RUN`, with what it needs to find this run.
std::string command_for(std::string_view command, const model::RunState& state,
                        const Context& context);

}  // namespace clushible::report
