#pragma once

namespace jebena {

// Begins the name of a parameter that only serves a loss. Checkpoints have it, and no model file.
inline constexpr char kTrainingOnlyPrefix[] = "training_only.";

}  // namespace jebena
