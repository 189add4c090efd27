#include <gmock/gmock.h>

#include <cctype>
#include <filesystem>
#include <regex>
#include <set>

#include "base/files.h"
#include "docs/markdown.h"
#include "support/paths.h"
#include "support/scratch.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

// The anchors that GitHub gives a page's headings.
std::set<std::string> Anchors(const fs::path &page) {
  std::set<std::string> anchors;
  for (const std::string &line : Markdown(ReadFile(page)).prose) {
    if (!StartsWith(line, "#")) continue;
    std::string anchor;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ') anchor += '-';
      if (std::isalnum(c) || c == '-' || c == '_') anchor += static_cast<char>(std::tolower(c));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

// docs/architecture.md has the reader write these files.
bool IsOfAnExample(const std::string &path) {
  return path.find("learned_swish") != std::string::npos;
}

// The page's relative links and source paths that lead nowhere.
std::vector<std::string> DeadEnds(const fs::path &root, const fs::path &page) {
  static const std::regex kLink(R"(\]\(([^):#]*)(?:#([^)]*))?\))");
  static const std::regex kSourcePath(R"(\bsrc/[\w/.]*\w)");
  std::vector<std::string> dead_ends;
  for (const std::string &line : Markdown(ReadFile(page)).prose) {
    for (std::sregex_iterator link(line.begin(), line.end(), kLink), end; link != end; ++link) {
      const fs::path target = link->length(1) > 0 ? page.parent_path() / link->str(1) : page;
      if (!fs::exists(target) || ((*link)[2].matched && Anchors(target).count(link->str(2)) == 0))
        dead_ends.push_back(link->str());
    }
    for (std::sregex_iterator path(line.begin(), line.end(), kSourcePath), end; path != end; ++path)
      if (!fs::exists(root / path->str()) && !IsOfAnExample(path->str()))
        dead_ends.push_back(path->str());
  }
  return dead_ends;
}

std::vector<fs::path> PagesOfTheManual() {
  std::vector<fs::path> pages;
  for (const fs::path &page : fs::directory_iterator(SourcePath("docs"))) pages.push_back(page);
  return pages;
}

TEST(Links, AllLeadSomewhere) {
  std::vector<fs::path> pages = PagesOfTheManual();
  pages.insert(pages.end(), {SourcePath("README.md"), SourcePath("CHANGELOG.md")});
  for (const fs::path &folder : fs::directory_iterator(SourcePath("egs")))
    if (fs::exists(folder / "RESULTS.md")) pages.push_back(folder / "RESULTS.md");
  for (const fs::path &page : pages)
    EXPECT_THAT(DeadEnds(SourcePath(""), page), testing::IsEmpty()) << page;
}

TEST(Links, TheReadmeListsEveryPage) {
  const std::string readme = ReadFile(SourcePath("README.md"));
  for (const fs::path &page : PagesOfTheManual())
    EXPECT_NE(readme.find("](docs/" + page.filename().string() + ") |"), std::string::npos) << page;
}

TEST(Links, TheCheckFindsEachKindOfDeadEnd) {
  const Scratch root;
  root.Write("src/a/kept.h", "");
  root.Write("docs/b.md", "## `make gpu-check`, Kaldi's way\n```bash\n# Comment\n```\n");
  const std::string page = root.Write("docs/a.md", R"(# Top
[1](b.md) [2](b.md#make-gpu-check-kaldis-way) [3](#top) [4](https://example.org/c.md#d)
[5](c.md) [6](b.md#comment) [7](#bottom), `src/a/kept.h` and src/a/moved.h.
)");
  EXPECT_THAT(DeadEnds(root.Path(), page),
              testing::ElementsAre("](c.md)", "](b.md#comment)", "](#bottom)", "src/a/moved.h"));
}

}  // namespace
}  // namespace jebena
