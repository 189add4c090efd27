#pragma once

#include <string>

#include "report/error_analysis.h"

namespace jebena {

struct ReportOptions {
  std::string data;
  AnalysisOptions analysis;

  void Register(OptionSet *options);
};

// Writes the page about whatever the experiment's folder holds so far. `output` is a Kaldi name, or
// empty for report.html in that folder.
void WriteReport(const std::string &experiment, const ReportOptions &options,
                 const std::string &output);

}  // namespace jebena
