#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "core/source.h"
#include "core/target.h"
#include "task/survey.h"
#include "task/task.h"

namespace freshet {

using SourceFactory = std::function<std::unique_ptr<Source>(const std::stop_token&)>;

/// Mirrors until a stop request or, with `until_caught_up`, until the lake has caught up. It works in sessions, each
/// of which starts from the target's checkpoint alone; a lost connection or a changed table just starts the next.
void RunPipeline(const Task& task, const SourceFactory& connect, Target& target, Survey& survey, bool until_caught_up,
                 const std::stop_token& stop);

}  // namespace freshet
