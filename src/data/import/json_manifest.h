#pragma once

#include <functional>

#include "data/import/json_records.h"

namespace jebena {

// Reads objects whose keys are like a table's headers, or become so by `flatten`. The keys may
// differ from one to the next.
void ReadFlatObjects(JsonRecords *records, SourceCorpus *corpus,
                     const std::function<void(nlohmann::json *)> &flatten = nullptr);

}  // namespace jebena
