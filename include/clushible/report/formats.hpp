// The reports for programs and browsers; docs/reports.md describes each.
//
// All are valid in their format whatever bytes the nodes sent.
#pragma once

#include <cstdint>
#include <string>

#include "clushible/model/run_state.hpp"
#include "clushible/report/context.hpp"

namespace clushible::report {

std::string json(const model::RunState& state, const Context& context);
std::string junit(const model::RunState& state, const Context& context);
std::string prometheus(const model::RunState& state, const Context& context);
std::string html(const model::RunState& state, const Context& context);

// The event as one line of JSON, with hosts by name. `state` has seen it.
std::string event_line(const model::Event& event, const model::RunState& state);

// Throws `base::Error` unless the file's ending names a format and the file could be written.
void check_file(const std::string& path);

// Whether the file's format uses the context's `last_success_ms` and `fleet`, which take a search.
bool needs_history(const std::string& path);

// Writes, all at once, the report that the file's ending names. Throws `base::Error`.
void write_file(const std::string& path, const model::RunState& state, const Context& context);

}  // namespace clushible::report
