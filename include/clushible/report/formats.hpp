// The reports for programs and browsers; docs/outputs.md and docs/reports.md describe them.
//
// All are valid in their format whatever bytes the nodes sent.
#pragma once

#include <cstdint>
#include <string>

#include "clushible/report/context.hpp"
#include "clushible/state/run_state.hpp"

namespace clushible::report {

std::string json(const state::RunState& state, const Context& context);
std::string junit(const state::RunState& state, const Context& context);
std::string prometheus(const state::RunState& state, const Context& context);
std::string html(const state::RunState& state, const Context& context);

// The event as one line of JSON, with hosts by name. `state` has seen it.
std::string event_line(const events::Event& event, const state::RunState& state);

// Throws `base::Error` unless the file's ending names a format and the file could be written.
void check_file(const std::string& path);
void check_writable(const std::string& path);

// Whether the file's format uses the context's `last_success_ms` and `fleet`, which take a search.
bool needs_history(const std::string& path);

// Writes, all at once, the report that the file's ending names. Throws `base::Error`.
void write_file(const std::string& path, const state::RunState& state, const Context& context);

}  // namespace clushible::report
