#include "data/check/check_tables.h"

#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "data/dir/audio_stamp.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

using Line = KeyedFile::Line;

void CheckLines(const TableKind &kind, const KeyedFile &table, const FindingListener &report) {
  for (const Line &line : table.Lines()) {
    if (!kind.is_valid(line.Value()))
      report({fault::kMalformed, kind.DescribeMalformed(table, line), kind.subject, line.Key()});
  }
  for (const Line &line : table.Repeats()) {
    const bool agrees = SplitWords(line.Value()) == SplitWords(table.Find(line.Key())->Value());
    report({agrees ? fault::kRepeatedLine : fault::kConflict,
            TableKind::DescribeRepeat(table, line), kind.subject, line.Key()});
  }
}

std::string Absence(const KeyedFile &from, const Line &line, std::string_view id,
                    const KeyedFile &table) {
  return from.Where(line) + ": " + Quoted(id) + " has no line in " + table.Path() + ".";
}

const Fault &FaultOfAbsence(const TableKind &kind) {
  return kind.IsDescriptive() ? fault::kMissingDetail : fault::kMissingId;
}

// For a table with a line for each utterance.
void CompareUtterances(const KeyedFile &listing, const TableKind &kind, const KeyedFile &table,
                       const FindingListener &report) {
  Index num_shared = 0;
  for (const Line &line : listing.Lines()) {
    if (table.Find(line.Key()) != nullptr) {
      ++num_shared;
    } else if (!kind.may_be_partial) {
      report({FaultOfAbsence(kind), Absence(listing, line, line.Key(), table), kind.subject,
              line.Key()});
    }
  }
  if (num_shared == Size(table.Lines())) return;
  for (const Line &line : table.Lines()) {
    if (listing.Find(line.Key()) == nullptr)
      report(
          {fault::kMissingId, Absence(table, line, line.Key(), listing), kind.subject, line.Key()});
  }
}

// For a table of the recordings or speakers that `owners`, segments or utt2spk, refers to.
void CompareOwners(const KeyedFile &owners, const TableKind &kind, const KeyedFile &table,
                   const FindingListener &report) {
  std::unordered_set<std::string_view> used;
  for (const Line &line : owners.Lines()) {
    const std::string_view id = SplitKey(line.Value()).first;
    const bool is_new = !line.Value().empty() && used.insert(id).second;
    if (is_new && !kind.may_be_partial && table.Find(id) == nullptr)
      report({FaultOfAbsence(kind), Absence(owners, line, id, table), kind.subject, id});
  }
  for (const Line &line : table.Lines()) {
    if (used.count(line.Key()) == 0)
      report(
          {fault::kUnusedLine, Absence(table, line, line.Key(), owners), kind.subject, line.Key()});
  }
}

void CheckSpk2Utt(const KeyedFile &spk2utt, const KeyedFile &utt2spk,
                  const FindingListener &report) {
  const KeyedFile implied = InvertSpk2Utt(spk2utt);
  Index num_shared = 0;
  for (const Line &line : implied.Lines()) {
    const Line *other = utt2spk.Find(line.Key());
    num_shared += other != nullptr ? 1 : 0;
    if (other == nullptr) {
      report({fault::kStaleSpk2Utt, Absence(implied, line, line.Key(), utt2spk)});
    } else if (other->Value() != line.Value()) {
      report({fault::kStaleSpk2Utt, implied.Where(line) + ": " + Quoted(line.Key()) +
                                        " has another speaker at " + utt2spk.Where(*other) + "."});
    }
  }
  for (const Line &line : utt2spk.Lines()) {
    if (num_shared < Size(utt2spk.Lines()) && implied.Find(line.Key()) == nullptr)
      report({fault::kStaleSpk2Utt, Absence(utt2spk, line, line.Key(), implied)});
  }
  for (const Line &line : implied.Repeats())
    report({fault::kStaleSpk2Utt, TableKind::DescribeRepeat(implied, line)});
}

}  // namespace

DataTables ReadAndCheckTables(const std::string &path, const FindingListener &report) {
  std::unordered_set<std::string> unreadable;
  DataTables data = DataTables::Read(path, [&](const std::string &name, const std::string &error) {
    unreadable.insert(name);
    report({fault::kUnusableFile, error});
  });
  // If the table that lists the utterances cannot be read, every id would seem to be missing.
  const bool has_lost_listing = unreadable.count("segments") > 0 ||
                                (!data.Find("segments") && unreadable.count("wav.scp") > 0);
  if (unreadable.empty() && !data.Find("wav.scp") && !data.Find("feats.scp"))
    report({fault::kUnusableFile, data.path + " has neither wav.scp nor feats.scp."});
  const KeyedFile *listing = has_lost_listing ? nullptr : data.Listing();
  if (listing != nullptr && listing->Lines().empty())
    report({fault::kUnusableFile, listing->Path() + " lists no utterances."});

  for (const TableKind &kind : TableKind::All()) {
    const KeyedFile *table = data.Find(kind.name);
    if (table == nullptr || table == data.Find(kStampTable)) continue;
    if (table == data.Find("spk2utt")) {
      if (const KeyedFile *utt2spk = data.Find("utt2spk")) CheckSpk2Utt(*table, *utt2spk, report);
      continue;
    }
    CheckLines(kind, *table, report);
    if (listing == nullptr || listing == table) continue;
    if (const KeyedFile *owners = data.OwnersTable(kind.subject)) {
      CompareOwners(*owners, kind, *table, report);
    } else if (kind.subject != Subject::kSpeaker || unreadable.count("utt2spk") == 0) {
      CompareUtterances(*listing, kind, *table, report);
    }
  }
  return data;
}

DataTables ReadValidTables(const std::string &path) {
  return ReadAndCheckTables(path, [](const Finding &finding) {
    if (finding.fault.is_error)
      JEBENA_ERROR << finding.message
                   << (finding.fault.remedy == Remedy::kByHand ? "" : kRepairAdvice);
  });
}

}  // namespace jebena
