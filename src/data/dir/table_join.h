#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "data/dir/keyed_file.h"
#include "data/dir/string_column.h"

// Reading a data directory's tables a line at a time, for corpora whose tables would not all fit in
// memory. A malformed line or a repeated id throws as in ReadValidTable.

namespace jebena {

// Calls visit(key, value) for each line. It returns false if it has had the key before.
void ScanValidTable(const std::string &directory, const std::string &name,
                    const std::function<bool(std::string_view, std::string_view)> &visit);

struct TableJoin {
  // Calls attach(row, value) for each line whose key `keys` finds among the first `num_rows`.
  TableJoin(const std::string &directory, const std::string &name, const ColumnIndex &keys,
            Index num_rows, const std::function<void(Index, std::string_view)> &attach);

  std::vector<bool> has_line;  // By row.
  KeyedFile unmatched;         // The keys of the other lines. Its path is the table's.
  std::string first_key;       // Empty if the table is.
};

}  // namespace jebena
