#include "data/dir/table_join.h"

#include "base/error.h"
#include "data/dir/data_tables.h"
#include "io/text_lines.h"

namespace jebena {

void ScanValidTable(const std::string &directory, const std::string &name,
                    const std::function<bool(std::string_view, std::string_view)> &visit) {
  const TableKind &kind = TableKind::Named(name);
  Input input = Input::FromPath(directory + "/" + name);
  LineReader reader(&input);
  for (std::string line; reader.Next(&line);) {
    const auto [key, value] = SplitKey(line);
    if (kind.is_valid(value) && visit(key, value)) continue;
    ReadValidTable(directory, name);  // Which throws, with the numbers of the lines at fault.
    JEBENA_ERROR << input.Name() << " changed while it was being read.";
  }
}

TableJoin::TableJoin(const std::string &directory, const std::string &name, const ColumnIndex &keys,
                     Index num_rows, const std::function<void(Index, std::string_view)> &attach)
    : has_line(num_rows), unmatched(directory + "/" + name) {
  ScanValidTable(directory, name, [&](std::string_view key, std::string_view value) {
    if (first_key.empty()) first_key = key;
    const Index row = keys.Find(key);
    if (row < 0) {
      unmatched.Add(key, "");
      return unmatched.Repeats().empty();
    }
    if (has_line[row]) return false;
    has_line[row] = true;
    attach(row, value);
    return true;
  });
}

}  // namespace jebena
