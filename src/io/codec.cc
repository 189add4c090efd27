#include "io/codec.h"

#include "base/error.h"
#include "base/strings.h"
#include "io/kaldi_encoding.h"

namespace jebena {
namespace {

template <class Number>
Number ToNumber(const std::string &text, const char *expected) {
  const std::optional<Number> value = ParseNumber<Number>(Trim(text));
  if (!value) JEBENA_ERROR << "Expected " << expected << ", but found " << Quoted(text) << ".";
  return *value;
}

template <class Number>
Number ReadNumberLine(Input &input, const char *expected) {
  std::string line;
  input.ReadLine(&line);
  return ToNumber<Number>(line, expected);
}

template <class Real>
float ReadReal(Input &input) {
  Real value = 0;
  ReadExactly(input, &value, sizeof(value));
  return static_cast<float>(value);
}

}  // namespace

void RethrowNaming(const std::string &name) {
  try {
    throw;
  } catch (const Error &error) {
    // Names in messages are set off by a space or a quote, and commands lose their bar.
    const std::string message = error.what();
    const bool is_command = EndsWith(name, "|");
    const std::string bare(is_command ? Trim(name.substr(0, name.size() - 1)) : name);
    for (const std::string &form : {Quoted(bare), bare + ":", bare + " "}) {
      if (StartsWith(message, form) || message.find(" " + form) != std::string::npos) throw;
    }
    Rethrow(error, (name == "-" ? "standard input" : name) + ": " + message);
  }
}

int Codec<int>::Read(Input &input) {
  return ReadBinaryMark(input) ? ReadSizedInt(input) : ReadNumberLine<int>(input, "an integer");
}

void Codec<int>::Write(int value, bool binary, std::string *bytes) {
  if (binary) {
    AppendSized(value, &bytes->append(kBinaryMark));
  } else {
    bytes->append(NumberToText(value)).append(" \n");
  }
}

float Codec<float>::Read(Input &input) {
  if (!ReadBinaryMark(input)) return ReadNumberLine<float>(input, "a number");
  const char size = ReadExactly(input, 1)[0];
  if (size == sizeof(float)) return ReadReal<float>(input);
  if (size == sizeof(double)) return ReadReal<double>(input);
  JEBENA_ERROR << "The data is damaged or of another type: expected a number.";
}

void Codec<float>::Write(float value, bool binary, std::string *bytes) {
  if (binary) {
    AppendSized(value, &bytes->append(kBinaryMark));
  } else {
    AppendRealAsText(value, bytes);
    bytes->push_back('\n');
  }
}

std::vector<int> Codec<std::vector<int>>::Read(Input &input) {
  std::vector<int> values;
  if (ReadBinaryMark(input)) {
    for (Index left = ReadLength(input); left > 0; --left) values.push_back(ReadSizedInt(input));
  } else {
    for (const std::string &word : Codec<Tokens>::Read(input))
      values.push_back(ToNumber<int>(word, "an integer"));
  }
  return values;
}

void Codec<std::vector<int>>::Write(const std::vector<int> &values, bool binary,
                                    std::string *bytes) {
  if (binary) {
    AppendSized(StoredDimension(Size(values)), &bytes->append(kBinaryMark));
    for (const int value : values) AppendSized(value, bytes);
    return;
  }
  for (const int value : values) bytes->append(NumberToText(value)).push_back(' ');
  bytes->push_back('\n');
}

Tokens Codec<Tokens>::Read(Input &input) {
  std::string line;
  input.ReadLine(&line);
  return SplitWords(line);
}

void Codec<Tokens>::Write(const Tokens &tokens, bool /*binary*/, std::string *bytes) {
  for (const std::string &token : tokens) bytes->append(token).push_back(' ');
  bytes->push_back('\n');
}

}  // namespace jebena
