#include "base/encoding.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

icu::LocalUConverterPointer OpenConverter(const std::string &encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  // By default, bad bytes would silently become U+FFFD.
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  if (U_FAILURE(status) != 0 || encoding.empty())
    JEBENA_ERROR << "--encoding names " << Quoted(encoding) << ", which is not known. Some that "
                 << "are: windows-1252, GBK, Big5, Shift_JIS, EUC-KR, KOI8-R and UTF-16LE.";
  return converter;
}

class Converter {
 public:
  Converter(const std::string &encoding, ByteSource source, std::string name)
      : from_(OpenConverter(encoding)),
        to_(OpenConverter("UTF-8")),
        encoding_(encoding),
        name_(std::move(name)),
        source_(std::move(source)) {}

  Index ReadSome(char *data, Index count) {
    char *next = data;
    while (next == data && (has_more_ || !has_ended_)) {
      if (!has_more_) {
        begin_ = block_.data();
        end_ = begin_ + source_(block_.data(), Size(block_));
        has_ended_ = begin_ == end_;
        if (may_be_utf8_) RefuseIfUtf8({begin_, static_cast<std::size_t>(end_ - begin_)});
      }
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &next, data + count, &begin_, end_,
                     pivot_.data(), &pivot_begin_, &pivot_end_, pivot_.data() + pivot_.size(),
                     /*reset=*/0, /*flush=*/static_cast<UBool>(has_ended_), &status);
      line_ += std::count(data, next, '\n');
      has_more_ = status == U_BUFFER_OVERFLOW_ERROR;
      if (U_FAILURE(status) != 0 && !has_more_)
        JEBENA_ERROR << name_ << ":" << line_ << ": The text is not " << encoding_
                     << ". The file is damaged, or --encoding must name another encoding.";
    }
    return next - data;
  }

 private:
  // A command may read files in both, such as old references and our own hypotheses. Most encodings
  // would take UTF-8 for other letters, so its first block beyond ASCII must be ruled out.
  void RefuseIfUtf8(std::string_view bytes) {
    // A few Chinese or Japanese characters can pass for two-byte UTF-8, which such text lacks.
    const int telling_length = ucnv_getMaxCharSize(from_.getAlias()) > 1 ? 3 : 2;
    int longest = 1;
    for (int length = 0; (length = Utf8Length(bytes)) > 0; bytes.remove_prefix(length))
      longest = std::max(longest, length);
    const bool is_cut_short = end_ == block_.data() + block_.size() && bytes.size() < U8_MAX_LENGTH;
    if (longest >= telling_length && (bytes.empty() || is_cut_short))
      JEBENA_ERROR << name_ << " seems to be UTF-8, but --encoding is " << encoding_
                   << ". Convert only the other files, with cat-text --encoding or iconv, and then "
                   << "leave the option out.";
    may_be_utf8_ = longest == 1 && (bytes.empty() || is_cut_short);
  }

  icu::LocalUConverterPointer from_, to_;
  std::string encoding_, name_;
  ByteSource source_;
  std::array<char, 8192> block_{};
  const char *begin_ = nullptr, *end_ = nullptr;  // What is left in block_.
  std::array<UChar, 1024> pivot_{};               // ICU converts by way of UTF-16.
  UChar *pivot_begin_ = pivot_.data(), *pivot_end_ = pivot_.data();
  bool has_more_ = false, has_ended_ = false;
  bool may_be_utf8_ = ucnv_getMinCharSize(from_.getAlias()) == 1;
  Index line_ = 1;
};

}  // namespace

void EncodingOptions::Register(OptionSet *options) {
  options->Register("encoding", &encoding,
                    "Of all text files that are read and have no byte-order mark");
}

void EncodingOptions::Check() const {
  if (!IsUtf8(encoding)) OpenConverter(encoding);
}

EncodingOptions &EncodingOptions::Global() {
  static EncodingOptions options;
  return options;
}

ByteOrderMark ByteOrderMark::At(std::string_view start) {
  if (start.empty()) return {};
  UErrorCode status = U_ZERO_ERROR;
  int size = 0;
  const char *encoding = ucnv_detectUnicodeSignature(
      start.data(), static_cast<int>(std::min(Size(start), kMaxSize)), &size, &status);
  return {encoding, size};
}

bool IsUtf8(const std::string &encoding) {
  return ucnv_compareNames(encoding.c_str(), "UTF-8") == 0;
}

ByteSource Utf8Converter(const std::string &encoding, ByteSource text, const std::string &name) {
  const auto converter = std::make_shared<Converter>(encoding, std::move(text), name);
  return [converter](char *data, Index count) { return converter->ReadSome(data, count); };
}

}  // namespace jebena
