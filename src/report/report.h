#pragma once

#include <string>
#include <vector>

#include "report/error_analysis.h"

namespace jebena {

struct ReportOptions {
  std::string output, data;
  AnalysisOptions analysis;
  Index num_speakers = 30;

  void Register(OptionSet *options);
};

// Writes the page about whatever the experiments' folders hold so far. With `options.output`, a
// Kaldi name, every argument is such a folder. Without it, the arguments are one folder and perhaps
// the output, which is otherwise report.html in that folder.
void WriteReport(const std::vector<std::string> &arguments, const ReportOptions &options);

}  // namespace jebena
